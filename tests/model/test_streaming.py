import shlex
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from csasr import CsasrError
from csasr.cli.main import main
from csasr.model.chunking import Chunking
from csasr.model.streaming_export import export_streaming
from csasr.runtime import cache_pool
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig
from csasr.runtime.streaming_model import StreamingModel
from tests.model.streaming_cases import babble, full_pass, saved_model, streamed


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    model, folder = saved_model(tokenizer, tmp_path_factory.mktemp("model"))
    export_streaming(model.network, folder, ExportConfig(history_ms=400))
    return folder


@settings(max_examples=8)
@given(
    frame_rate=st.sampled_from([25, 50]),
    chunking=st.builds(Chunking, st.integers(1, 6), st.integers(0, 13), st.integers(0, 6)),
    packets=st.lists(st.integers(20, 3000), min_size=1, max_size=3),
    options=st.just({}),
)
@example(25, Chunking(5, 12, 5), [160, 999], {"prosody": True})
@example(50, Chunking(4, 7, 0), [160, 999], {"prosody": True, "language_scale": 0.5})
@example(50, Chunking(1, 3, 2), [1, 4000], {"kernel": 1})
@example(25, Chunking(4, 7, 2), [160, 999], {"lag": 0.2})
def test_cached_streaming_equals_the_masked_full_pass(
    tokenizer, tmp_path_factory, frame_rate, chunking, packets, options
):
    model, folder = saved_model(tokenizer, tmp_path_factory.mktemp("model"), frame_rate, **options)
    chunk, history, look_ahead = (1000 * frames // frame_rate for frames in chunking)
    config = ExportConfig(chunk_ms=chunk, history_ms=history, look_ahead_ms=look_ahead)
    export_streaming(model.network, folder, config)
    streaming, waves = StreamingModel(folder, precision="float"), [*map(babble, packets)]
    for wave, scores in zip(waves, streamed(streaming, waves, packets), strict=True):
        expected = full_pass(model, wave, chunking)
        assert len(expected) - len(scores) <= chunking.chunk + chunking.look_ahead
        early, scores = np.split(scores, [streaming.lag_frames])
        assert (np.exp(early) == np.eye(scores.shape[1])[0]).all()
        np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-3)


def test_int8_is_close_to_float(folder):
    exact, rounded = (
        streamed(StreamingModel(folder, precision=precision), [babble(0)])[0]
        for precision in ("float", "int8")
    )
    assert 1e-4 < np.abs(rounded - exact).mean() < 0.03


def test_a_call_owes_nothing_to_the_others_in_its_batch(folder):
    model, wave = StreamingModel(folder), babble(0)
    others = [100 * babble(1), 0 * wave, np.nan * wave, *map(babble, range(2, 40))]
    [alone] = streamed(model, [wave])
    loud, silent, _, *_, together = streamed(model, [*others, wave])
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert np.isfinite([loud, silent]).all()
    # These take over the slots of the calls above.
    np.testing.assert_allclose(streamed(model, [wave] * 3), [alone] * 3, atol=1e-5)


def test_threads_share_a_model_with_more_calls_than_a_pool_holds(folder, monkeypatch):
    monkeypatch.setattr(cache_pool, "SLOTS", 4)
    model, waves = StreamingModel(folder), [*map(babble, range(5))]
    expected = [streamed(model, [wave])[0] for wave in waves]
    with ThreadPoolExecutor(3) as threads:
        for scores in threads.map(lambda _: streamed(model, waves), range(6)):
            np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_a_dropped_call_frees_its_slot(folder):
    model = StreamingModel(folder)
    assert {model.start().slot for _ in range(1000)} == {0}


def test_a_chunk_that_is_not_whole_is_refused(folder):
    model = StreamingModel(folder)
    state = model.start()
    state.feed(np.zeros(state.missing - 1, np.float32))
    with pytest.raises(ValueError, match="not whole"):
        model.step([state])


def test_a_missing_stale_or_damaged_file_names_the_command_that_mends_it(tokenizer, tmp_path):
    (path := tmp_path / "my model").mkdir()
    _, folder = saved_model(tokenizer, path, blocks=1)

    def mend(cause, *options):
        with pytest.raises(CsasrError, match=cause) as error:
            StreamingModel(ModelFolder(path))
        assert main([*shlex.split(str(error.value).split("`")[1])[1:], *options]) == 0
        model = StreamingModel(ModelFolder(path))
        return model.chunk_seconds, model.look_ahead_seconds

    assert mend("has no streaming", "--chunk-ms", "110", "--look-ahead-ms", "200") == (0.12, 0.2)
    saved_model(tokenizer, path, blocks=1, feed_forward=8)
    assert mend("other weights") == (0.12, 0.2)
    folder.streaming_files["int8"].write_bytes(b"cut short")
    mend("damaged")
    folder.weights_file.unlink()
    StreamingModel(folder)
    folder.tuning_file.write_text("{}")
    with pytest.raises(CsasrError, match="tuning"):
        StreamingModel(folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "starter", "--chunk-ms", "0"], "--chunk-ms: Input should be greater"),
        (["--model", "starter", "--history-ms", "400"], "no streaming file. Drop --history-ms"),
        (["--model", "starter", "--graph", "graph"], "Add --sherpa"),
        ([], "--model"),
    ],
)
def test_options_that_cannot_work_are_refused(capsys, options, message):
    assert main(["export", *options]) == 1
    assert message in capsys.readouterr().err
