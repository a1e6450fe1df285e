import numpy as np
import pytest
import soundfile

from csasr.data.synthesis import espeak
from csasr.data.synthesis.corpus import synthesise
from csasr.errors import CsasrError
from csasr.recipe.demo.corpus import DemoPrompt
from csasr.recipe.demo.grammar import DemoWord


def test_each_word_has_a_start_even_if_it_looks_like_markup():
    words = ["मेरा", "EMI", "<break/>", "the", "ढाई हज़ार", "है"]
    samples, starts = espeak.speak(words, "hi", espeak.Voice("f1"))
    assert len(starts) == len(words)
    assert (np.diff([*starts, len(samples) / 8000]) > 0.03).all()


def test_an_unknown_language_is_named():
    with pytest.raises(CsasrError, match="no voice 'xx'"):
        espeak.phonemes("a", "xx")


def test_a_second_call_speaks_only_what_is_missing(tmp_path):
    prompts = [
        DemoPrompt((DemoWord(word, word, "en"),), espeak.Voice("m1"), None)
        for word in ("loan", "card")
    ]
    [first] = synthesise(prompts[:1], tmp_path)
    written = first["audio"].stat().st_mtime_ns
    rows = synthesise(prompts, tmp_path)
    assert [row["text"] for row in rows] == ["loan", "card"]
    assert rows[0]["audio"].stat().st_mtime_ns == written
    assert soundfile.read(rows[1]["audio"])[0].std() > 0.01
