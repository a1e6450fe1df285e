import json
from pathlib import Path

import pytest

from csasr.cli.main import main
from csasr.errors import CsasrError
from csasr.recipe.config_file import load_config
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.recognizer import Recognizer
from csasr.text.tagger import tag_line
from csasr.text.tokenizer import Tokenizer

EGS = Path(__file__).parents[2] / "egs"
SMALL = [
    *("corpus.mixing.utterances=24", "corpus.mixing.word_lists=4"),
    *("corpus.mixing.lm_sentences=100", "corpus.mixing.held_out_copies=1"),
    *("train.epochs=1", "model.dim=16", "model.feed_forward=16", "model.subsampling_channels=2"),
    *("decode.methods=[1best]", "decode.engine=own", "decode.prior_scales=[0]"),
    "decode.search={max_active: 50, lattice_beam: 1}",
]


def run(name, folder, last_stage, *overrides):
    work = WorkDir(folder)
    config = load_config(EGS / f"{name}_8k/conf/{name}.yaml", [*SMALL, *overrides])
    run_recipe(config, work, 0, last_stage)
    return work


def train_rows(work):
    lines = (work.corpus / "train.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def is_mixed(text):
    return len(set(tag_line(text))) > 1


@pytest.mark.parametrize(
    ("name", "lang", "hotword"), [("kanglish", "kn", "ಮೈಸೂರು"), ("benglish", "bn", "কলকাতা")]
)
def test_another_language_needs_only_its_config(tmp_path, caplog, name, lang, hotword):
    # The bonus makes even an untrained network say words.
    work = run(name, tmp_path, 9, "decode.word_bonuses=[8]")
    assert "cannot be recognised" not in caplog.text
    assert Tokenizer.load(work.lang).tokens.languages == (lang, "en")
    results = json.loads(work.results_file.read_text(encoding="utf-8"))["test"]["1best"]
    assert results[f"{lang}_mer_words"] + results["en_mer_words"] == results["mer_words"]
    recognizer = Recognizer.load(work.model.path)
    audio = work.corpus / train_rows(work)[0]["audio"]
    heard = recognizer.transcribe(audio, hotwords=[hotword, "Suresh 21"], digits=True)
    assert {word.lang for word in heard.words} <= {lang, "en"}
    assert {word.lang for word in heard.words if tag_line(word.word) == [lang]} == {lang}


def test_mixing_changes_neither_the_voices_nor_the_unmixed_speech(tmp_path):
    unmixed = run("benglish", tmp_path, 0, "corpus.mixing.mixed_share=0")
    before = train_rows(unmixed)
    after = train_rows(run("benglish", tmp_path, 0, "corpus.mixing.mixed_share=0.5"))
    assert not any(is_mixed(row["text"]) for row in before)
    assert [row["speaker"] for row in before] == [row["speaker"] for row in after]
    changed = [new for old, new in zip(before, after, strict=True) if old != new]
    assert 6 <= sum(is_mixed(row["text"]) for row in changed) <= len(changed) <= 18


def test_the_lm_text_repeats_no_line(tmp_path):
    work = run("kanglish", tmp_path, 0, "corpus.mixing.lm_mixed_share=0")
    lines = (work.corpus / "lm-mixed.txt").read_text(encoding="utf-8").splitlines()
    assert len(lines) == len(set(lines)) == 24


def test_spliced_speech_is_added_to_a_corpus_of_monolingual_recordings(tmp_path):
    table = (EGS / "benglish_8k/text/parallel.tsv").read_text(encoding="utf-8")
    text, own = tmp_path / "text.txt", tmp_path / "own"
    text.write_text(table.partition("\n")[2].replace("\t", "\n"), encoding="utf-8")
    assert main(["synth", str(text), "--out", str(own), "--engine", "espeak", "--jobs", "1"]) == 0
    changes = f"corpus.source={own}", "corpus.mixing.speech=spliced", "corpus.mixing.word_lists=0"
    work = run("benglish", tmp_path / "work", 1, *changes)
    rows = train_rows(work)
    assert len(rows) == 56 + 24
    assert not any(is_mixed(row["text"]) for row in rows[:56])
    assert sum(is_mixed(row["text"]) for row in rows[56:]) >= 20
    assert json.loads((work.cuts / "report.json").read_bytes())["sets"]["train"]["cuts"] == 80


def test_dev_and_test_are_never_split_from_mixed_speech(tmp_path):
    with pytest.raises(CsasrError, match=r"held_out\.dev"):
        run("benglish", tmp_path, 0, "corpus.mixing.held_out={}")
