"""Training the LLM on a run's corpus and first pass. It resumes, and a finished one is reused."""

import logging

from csasr.files import read_lines
from csasr.llm.batches import Corpus
from csasr.llm.network import SpeechLlm
from csasr.llm.task import LlmTask
from csasr.recipe.config import RecipeConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.llm_recordings import DecodedRecordings
from csasr.recipe.work_dir import WorkDir
from csasr.training.config import MACHINE_SETTINGS
from csasr.training.trainer import Trainer

logger = logging.getLogger(__name__)

_MOST_WORDS = 100


def train_llm(config: RecipeConfig, work: WorkDir) -> SpeechLlm:
    settings, recordings = config.llm, DecodedRecordings(config, work)
    files = work.llm_text(settings.train.text)
    lines = (line for file in files for line in read_lines(file))
    sentences = [line for line in lines if 0 < len(line.split()) <= _MOST_WORDS]
    corpus = Corpus(recordings, sentences, work.model.spelling, work.model.tokens.languages)
    loop = settings.train.model_dump(exclude=MACHINE_SETTINGS)
    name = "llm-" + fingerprint([settings.model, loop, files, recordings.version])
    recordings.prepare()
    task = LlmTask(corpus, settings)
    trained = sum(weights.numel() for weights in task.parameters() if weights.requires_grad) / 1e6
    logger.info("Training %.1fM parameters for %s", trained, settings.model.name)
    checkpoint = work.checkpoints / "llm" / f"{name}.safetensors"
    Trainer(task, settings.train, checkpoint, work.tensorboard / name).train()
    return task.network
