import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.errors import CsasrError
from csasr.hotwords import bias, cache
from csasr.hotwords.bias import MAX_HOTWORDS, compile_hotwords
from csasr.hotwords.latin import as_english, as_indian
from csasr.hotwords.phrases import Phrase
from csasr.hotwords.sounds import SOUNDS, letter_sounds
from csasr.hotwords.trie import FEWEST_SHARES, ROOT, build_trie
from csasr.text.hotwords import Hotword
from tests.hotwords.cases import small_model


@pytest.fixture(autouse=True)
def cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "csasr" / "hotwords"


def test_latin_words_are_read_as_indian_and_as_english():
    assert as_indian(["chhaayaa", "bhooshan", "jyothy"]) == ["CAyA", "buSan", "jyoti"]
    words = ["lakeside", "knight", "station", "bridge", "phone"]
    assert as_english(words) == ["leksAid", "nAit", "staSan", "brij", "fon"]


def test_other_indian_scripts_sound_like_devanagari():
    assert letter_sounds("ಕಮಲಾ") == letter_sounds("কমলা") == letter_sounds("कमला") == "कमलआ"


@given(st.lists(st.text("kaim ", min_size=1, max_size=5).filter(str.strip), max_size=40))
def test_the_trie_leads_to_every_reading_and_no_other(readings):
    phrases = [Phrase(["x"], 1.0, [[]], {reading: 0.0}) for reading in readings]
    (nodes, endings), _ = build_trie(phrases)

    def walk(node, sounds):
        for ending in endings[nodes[node]["first_ending"] : nodes[node + 1]["first_ending"]]:
            size = max(len(readings), FEWEST_SHARES)
            assert ending["log_prior"] == pytest.approx(-math.log(size))
            yield int(ending["phrase"]), sounds
        for child in range(nodes[node]["first_child"], nodes[node + 1]["first_child"]):
            yield from walk(child, sounds + SOUNDS[nodes[child]["sound"]])

    said = ("".join(sound for sound, _ in itertools.groupby(r.replace(" ", ""))) for r in readings)
    assert sorted(walk(ROOT, "")) == list(enumerate(said))


@given(st.lists(st.text(st.sampled_from("aeKSx ािकष्ँ़5.&-'<>%₹ßЖ中"), max_size=12), max_size=3))
def test_any_text_is_compiled_and_searched_or_else_refused(lines):
    model = small_model()
    try:
        text = model.text("मैं कल आया", lines)
    except CsasrError as error:
        assert "has no word in it" in str(error)
    else:
        assert len(text.split()) >= 1


def test_a_repeated_phrase_has_its_last_weight_and_all_pronunciations():
    [phrase] = compile_hotwords(
        ["Zed\t2\tजेड", "", Hotword("Zed", 3, ("जी",))], small_model()
    ).phrases
    assert phrase.weight == 3
    assert {"जएड", "जई"} <= phrase.readings.keys()


@pytest.mark.parametrize(
    ("hotwords", "message"),
    [
        (map(str, itertools.count()), f"more than {MAX_HOTWORDS:,}"),
        (["fine", Hotword("bad", math.nan)], "Hotword 2: 'bad' has the weight nan"),
        ("Zed", "as a list"),
        ([("Zed", 2)], "is not a hotword"),
    ],
)
def test_bad_lists_are_refused(hotwords, message):
    with pytest.raises(CsasrError, match=message):
        compile_hotwords(hotwords, small_model())


def test_a_file_is_read_aloud_again_only_if_it_or_the_cache_changed(
    tmp_path, cache_home, monkeypatch
):
    calls = []
    read_aloud = bias.read_aloud
    monkeypatch.setattr(bias, "read_aloud", lambda *args: calls.append(1) or read_aloud(*args))
    path = tmp_path / "list.txt"
    path.write_text("Zed Tower\t2\n", encoding="utf-8")

    def in_new_process():
        bias._compile_file.cache_clear()
        return compile_hotwords(path, small_model())

    first = in_new_process()
    assert compile_hotwords(path, small_model()) is first
    np.testing.assert_equal(vars(in_new_process()), vars(first))
    assert len(calls) == 1
    [stored] = cache_home.iterdir()
    stored.write_bytes(stored.read_bytes()[:-5])
    assert (in_new_process().phrases, len(calls)) == (first.phrases, 2)

    monkeypatch.setattr(cache, "MOST_LISTS", 1)
    path.write_text("Zed Gate\n", encoding="utf-8")
    assert compile_hotwords(path, small_model()).phrases[0].words == ["Zed", "Gate"]
    assert len(list(cache_home.iterdir())) == 1


def test_a_cache_that_cannot_be_written_does_no_harm(tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    (tmp_path / "list.txt").write_text("Zed\n")
    assert len(compile_hotwords(tmp_path / "list.txt", small_model())) == 1
