"""The stages in order: what each depends on, and what it leaves.

Stage `name` is the function `run(config, work)` of `csasr.recipe.stages.<name>`, which is imported
only when it has to run.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csasr.data.source_files import source_files
from csasr.data.sources import find_sets
from csasr.recipe.config import CorpusConfig, RecipeConfig
from csasr.recipe.demo.grammar import GRAMMAR_FILE
from csasr.recipe.fingerprint import file_stats
from csasr.recipe.work_dir import WorkDir
from csasr.runtime.model_folder import ModelFolder
from csasr.training.config import MACHINE_SETTINGS


@dataclass(frozen=True)
class Stage:
    """A stage runs again when its settings or inputs change, or after a stage in `follows` has.

    It `replaces` a folder whole. The folders of cuts and graphs guard their other files themselves.
    """

    name: str
    settings: Callable[[RecipeConfig], Any]
    inputs: Callable[[WorkDir], Any]
    outputs: Callable[[WorkDir], list[Path]]
    follows: tuple[int, ...] = ()
    replaces: Callable[[WorkDir], Path] | None = None
    check: Callable[[RecipeConfig], None] | None = None  # Called before the run's first stage.


def _corpus_settings(config: CorpusConfig) -> Any:
    sets = (find_sets(config.source) if config.source else {}) | config.sets
    named = {name: str(path) for name, path in sets.items()}
    if config.mixing:
        recordings = file_stats(source_files(config.source)) if config.source else None
        return [named, config.mixing, recordings]
    if config.source:
        return named
    if config.script:
        # The script may import its neighbours.
        beside = sorted(config.script.parent.glob("*.py"))
        return [named, config.script, beside, config.script_paths, config.script_options]
    return [named, config.demo, GRAMMAR_FILE]


def _files(folder: Path, *patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def training_inputs(work: WorkDir) -> Any:
    return [work.digests()["train"], _files(work.lang, "*.model", "*.json", "*.tsv")]


def training_settings(config: RecipeConfig) -> Any:
    train = config.train.model_dump(exclude=MACHINE_SETTINGS)
    if start := config.train.init_from:
        train["init_from"] = ModelFolder(start).weights_file
    return [config.model, config.augment, train]


def _llm_settings(config: RecipeConfig) -> Any:
    settings = config.llm.model_dump(exclude={"train": MACHINE_SETTINGS})
    return [settings, config.augment] if config.decode.has_llm else None


def _check_llm(config: RecipeConfig) -> None:
    if config.decode.has_llm:
        from csasr.llm.pretrained import check_models  # It imports torch.

        check_models(config.llm.model, training=True)


STAGES = (
    Stage(
        "corpus",
        settings=lambda config: _corpus_settings(config.corpus),
        inputs=lambda work: None,
        outputs=lambda work: [work.sources_file, work.download],
        replaces=lambda work: work.corpus,
    ),
    Stage(
        "cuts",
        settings=lambda config: config.prepare,
        inputs=lambda work: {
            name: file_stats(source_files(source)) for name, source in work.sources().items()
        },
        outputs=lambda work: [work.digests_file],
    ),
    Stage(
        "tokenizer",
        settings=lambda config: config.text,
        inputs=lambda work: work.digests()["train"],
        outputs=lambda work: [work.spelling_file],
        replaces=lambda work: work.lang,
    ),
    Stage(
        "train",
        settings=training_settings,
        inputs=training_inputs,
        outputs=lambda work: [work.model.weights_file],
        replaces=lambda work: work.model.path,
    ),
    Stage(
        "lm",
        settings=lambda config: [config.lm, config.decode.has_baselines],
        inputs=lambda work: [
            work.digests(),
            _files(work.lang, "*.*"),
            _files(work.corpus, "lm-*.txt", "vocabulary.txt"),
        ],
        outputs=lambda work: [work.lm_file, work.rescoring_lm_file, work.token_lm_file],
        replaces=lambda work: work.lm,
    ),
    Stage(
        "graph",
        settings=lambda config: "shallow-fusion" in config.decode.methods,
        inputs=lambda work: [work.lm_file, work.token_lm_file, work.lexicon_file],
        outputs=lambda work: [work.graph],
        follows=(4,),
    ),
    Stage(
        "decode",
        settings=lambda config: [config.decode, config.score, config.baselines],
        inputs=lambda work: [work.digests(), _files(work.corpus, "hotwords.txt")],
        outputs=lambda work: [work.decode, work.model.tuning_file],
        follows=(3, 5),
        replaces=lambda work: work.decode,
    ),
    Stage(
        "rescore",
        settings=_llm_settings,
        inputs=lambda work: [work.rescoring_lm_file, work.llm_text(None)],
        outputs=lambda work: [work.rescore, *[work.llm] * any(work.rescore.glob("*/llm*.jsonl"))],
        follows=(6,),
        replaces=lambda work: work.rescore,
        check=_check_llm,
    ),
    Stage(
        "score",
        settings=lambda config: [config.score, config.report],
        inputs=lambda work: _files(work.corpus, "hotwords.txt"),
        outputs=lambda work: [work.results, work.results_file, work.report_file],
        follows=(1, 6, 7),
        replaces=lambda work: work.results,
    ),
    Stage(
        "export",
        settings=lambda config: config.export,
        inputs=lambda work: None,
        outputs=lambda work: [*work.model.networks, work.model.lm_file, work.model.lexicon_file],
        follows=(6,),
    ),
)
