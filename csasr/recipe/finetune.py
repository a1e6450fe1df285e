"""Fine-tuning: the recipe, started from a model's weights, tokenizer, spellings and LM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from csasr.data.cuts import load_samples, read_cuts
from csasr.recipe.config import RecipeConfig
from csasr.recipe.config_file import Changes, load_changed
from csasr.recipe.transcripts import references
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.recognizer import Recognizer
from csasr.runtime.model_folder import ModelFolder
from csasr.scoring.score import score
from csasr.scoring.utterances import Utterance

_DEFAULTS = Path(__file__).with_suffix(".yaml")
# New pieces have no alignments at first.
_NEW_TOKENIZER = {"train.gentle_steps": 100, "train.align_after": 3, "train.epochs": 16}
# A pretrained encoder cannot stream, and switch noise would have it encode most cuts again.
_ENCODER = {"train.chunk_prob": 0, "augment.switch_noise_prob": 0, "augment.freq_masks": 0}


def finetuning_config(
    model: ModelFolder, source: Path, new_tokenizer: bool, overrides: Sequence[str]
) -> RecipeConfig:
    info, tuning = model.info, model.tuning
    values: dict[str, Any] = {
        "corpus.source": source,
        "prepare.sample_rate": info.config.fbank.sample_rate,
        "text.script": model.spelling.script,
        "text.spelling": model.spelling_file,
        "text.inventories": [inventory.model_dump() for inventory in model.tokenizer.inventories],
        "model": info.config.model_dump(),
        "train.init_from": model.path,
        "train.loss.prior_scale": info.prior_scale,
        "lm.base_model": model.path if model.lm_file.is_file() else None,
        "decode.search": tuning.search.model_dump(),
        "decode.prior_scales": [tuning.prior_scale],
        "decode.lm_scales": [tuning.lm_scale / 4, tuning.lm_scale, 2 * tuning.lm_scale],
    }
    values |= _NEW_TOKENIZER if new_tokenizer else {"text.tokenizer": model.path}
    values |= _ENCODER if info.config.encoder else {}
    changes = [Changes(values, Path(), str(model.path)), Changes.typed(overrides)]
    return load_changed(_DEFAULTS, changes)


def heard_mer(model: ModelFolder, work: WorkDir) -> float:
    """Return the MER on a run's test set, as `csasr transcribe` gets it with a model's own LM."""
    cuts, recognizer = read_cuts(work.cuts, "test"), Recognizer.load(model.path)
    hyps = {
        cut.id: Utterance.from_transcript(cut.id, recognizer.transcribe(load_samples(cut)))
        for cut in cuts
    }
    return score(references(cuts), hyps).mer
