import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from csasr.lattice.files import read_lattices, write_lattices
from csasr.llm.generation import generate, one_path, runaway
from csasr.llm.prompt import Prompt
from tests.lattice.cases import sausage
from tests.llm.tiny_llm import some_speech

WORDS = st.lists(st.sampled_from(["मेरा", "खाता", "loan", "Zolvo"]), max_size=6)


@torch.no_grad()
def test_cached_steps_give_what_one_pass_over_the_whole_text_does(make_network):
    network = make_network()
    prompt = Prompt(network.vocabulary, ["zolvo"])
    prompt.open(some_speech(network))
    tokens, scores = generate(network, prompt, limit=5)
    assert len(tokens) == 5
    x = torch.cat([network.embed(prompt), network.embed_tokens(torch.tensor(tokens[:-1]))])
    best = network.log_probs(network.lm.model(inputs_embeds=x[None])[0][0, -5:]).max(1)
    assert best.indices.tolist() == tokens
    assert best.values.tolist() == pytest.approx(scores, abs=1e-4)


@torch.no_grad()
def test_a_model_that_repeats_itself_is_stopped_and_keeps_one_copy(make_network):
    network = make_network()
    prompt = Prompt(network.vocabulary, [])
    prompt.open(None)
    network.lm.model.norm.register_forward_hook(lambda *a: 100 * network.new_words[0] + 0 * a[2])
    assert generate(network, prompt, limit=1000)[0] == [network.vocabulary.size]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4, unique=True), st.integers(1, 7))
def test_only_a_seventh_copy_is_a_runaway(stretch, copies):
    assert runaway([10, 11, *stretch * copies]) == (6 * len(stretch) if copies == 7 else 0)


def test_words_take_the_first_passes_times():
    first = sausage({"मेरा": 0}, {"lone": 0}, {"है": 0})
    mine, lone, last = first.best_path().words
    words = one_path([("मेरा", -0.1), ("loan", -3), ("है", -0.1)], first).best_path().words
    assert [(w.start, w.end) for w in words] == [(w.start, w.end) for w in (mine, lone, last)]
    assert words[1].lang == "en"
    assert words[1].conf < 0.5 < words[0].conf


@given(WORDS, WORDS)
def test_any_words_make_a_lattice_in_time_order_that_can_be_saved(tmp_path, heard, written):
    first = sausage(*({word: 0} for word in heard))
    write_lattices(tmp_path / "lat", {"a": one_path([(word, -1) for word in written], first)})
    [(_, lattice)] = read_lattices(tmp_path / "lat")
    words = lattice.best_path().words
    assert [word.word for word in words] == written
    times = [0, *(time for w in words for time in (w.start, w.end)), first.num_frames * 0.04]
    assert (np.diff(times) >= -1e-9).all()
