"""The folder of `csasr export --sherpa`, in the real sherpa-onnx."""

from dataclasses import replace

import numpy as np
import pytest

from csasr.cli.main import main
from csasr.graph.build import build_graph
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.model.chunking import Chunking
from csasr.search.decoder import Decoder
from tests.graph.cases import WIDE
from tests.model.streaming_cases import babble, full_pass, saved_model

sherpa_onnx = pytest.importorskip("sherpa_onnx")


def graph_of_pieces(tokens, scales):
    """Each piece is a word, so that a random network says many."""
    lexicon = Lexicon({f"w{token}": [[token]] for token, lang in enumerate(tokens.langs) if lang})
    sentences = np.random.default_rng(0).choice(list(lexicon), (60, 4)).tolist()
    return replace(build_graph(lexicon, train_kneser_ney(sentences, 2), tokens), scales=scales)


def sherpas_words(folder, network, waves):
    recognizer = sherpa_onnx.OnlineRecognizer.from_zipformer2_ctc(
        tokens=str(folder / "tokens.txt"),
        model=str(folder / network),
        ctc_graph=str(folder / "HLG.fst"),
        sample_rate=8000,
        feature_dim=64,
        num_threads=1,
    )
    streams = [recognizer.create_stream() for _ in waves]
    for first in range(0, max(map(len, waves)) + 700 * len(waves), 700):
        # Each call starts later than the one before, so a batch's rings are out of step.
        for call, (stream, wave) in enumerate(zip(streams, waves, strict=True)):
            if (start := first - 700 * call) >= 0:
                stream.accept_waveform(8000, wave[start : start + 700])
        while ready := list(filter(recognizer.is_ready, streams)):
            recognizer.decode_streams(ready)
    words = (folder / "words.txt").read_text().split()[::2]
    return [[words[label] for label in recognizer.get_result_all(s).words] for s in streams]


@pytest.mark.parametrize(
    ("chunking", "options"), [(Chunking(4, 10, 0), {}), (Chunking(5, 15, 5), {"kernel": 1})]
)
def test_sherpa_onnx_hears_our_words_with_our_scales(tokenizer, tmp_path, chunking, options):
    model, folder = saved_model(tokenizer, tmp_path, **options)
    model.network.output.weight.data *= 8
    model.save(tmp_path)
    graph = graph_of_pieces(folder.tokens, Scales(lm_scale=0.4, word_bonus=2.5))
    graph.save(tmp_path / "graph")
    times = zip(["--chunk-ms", "--history-ms", "--look-ahead-ms"], chunking, strict=True)
    command = f"export --model {tmp_path} --graph {tmp_path}/graph --sherpa {tmp_path}/sherpa"
    assert main([*command.split(), *(f"{name}={40 * frames}" for name, frames in times)]) == 0

    # 60 frames, their look-ahead, and too little for another chunk.
    waves = [babble(seed, 2.45 + 0.04 * chunking.look_ahead) for seed in range(4)]
    decoder = Decoder(graph, folder.tokens, WIDE, 0.04)
    scores = [full_pass(model, wave, chunking)[:60] for wave in waves]
    expected = [decoder.best_path(own).text.split() for own in scores]
    assert expected != [decoder.best_path(own, Scales(1, 0)).text.split() for own in scores]
    assert sherpas_words(tmp_path / "sherpa", "model.onnx", waves) == expected
    rounded = sherpas_words(tmp_path / "sherpa", "model.int8.onnx", waves)
    assert all(len({*a} & {*b}) >= 0.7 * len({*b}) for a, b in zip(rounded, expected, strict=True))


def test_a_model_with_other_inputs_is_refused(tokenizer, tmp_path, capsys):
    _, folder = saved_model(tokenizer, tmp_path, prosody=True)
    graph_of_pieces(folder.tokens, Scales()).save(tmp_path / "graph")
    command = f"export --model {tmp_path} --graph {tmp_path}/graph --sherpa {tmp_path}/sherpa"
    assert main(command.split()) == 1
    assert "only filterbanks" in capsys.readouterr().err
    assert not (tmp_path / "sherpa").exists()
