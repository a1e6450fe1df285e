"""Stage 3: train the network."""

import json
import logging
import shutil

import torch

from csasr.data.cuts import load_samples, read_cuts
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
from csasr.training.examples import choose_frame_rate, make_examples, trainable
from csasr.training.trainer import Trainer

logger = logging.getLogger(__name__)


def run(config: RecipeConfig, work: WorkDir) -> None:
    tokenizer = Tokenizer.load(work.lang)
    examples = make_examples(read_cuts(work.cuts, "train"), SpellingTable.read(work.spelling_file))
    frame_rate = config.model.frame_rate or choose_frame_rate(examples, tokenizer)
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
    millions = sum(weights.numel() for weights in model.network.parameters()) / 1e6
    logger.info("%.1fM parameters, %d frames a second, on %s", millions, frame_rate, model.device)
    if problem := k2_problem():
        logger.warning("Training with torch's CTC loss, as %s", problem)

    name = fingerprint([training_settings(config), training_inputs(work)])
    checkpoint = work.checkpoints / f"{name}.safetensors"
    if not checkpoint.exists() and work.checkpoints.exists():
        logger.info("The data or settings have changed, so training starts anew.")
        logger.info("Earlier trainings stay in %s. Their settings resume them.", work.checkpoints)
    history = Trainer(model, features, config.train, checkpoint).train(examples)

    with stage_folder(work, work.model.path) as folder:
        model.save(folder)
        shutil.copy(work.spelling_file, ModelFolder(folder).spelling_file)
        (folder / "config.yaml").write_text(dump_config(config), encoding="utf-8")
        log = json.dumps({"epochs": history, "skipped": skipped}, indent=1, ensure_ascii=False)
        (folder / "training.json").write_text(log, encoding="utf-8")
