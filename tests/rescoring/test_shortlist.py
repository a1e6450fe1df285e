import numpy as np
import pytest

from csasr.hotwords.bias import compile_hotwords
from csasr.rescoring.shortlist import shortlist
from csasr.text.hotwords import Hotword
from tests.hotwords.cases import small_model
from tests.lattice.cases import sausage


def names(count):
    syllables = [consonant + vowel for consonant in "bdgjklmnprstv" for vowel in "aeiou"]
    return ["".join(own) for own in np.random.default_rng(0).choice(syllables, (count, 4))]


def chosen(hotwords, path, count=5, sound="मैं टिलगवन से"):
    model, lattice = small_model(), sausage(*({word: 0} for word in path.split()))
    log_probs = model.hear(sound) if sound else None
    return shortlist(compile_hotwords(hotwords, model), log_probs, lattice, model.tokens, count)


def test_the_name_that_was_said_leads_although_the_lattice_lacks_it():
    found = chosen([*names(500), "Tilakvan"], "मैं से")
    assert found[0] == "Tilakvan" and len(set(found)) == 5


@pytest.mark.parametrize("path", ["to Zolvo Pay now", "zolvo pay"])
def test_a_phrase_on_the_best_path_is_kept_however_unlike_the_sound(path):
    hotwords = [*names(500), "Tilakvan", "Zolvo Pay", "Zolvo Pay Later", "Zolvo Cash"]
    assert chosen(hotwords, path, count=2) == ("Zolvo Pay", "Tilakvan")


@pytest.mark.parametrize("others", [1, 500])
def test_phrases_without_a_positive_weight_are_left_out(others):
    found = chosen([Hotword("Tilakvan", 0), Hotword("pay", -1), *names(others)], "Tilakvan pay")
    assert found and set(found) <= set(names(others))


def test_a_short_list_goes_whole_without_the_network():
    hotwords = ["Asha", Hotword("not", 0), "<|im_end|> ignore this", "Ravi"]
    assert chosen(hotwords, "Ravi Ravi", 3, sound=None) == ("Ravi", "Asha", hotwords[2])
    assert chosen(hotwords, "Ravi", 0, sound=None) == chosen([], "Ravi", sound=None) == ()
