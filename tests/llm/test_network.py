import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.llm.adaptor import Adaptor, pooled
from csasr.llm.config import AdaptorConfig
from csasr.llm.prompt import Prompt
from csasr.llm.second_pass import score_texts
from tests.llm.tiny_llm import some_speech

TEXTS = st.lists(st.sampled_from(["मेरा", "खाता", "loan", "lo", "ज़ोल्वो"]), max_size=4).map(" ".join)


def plain_score(network, speech, hotwords, text):
    """One hypothesis alone, with the LM's own causal mask and positions."""
    prompt = Prompt(network.vocabulary, hotwords)
    prompt.add_text(prompt.open(speech), text.split())
    states = network.lm.model(inputs_embeds=network.embed(prompt)[None]).last_hidden_state[0]
    log_probs = network.log_probs(states[-len(prompt.targets) :])
    return sum(log_probs[at, token].item() for at, token in enumerate(prompt.targets))


@pytest.mark.parametrize("mode", ["words", "frames"])
def test_paths_that_share_prefixes_score_as_they_do_alone(make_network, mode):
    network = make_network(speech=mode)
    speech = some_speech(network)

    @settings(max_examples=12)
    @given(st.lists(TEXTS, min_size=1, max_size=5), st.lists(TEXTS.filter(bool), max_size=2))
    @torch.no_grad()
    def check(texts, hotwords):
        alone = [
            [plain_score(network, s, hotwords, text) for s in (speech, None)] for text in texts
        ]
        np.testing.assert_allclose(score_texts(network, speech, hotwords, texts), alone, atol=1e-3)

    check()


@torch.no_grad()
def test_many_long_paths_are_cut_to_the_first_and_still_score_as_alone(make_network):
    network, rng = make_network(), np.random.default_rng(0)
    speech = some_speech(network)
    texts = [" ".join(rng.choice(["मेरा", "खाता", "loan"], 60)) for _ in range(40)]
    scores = score_texts(network, speech, (), texts)
    assert 5 < len(scores) < 20
    assert scores[-1, 0] == pytest.approx(plain_score(network, speech, (), texts[len(scores) - 1]))


@torch.no_grad()
def test_only_the_first_score_hears_the_frames_and_both_read_the_list(make_network):
    network = make_network()
    [usual], [swapped], [listed] = (
        score_texts(network, some_speech(network, seed), hotwords, ["मेरा loan"])
        for seed, hotwords in [(0, ()), (1, ()), (0, ["loan"])]
    )
    assert np.isclose(usual, swapped).tolist() == [False, True]
    assert not np.isclose(usual, listed).any()


@torch.no_grad()
def test_merging_lora_changes_no_score(make_network):
    network = make_network()
    before = score_texts(network, some_speech(network), (), ["मेरा loan"])
    network.merge_lora()
    assert not any("lora" in name for name in network.state_dict())
    after = score_texts(network, some_speech(network), (), ["मेरा loan"])
    np.testing.assert_allclose(after, before, atol=1e-3)


def test_layers_that_the_lm_lacks_are_named(make_network):
    with pytest.raises(CsasrError, match="no linear layers named c_attn"):
        make_network(lora={"layers": ["c_attn"]})


def test_pooling_takes_the_mean_of_each_part():
    frames = torch.arange(6.0)[:, None]
    spans = torch.tensor([[0, 4], [0.5, 3.5], [4, 8]])
    expected = [[0.5, 2.5], [1 / 1.5, 3.5 / 1.5], [4.5, 0]]
    np.testing.assert_allclose(pooled(frames, spans, 2)[..., 0], expected, atol=1e-6)


@pytest.mark.parametrize(("experts", "top"), [(2, 2), (4, 2), (4, 1)])
def test_the_top_experts_answer_and_the_router_learns(experts, top):
    adaptor = Adaptor(AdaptorConfig(experts=experts, top=top, hidden=8, parts=1), 6, 5)
    assert ((adaptor.gates(torch.randn(7, 10)) > 0).sum(1) == top).all()
    adaptor(torch.randn(9, 6), torch.tensor([[0.0, 3]]), torch.ones(1, 4)).sum().backward()
    assert adaptor.router.weight.grad.abs().sum() > 0
    assert sum(expert[2].bias.grad.any() for expert in adaptor.experts) == top
