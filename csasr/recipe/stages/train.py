"""Stage 3: train the network."""

import json
import logging
import shutil
from typing import Any

import torch

from csasr.data.cut_table import CutTable
from csasr.data.cuts import load_samples
from csasr.errors import CsasrError
from csasr.fsa.install import k2_problem
from csasr.model.acoustic import AcousticModel
from csasr.recipe.config import RecipeConfig
from csasr.recipe.config_file import dump_config
from csasr.recipe.encoder_cache import caching, training_features
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.plan import training_inputs, training_settings
from csasr.recipe.stamps import stage_folder
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.text.spelling import SpellingTable
from csasr.text.tokenizer import Tokenizer
from csasr.training.checkpoint import has_checkpoint
from csasr.training.ctc_task import CtcTask
from csasr.training.examples import choose_frame_rate, lazy_examples, trainable
from csasr.training.team import Team
from csasr.training.trainer import Trainer
from csasr.training.transfer import start_from

logger = logging.getLogger(__name__)


def run(config: RecipeConfig, work: WorkDir) -> None:
    if config.train.init_from == work.model.path.resolve():
        raise CsasrError(f"train.init_from: {work.model.path} would be lost. Use a new --work-dir.")
    team = Team.current()
    team.gather(True)  # Under torchrun, this calls the other processes in.
    model, log = train(config, work, team)
    team.leave()
    with stage_folder(work, work.model.path) as folder:
        model.save(folder)
        shutil.copy(work.spelling_file, ModelFolder(folder).spelling_file)
        (folder / "config.yaml").write_text(dump_config(config), encoding="utf-8")
        text = json.dumps(log, indent=1, ensure_ascii=False)
        (folder / "training.json").write_text(text, encoding="utf-8")


def train(config: RecipeConfig, work: WorkDir, team: Team) -> tuple[AcousticModel, dict[str, Any]]:
    """Return the trained model and its log. Every process of the team calls this."""
    name = fingerprint([training_settings(config), training_inputs(work)])
    checkpoint = work.checkpoints / f"{name}.safetensors"
    if len(set(team.gather((name, resumes := has_checkpoint(checkpoint))))) > 1:
        raise CsasrError(
            f"The hosts differ in their settings or in {work.root}. "
            "Give all the same config, and a --work-dir that they share."
        )
    if not resumes and any(work.checkpoints.glob("*.safetensors")):
        logger.info("The data or settings have changed, so training starts anew.")
        logger.info("Earlier trainings stay in %s. Their settings resume them.", work.checkpoints)
    task, skipped = make_task(config, work, team)
    millions = sum(weights.numel() for weights in task.parameters()) / 1e6
    rate, device = task.model.info.frame_rate, task.model.device
    place = device if team.size == 1 else f"{device} in {team.size} processes"
    logger.info("%.1fM parameters, %d frames a second, on %s", millions, rate, place)
    if problem := k2_problem():
        logger.warning("Training with torch's CTC loss, as %s", problem)
    history = Trainer(task, config.train, checkpoint, work.tensorboard / name, team).train()
    return task.model, {"epochs": history, "skipped": skipped}


def make_task(
    config: RecipeConfig, work: WorkDir, team: Team
) -> tuple[CtcTask, dict[str, list[str]]]:
    tokenizer, spelling = Tokenizer.load(work.lang), SpellingTable.read(work.spelling_file)
    start = ModelFolder(config.train.init_from) if config.train.init_from else None
    examples = lazy_examples(CutTable(work.cuts, "train"), spelling, tokenizer)
    frame_rate = config.model.frame_rate or (
        start.info.frame_rate if start else choose_frame_rate(examples, tokenizer)
    )
    examples, skipped = trainable(examples, tokenizer, frame_rate)
    features = training_features(config, work)
    clean = caching(features.front_end, work)
    info = ModelInfo(
        config=config.model,
        token_digest=tokenizer.tokens.digest,
        frame_rate=frame_rate,
        feature_width=clean([load_samples(examples[0].cut)])[0].shape[1],
        prior_scale=config.train.loss.prior_scale,
    )
    torch.manual_seed(config.train.seed)
    model = AcousticModel(info, tokenizer, clean)
    if start:
        start_from(model, start)
    dev = lazy_examples(CutTable(work.cuts, "dev"), spelling, tokenizer)
    return CtcTask(model, features, examples, config.train, dev, team), skipped
