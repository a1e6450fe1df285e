import re
from random import Random

import pytest

from csasr.cli.main import main
from csasr.graph.lexicon import Lexicon
from csasr.lm.files import read_lm
from csasr.recipe.finetune import finetuning_config
from csasr.recipe.runner import run_recipe
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.recognizer import Recognizer
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from tests.tiny_recipe import write_speech

QUICK = ["train.batch_seconds=6", "train.workers=0"]
THOROUGH = ["train.learning_rate=0.003", "train.epochs=20", "decode.methods=[1best]"]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """They have a word that the tiny model has never heard, and lack three that it has."""
    folder, rng, rows = tmp_path_factory.mktemp("calls"), Random(0), ["audio,text"]
    for number in range(30):
        text = " ".join(rng.sample(["मेरा", "खाता", "loan", "पैसा"], 3))
        rows.append(f"{write_speech(folder / f'{number}.wav', text)},{text}")
    (folder / "calls.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder / "calls.csv"


def test_a_model_learns_a_new_word_and_its_lm_keeps_the_old_ones(tiny_run, calls, tmp_path, capsys):
    options = [part for s in [*QUICK, *THOROUGH] for part in ("--set", s)]
    folders = ["--model", str(tiny_run.model), "--work-dir", str(tmp_path)]
    assert main(["finetune", str(calls), *folders, *options]) == 0
    before, after = re.search(
        r"([\d.]+)% before, ([\d.]+)% after", capsys.readouterr().out
    ).groups()
    assert float(after) < float(before)
    tuned = WorkDir(tmp_path).model
    assert tuned.tokens.digest == ModelFolder(tiny_run.model).tokens.digest
    speech = write_speech(tmp_path / "a.wav", "पैसा loan")
    assert Recognizer.load(tuned.path).transcribe(speech).text == "पैसा loan"
    assert {"branch", "पैसा"} <= {*read_lm(tuned.lm_file).words}


def test_a_new_tokenizer_spells_the_old_models_words_too(tiny_run, calls, tmp_path):
    start, work = ModelFolder(tiny_run.model), WorkDir(tmp_path)
    for is_new in False, True:  # The second run finds the first one's model in its place.
        run_recipe(finetuning_config(start, calls, is_new, [*QUICK, "train.epochs=1"]), work, 0, 4)
    tokens = work.model.tokens
    assert tokens.digest != start.tokens.digest
    lexicon = Lexicon.read(work.lexicon_file, tokens)
    assert [tokens.spell(lexicon[word][0]).strip("▁ ") for word in ("branch", "पैसा")] == [
        "branch",
        "पैसा",
    ]


def test_text_in_another_script_asks_for_a_new_tokenizer(tiny_run, calls, tmp_path, capsys):
    (tmp_path / "tamil.csv").write_text(calls.read_text().replace("पैसा", "பணம்"))
    folders = ["--model", str(tiny_run.model), "--work-dir", str(tmp_path / "work")]
    assert main(["finetune", str(tmp_path / "tamil.csv"), *folders]) == 1
    assert "--new-tokenizer, and with 'ta' among" in capsys.readouterr().err


def test_a_run_is_not_fine_tuned_onto_itself(tiny_run, calls, capsys):
    folders = ["--model", str(tiny_run.model), "--work-dir", str(tiny_run.work), "--print-config"]
    assert main(["finetune", str(calls), *folders]) == 1
    assert "would be lost" in capsys.readouterr().err


def test_the_starter_decides_the_shape_of_its_fine_tuning(calls):
    starter = open_model()
    config = finetuning_config(starter, calls, False, ["train.epochs=2"])
    assert (config.model, config.train.epochs) == (starter.info.config, 2)
    assert config.text.tokenizer == config.train.init_from == starter.path.resolve()
