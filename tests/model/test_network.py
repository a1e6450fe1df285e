import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.model.acoustic import AcousticModel
from csasr.model.chunking import Chunking
from csasr.model.export import export_onnx
from csasr.model.front_end import FrontEnd
from csasr.runtime.config import ModelConfig
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.runtime.onnx_model import OnnxModel

SMALL = {"dim": 16, "blocks": 3, "feed_forward": 32, "lid_blocks": (1, 2)}


def make_model(tokenizer, frame_rate=25, **settings):
    config = ModelConfig(**settings)
    front_end = FrontEnd(config)
    info = ModelInfo(
        config=config,
        token_digest=tokenizer.tokens.digest,
        frame_rate=frame_rate,
        feature_width=front_end([np.zeros(800, np.float32)])[0].shape[1],
        prior_scale=0.3,
    )
    torch.manual_seed(0)
    model = AcousticModel(info, tokenizer, front_end)
    model.network.eval()
    return model


def random_features(model, batch, frames):
    return torch.randn(batch, frames, model.info.feature_width, device=model.device)


def run(model, features, lengths, *chunks):
    with torch.no_grad():
        return model.network(features, torch.tensor(lengths, device=model.device), *chunks)


def test_the_default_has_twelve_blocks_with_language_heads_after_four_and_eight(tokenizer):
    model = make_model(tokenizer)
    assert len(model.network.blocks) == 12
    assert list(model.network.language_heads) == ["4", "8"]
    output = run(model, random_features(model, 1, 43), [43])
    assert output.tokens.shape == (1, 10, len(tokenizer.tokens))
    assert [head.shape for head in output.languages] == [(1, 10, 3)] * 2


@settings(max_examples=15)
@given(
    st.sampled_from([25, 50]),
    st.builds(Chunking, st.integers(1, 6), st.integers(0, 9), st.integers(0, 5)),
    st.integers(1, 3),
)
def test_a_chunk_hears_its_look_ahead_and_no_more(tokenizer, frame_rate, chunking, heard):
    model = make_model(tokenizer, frame_rate, **SMALL)
    features, end = random_features(model, 1, 120), heard * chunking.chunk
    whole = run(model, features, [120], chunking).tokens[:, :end]
    needed = (end + chunking.look_ahead) * model.info.stride
    partial = run(model, features[:, :needed], [needed], chunking).tokens[:, :end]
    torch.testing.assert_close(partial, whole, atol=1e-4, rtol=0)
    features[:, needed - 1] += 10
    assert not torch.equal(whole, run(model, features, [120], chunking).tokens[:, :end])


@settings(max_examples=10)
@given(st.integers(4, 90), st.sampled_from([(), (Chunking(3, 4, 2),)]), st.sampled_from([0, 0.2]))
def test_padding_changes_nothing(tokenizer, frames, chunks, lag):
    model = make_model(tokenizer, **SMALL, lag=lag)
    features = random_features(model, 2, 100)
    alone = run(model, features[:1, :frames], [frames], *chunks).tokens
    batched = run(model, features, [frames, 100], *chunks)
    torch.testing.assert_close(batched.tokens[:1, : batched.lengths[0]], alone, atol=1e-4, rtol=0)


def test_a_lag_moves_tokens_and_languages_back_and_keeps_their_number(tokenizer):
    models = [make_model(tokenizer, **SMALL, lag=lag) for lag in (0, 0.2)]
    features = random_features(models[0], 1, 80)
    late, moved = (run(model, features, [80], Chunking(4, 8)) for model in models)
    assert moved.lengths == late.lengths == moved.tokens.shape[1]
    for before, after in (late.tokens, moved.tokens), (late.languages[0], moved.languages[0]):
        torch.testing.assert_close(after[:, :-5], before[:, 5:], atol=1e-4, rtol=0)


@pytest.mark.parametrize("inject", [True, False])
def test_language_posteriors_reach_the_output_when_injected(tokenizer, inject):
    model = make_model(tokenizer, **SMALL, inject_posteriors=inject)
    features = random_features(model, 1, 40)
    before = run(model, features, [40]).tokens
    model.network.language_heads["1"].classify.bias.data[1] += 5
    assert torch.equal(before, run(model, features, [40]).tokens) != inject


def test_the_search_sees_tags_as_blank(tokenizer):
    model = make_model(tokenizer, **SMALL)
    [log_probs] = model.log_probs([np.zeros(8000, np.float32)])
    folded, posteriors = np.exp(model.search_scores(log_probs, 0)), np.exp(log_probs)
    np.testing.assert_allclose(folded[:, 0], posteriors[:, :4].sum(1), rtol=1e-4)
    np.testing.assert_allclose(folded[:, 4:], posteriors[:, 4:], rtol=1e-4)
    assert not folded[:, 1:4].any()


@pytest.mark.parametrize(("frame_rate", "lag"), [(25, 0), (50, 0.1)])
@pytest.mark.parametrize("front_end", ["fbank", "prosody", "whisper"])
def test_onnx_gives_torchs_scores_from_the_same_samples(
    tokenizer, tiny_whisper, tmp_path, frame_rate, lag, front_end
):
    encoder = {"name": str(tiny_whisper)} if front_end == "whisper" else None
    model = make_model(
        tokenizer, frame_rate, **SMALL, lag=lag, encoder=encoder, prosody=front_end == "prosody"
    )
    model.network.priors.copy_(torch.randn(len(tokenizer.tokens)).softmax(0))
    model.save(tmp_path)
    folder = ModelFolder(tmp_path)
    export_onnx(AcousticModel.load(folder), 0.3, folder.onnx_file)
    exported, rng = OnnxModel(folder), np.random.default_rng(0)
    for size in 0, 500, 801, 12345, 8000 * 23:
        samples = rng.normal(0, 0.1, size).astype(np.float32)
        expected = model.search_scores(model.log_probs([samples])[0], 0.3)
        np.testing.assert_allclose(exported.log_probs(samples), expected, atol=2e-3)
        assert abs(len(expected) - size / 8000 * frame_rate) < 1 or size == 500


@pytest.mark.parametrize("lid_blocks", [(), (1, 2)])
def test_cuts_of_any_length_get_the_networks_own_posteriors(tokenizer, lid_blocks):
    model = make_model(tokenizer, **SMALL | {"lid_blocks": lid_blocks})
    rng, chunking = np.random.default_rng(0), Chunking(4, 8, 2)
    waves = [rng.normal(0, 0.1, size).astype(np.float32) for size in (4000, 0, 9000)]
    short, empty, _ = model.posteriors(waves, chunking)
    [features] = model.front_end(waves[:1], model.device)
    alone = run(model, features[None], [len(features)], chunking)
    np.testing.assert_allclose(short.tokens, alone.tokens[0].cpu(), atol=1e-4)
    np.testing.assert_allclose(model.log_probs_of([features], chunking)[0], short.tokens, atol=1e-4)
    for number, head in enumerate(alone.languages):
        np.testing.assert_allclose(short.languages[:, number], head[0].cpu(), atol=1e-4)
    assert empty.languages.shape == (0, len(lid_blocks), 3)


def test_prosody_reaches_the_output_of_its_own_frame_and_no_earlier_one(tokenizer):
    model = make_model(tokenizer, **SMALL, prosody=True)
    features = random_features(model, 1, 40)
    before = run(model, features, [40], Chunking(1, 5)).tokens
    features[:, 23, -4:] += 1
    changed = (before != run(model, features, [40], Chunking(1, 5)).tokens).any(-1)
    assert changed[0].tolist() == [False] * 5 + [True] * 5
