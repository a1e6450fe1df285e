"""Stage 9: make the model folder whole, with its ONNX file, lexicon and LM."""

import shutil

from csasr.files import replacing
from csasr.lm.files import read_lm, write_lm
from csasr.model.acoustic import AcousticModel
from csasr.model.export import export_onnx
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir


def run(config: RecipeConfig, work: WorkDir) -> None:
    model = work.model
    export_onnx(AcousticModel.load(model), model.tuning.prior_scale, model.onnx_file)
    write_lm(read_lm(work.lm_file), model.lm_file)
    with replacing(model.lexicon_file) as new:
        shutil.copy(work.lexicon_file, new)
