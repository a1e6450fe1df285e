import json

import numpy as np
import pytest
import soundfile

from csasr.cli.main import main

HERTZ = {"என்": 300, "பணம்": 500, "எங்க": 700, "my": 1100, "card": 1300}
RECORDINGS = {"ta": ("என் பணம் எங்க", 0.6), "en": ("my card", 0.02)}
WORD = 0.25  # Seconds.


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


@pytest.fixture
def corpus(tmp_path):
    """Each word is a tone. One recording is 30 dB louder, and both start a second into a file."""
    rows, time = [], np.arange(round(WORD * 8000)) / 8000
    for name, (text, level) in RECORDINGS.items():
        tones = [level * np.cos(2 * np.pi * HERTZ[word] * time) for word in text.split()]
        soundfile.write(tmp_path / f"{name}.wav", np.pad(np.concatenate(tones), 8000), 8000)
        words = [
            {"word": word, "lang": name, "start": at * WORD, "end": (at + 1) * WORD}
            for at, word in enumerate(text.split())
        ]
        rows.append({"id": name, "audio": f"{name}.wav", "text": text, "start": 1, "words": words})
    write_rows(tmp_path / "corpus.jsonl", rows)
    return tmp_path / "corpus.jsonl"


def splice(corpus, text, *options):
    (corpus.parent / "text.txt").write_text(text, encoding="utf-8")
    out = corpus.parent / "out"
    arguments = ["synth", corpus.parent / "text.txt", "--out", out, "--splice", corpus, *options]
    return main(list(map(str, arguments))), out


def test_words_lie_at_their_times_at_one_level_and_are_joined_without_a_click(corpus):
    status, out = splice(corpus, "என் card பணம் எங்க?")
    [row] = rows_of(out / "train.jsonl")
    assert (status, row["text"]) == (0, "என் card பணம் எங்க")
    assert [word["lang"] for word in row["words"]] == ["ta", "en", "ta", "ta"]
    samples, _ = soundfile.read(out / row["audio"])
    for word in row["words"]:
        start, end = (round(word[edge] * 8000) for edge in ("start", "end"))
        assert np.abs(np.fft.rfft(samples[start:end], 8000)).argmax() == HERTZ[word["word"]]
        assert samples[start + 80 : end - 80].std() == pytest.approx(0.05, rel=0.02)
    # A fade at equal power gives each side 0.71 of its size at the cut, where all tones peak.
    cut = round(row["words"][2]["start"] * 8000)
    assert np.abs(samples[cut - 80 : cut + 80]).max() < 0.05 * np.sqrt(2) * 1.42
    first = round(row["words"][0]["start"] * 8000)
    assert samples[first] == pytest.approx(0.05, rel=0.03)


def test_times_may_come_from_the_aligner(corpus, capsys):
    rows, aligned = rows_of(corpus), corpus.with_name("aligned.jsonl")
    write_rows(aligned, [{key: row[key] for key in ("id", "text", "words")} for row in rows])
    write_rows(corpus, [row | {"words": None} for row in rows])
    assert splice(corpus, "my பணம்")[0] == 1
    assert "csasr align" in capsys.readouterr().err
    status, out = splice(corpus, "my பணம்", "--word-times", aligned)
    assert (status, rows_of(out / "train.jsonl")[0]["text"]) == (0, "my பணம்")


def test_what_cannot_be_spliced_is_named(corpus, caplog):
    (corpus.parent / "en.wav").unlink()
    status, out = splice(corpus, "என் loan\nஎன் card\nஎன் எங்க\n")
    assert (status, [row["text"] for row in rows_of(out / "train.jsonl")]) == (1, ["என் எங்க"])
    assert "in no recording: loan" in caplog.text
    assert "en.wav" in caplog.text
