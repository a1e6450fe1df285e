from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.hotwords.bias import Bias, compile_hotwords
from csasr.hotwords.hearing import MAX_SLOTS, hear
from csasr.hotwords.phrases import Phrase
from csasr.hotwords.sounds import SOUNDS, confusions, encode
from csasr.hotwords.trie import FEWEST_SHARES
from csasr.search.spotting import likeliest_hotwords
from tests.hotwords.cases import SHIFT, small_model


def best_odds(bias, reading, log_probs):
    """Align one reading with the frames in every way, without a trie or a beam."""
    slots, before = [], np.zeros(len(SOUNDS), np.float32)
    for am in log_probs:
        take, stay = np.empty((2, MAX_SLOTS, len(bias.ear.lost)), np.float32)
        count, _, _ = hear(bias.ear, am, am.max(), before, take, stay)
        slots += [(take[n], stay[n], n == 0, n == count - 1) for n in range(count)]
    sounds, schwa = encode(reading), -np.log(confusions().lost[0])

    @cache
    def cost(slot, taken):
        if slot < 0 or not taken:
            return np.inf
        take, stay, *_ = slots[slot]
        sound = sounds[taken - 1]
        ways = [cost(slot - 1, taken) + stay[sound], start(slot, taken - 1) + take[sound]]
        if taken > 1 and reading[taken - 2] == "a":
            ways.append(start(slot, taken - 2) + schwa + take[sound])
        return min(ways)

    def start(slot, taken):
        return cost(slot - 1, taken) if taken else 0 if slots[slot][2] else np.inf

    least = min(cost(slot, len(sounds)) for slot in range(len(slots)) if slots[slot][3])
    return confusions().evidence[sounds].sum() - least - np.log(FEWEST_SHARES)


@given(st.integers(0, 10**6))
def test_the_trie_search_finds_what_trying_every_alignment_does(seed):
    model, readings = small_model(), ["kamara", "kamal", "kapada", "amerA", "mera"]
    bias = Bias.of([Phrase([r], 1.0, [[]], {r: 0.0}) for r in readings], model.tokens)
    log_probs = model.hear("मेरा कमरा", sureness=0.8)
    log_probs += np.random.default_rng(seed).normal(0, 1.5, log_probs.shape).astype(np.float32)
    expected = {reading: best_odds(bias, reading, log_probs) for reading in readings}
    found = likeliest_hotwords(bias, log_probs, model.tokens, frame_shift=0.0)
    likely = {reading: odds for reading, odds in expected.items() if odds > -2}
    assert likely
    assert {reading: found[reading] for reading in likely} == pytest.approx(likely, abs=1e-2)


def test_the_said_name_comes_first_among_thousands():
    model, rng = small_model(), np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdgjklmnprstv" for vowel in "aeiou"]
    names = ["".join(own) for own in rng.choice(syllables, (3000, 4))]
    bias = compile_hotwords([*names, "Tilakvan"], model)
    found = likeliest_hotwords(bias, model.hear("मैं टिलगवन से"), model.tokens, SHIFT)
    assert (next(iter(found)), len(found)) == ("Tilakvan", 15)
