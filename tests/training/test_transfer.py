import json
import shutil

import numpy as np
import pytest
import torch

from csasr.data.cuts import load_samples, read_cuts
from csasr.errors import CsasrError
from csasr.model.acoustic import AcousticModel
from csasr.model.front_end import FrontEnd
from csasr.recipe.config_file import load_config
from csasr.recipe.stages import train
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.text.config import TextConfig
from csasr.text.spoken import TaggedWord
from csasr.text.tokenizer import Tokenizer
from csasr.training.team import ALONE
from csasr.training.transfer import start_from
from tests.tiny_recipe import WORDS


def started(folder, tokenizer, **changes):
    config = folder.info.config.model_copy(update=changes)
    info = folder.info.model_copy(update={"config": config})
    model = AcousticModel(info, tokenizer, FrontEnd(config))
    start_from(model, folder)
    return model


def test_the_same_tokenizer_gives_the_same_network():
    starter = open_model("starter")
    model = started(starter, starter.tokenizer, dropout=0.3)
    expected = AcousticModel.load(starter).network.state_dict()
    torch.testing.assert_close(model.network.state_dict(), expected)


def test_pieces_and_languages_keep_their_weights_under_new_ids(tiny_run):
    folder = ModelFolder(tiny_run.model)
    words = [TaggedWord(word, lang) for word, lang in [*WORDS.items(), ("loaned", "en")]]
    english_first = sorted(TextConfig().inventories, key=lambda one: one.lang)
    old, new = AcousticModel.load(folder), started(folder, Tokenizer.train(words, english_first))
    assert new.tokenizer.tokens.languages == old.tokenizer.tokens.languages[::-1]
    waves = [load_samples(cut) for cut in read_cuts(tiny_run.work / "data" / "cuts", "dev")][:8]
    for before, after in zip(old.posteriors(waves), new.posteriors(waves), strict=True):
        np.testing.assert_allclose(after.languages[..., [0, 2, 1]], before.languages, atol=1e-3)
        assert [new.tokenizer.tokens.pieces[token] for token in after.tokens.argmax(1)] == [
            old.tokenizer.tokens.pieces[token] for token in before.tokens.argmax(1)
        ]
    [loaned], [loan] = new.tokenizer.spell(words[-1]), old.tokenizer.spell(words[4])
    assert torch.equal(new.network.output.weight[loaned], old.network.output.weight[loan])


def test_the_starters_shared_pieces_move_onto_a_new_tokenizer(tokenizer):
    starter = open_model("starter")
    old, new = AcousticModel.load(starter), started(starter, tokenizer)
    hidden = torch.randn(5, starter.info.config.dim)
    for symbol in "<blk>", "[EN]", "क":
        torch.testing.assert_close(
            new.network.output(hidden)[:, tokenizer.tokens.ids[symbol]],
            old.network.output(hidden)[:, starter.tokens.ids[symbol]],
        )


def test_another_shape_is_refused_with_the_settings_to_change(tokenizer):
    with pytest.raises(CsasrError, match=r"model\.blocks to 2, and model\.language_scale to 0\.3"):
        started(open_model("starter"), tokenizer, blocks=3, language_scale=None)


def test_the_recipe_goes_on_from_a_model(tiny_run, tmp_path):
    work = WorkDir(tmp_path)
    shutil.copytree(tiny_run.work / "data", tmp_path / "data")
    brief = "train={epochs: 1, gentle_steps: 0, batch_seconds: 60, learning_rate: 1.0e-4}"
    config = load_config(tiny_run.config, [brief, f"train.init_from={tiny_run.model}"])
    model, log = train.train(config, work, ALONE)
    untrained = json.loads((tiny_run.model / "training.json").read_text())["epochs"][0]
    assert log["epochs"][0]["dev_ctc"] < untrained["ctc"] / 4
    first = AcousticModel.load(ModelFolder(tiny_run.model))
    assert torch.equal(model.network.feature_mean, first.network.feature_mean)
    with pytest.raises(CsasrError, match="would be lost"):
        train.run(config, WorkDir(tiny_run.work))
