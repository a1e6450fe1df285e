from itertools import combinations
from pathlib import Path
from random import Random

import espeakng_loader
import pytest

from csasr.data.cuts import read_cuts
from csasr.recipe.demo.grammar import Grammar
from csasr.text.normalise import script_of
from tests.tiny_recipe import csasr


@pytest.fixture(scope="module")
def grammar():
    return Grammar()


def test_each_set_has_its_own_voices_patterns_and_names(grammar):
    for by_set in grammar.voices, grammar.patterns, grammar.rare_names:
        for one, other in combinations(by_set.values(), 2):
            assert one and set(one).isdisjoint(other)
    rng = Random(0)
    patterns = 50 * grammar.patterns["train"] + grammar.words
    said = {word.spoken for own in patterns for word in grammar.draw(own, "train", rng, False)}
    assert said.isdisjoint(grammar.rare_names["dev"] + grammar.rare_names["test"])


def test_every_sentence_can_be_romanised(grammar):
    rng = Random(0)
    for name in grammar.patterns:
        for pattern in 50 * grammar.patterns[name]:
            words = grammar.draw(pattern, name, rng, romanised=True)
            assert all(script_of(word.written.lower()) != "Deva" for word in words)


def test_every_voice_exists(grammar):
    # espeak-ng takes an unknown variant for its plain voice, without a word.
    variants = Path(espeakng_loader.get_data_path(), "voices", "!v")
    assert all((variants / name).exists() for own in grammar.voices.values() for name in own)


def test_a_small_demo_corpus_becomes_cuts_with_true_times(tmp_path):
    sizes = [f"--set=corpus.demo.{name}=20" for name in ("train", "dev", "test")]
    csasr("run", "--work-dir", tmp_path, "--stop-stage", "2", *sizes)
    cuts = read_cuts(tmp_path / "data" / "cuts", "test")
    assert len(cuts) == 20
    for cut in cuts:
        words = cut.supervisions[0].custom["words"]
        assert " ".join(word["word"] for word in words) == cut.supervisions[0].text
        assert all(0 < word["start"] < word["end"] < cut.duration for word in words)
