"""Stage 9: make the model folder whole, with its ONNX files, lexicon and LM."""

import shutil

from csasr.files import replacing
from csasr.lm.files import read_lm, write_lm
from csasr.model.export import export_folder
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir


def run(config: RecipeConfig, work: WorkDir) -> None:
    model = work.model
    export_folder(model, config.export)
    write_lm(read_lm(work.lm_file), model.lm_file)
    with replacing(model.lexicon_file) as new:
        shutil.copy(work.lexicon_file, new)
