import json
from random import Random

import numpy as np
import pytest
import soundfile
from lhotse.testing.dummies import dummy_cut, dummy_supervision

from csasr.data.config import PrepareConfig
from csasr.data.cut_table import CutTable
from csasr.data.cuts import read_cuts
from csasr.data.prepare import prepare
from csasr.errors import CsasrError
from csasr.text.spelling import SpellingTable
from csasr.training.examples import choose_frame_rate, lazy_examples, make_examples, trainable


def examples(*rows):
    cuts = [
        dummy_cut(number, duration=seconds, supervisions=[dummy_supervision(number, text=text)])
        for number, (text, seconds) in enumerate(rows)
    ]
    return make_examples(cuts, SpellingTable())


def test_what_cannot_be_learnt_is_skipped_and_named(tokenizer):
    given = examples(
        ("मेरा card", 1),
        ("[noise]", 1),
        ("मेरा <unintelligible>", 1),
        ("card card card", 0.17),  # Three tokens and two blanks, in four frames.
        ("card", 31),
    )
    kept, skipped = trainable(given, tokenizer, 25)
    assert list(kept) == given[:1]
    assert skipped == {
        "an empty transcript": [given[1].cut.id],
        "unintelligible speech": [given[2].cut.id],
        "more tokens than frames": [given[3].cut.id],
        "over 30 s of audio": [given[4].cut.id],
    }
    with pytest.raises(CsasrError, match="1 with an empty transcript"):
        trainable(given[1:], tokenizer, 25)


@pytest.mark.parametrize(("easy", "frame_rate"), [(199, 25), (198, 50)])
def test_the_frame_rate_doubles_past_half_a_percent_of_short_cuts(tokenizer, easy, frame_rate):
    given = examples(("card card card", 0.17), *[("card", 1)] * easy)
    assert choose_frame_rate(given, tokenizer) == frame_rate


def test_lazy_examples_are_the_eager_ones_and_are_skipped_alike(tokenizer, tmp_path):
    rng = Random(0)
    words = ["मेरा", "card", "main", "kya", "खाता", "₹2,500", "21", "[noise]", "<unintelligible>"]
    texts = [" ".join(rng.choices(words, [9] * 5 + [1] * 4, k=n % 9)) for n in range(300)]
    with (tmp_path / "calls.jsonl").open("w") as file:
        for number, text in enumerate(texts):
            row = {"id": number, "audio": "a.wav", "text": text or "[noise]", "start": 0}
            print(json.dumps(row | {"end": rng.uniform(0.1, 2)}), file=file)
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(16000)) / 2, 8000)
    whole, folder = PrepareConfig(dev_fraction=0, test_fraction=0), tmp_path / "cuts"
    prepare({"train": tmp_path / "calls.jsonl"}, folder, whole)
    lazy = lazy_examples(CutTable(folder, "train"), SpellingTable(), tokenizer)
    eager = make_examples(read_cuts(folder, "train"), SpellingTable())
    assert [one.readings for one in lazy] == [one.readings for one in eager]
    assert lazy.rows["unsure"][[len(one.readings) > 1 for one in eager]].all()
    for frame_rate in 25, 50:
        skipped = trainable(lazy, tokenizer, frame_rate)[1]
        assert skipped == trainable(eager, tokenizer, frame_rate)[1]
        assert len(skipped) == 3
