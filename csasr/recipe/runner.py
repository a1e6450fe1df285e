"""Run the stages whose settings or inputs have changed."""

import logging
import time
import uuid
from importlib import import_module

from filelock import FileLock, Timeout

from csasr.errors import CsasrError
from csasr.files import check_replaceable
from csasr.recipe.config import RecipeConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.plan import STAGES
from csasr.recipe.stage_store import StageStore, file_versions
from csasr.recipe.stamps import (
    Stamp,
    check_nothing_is_lost,
    list_files,
    output_times,
    read_stamp,
    write_stamp,
)
from csasr.recipe.work_dir import WorkDir

logger = logging.getLogger(__name__)


def run_recipe(
    config: RecipeConfig, work: WorkDir, first: int, last: int, store: StageStore | None = None
) -> None:
    """Bring stages `first` to `last` up to date. The stages before them must have run.

    With a `store`, a stage that has run anywhere with the same key is taken from there.
    """
    if not 0 <= first <= last < len(STAGES):
        raise CsasrError(
            f"Stages run from 0 to {len(STAGES) - 1}, and --stage cannot be past --stop-stage."
        )
    # Hashing the settings also finds a missing file now, and not after hours of training.
    settings = {n: fingerprint(STAGES[n].settings(config)) for n in range(first, last + 1)}
    for number in settings:
        if (check := STAGES[number].check) and _may_run(number, config, work):
            check(config)
    if not work.stamps.exists():
        for folder in "data", "exp":
            check_replaceable(work.root / folder, marker=work.stamps.name)
    work.stamps.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work.stamps / "lock").acquire(timeout=0)
    except Timeout as error:
        raise CsasrError(f"Another run is using {work.root}. Name another --work-dir.") from error
    with lock:
        for number in range(first):
            _check_earlier(number, config, work)
        for number, own_settings in settings.items():
            _run_stage(number, _key(number, own_settings, work), config, work, store)


def is_up_to_date(config: RecipeConfig, work: WorkDir, last: int) -> bool:
    """Tell whether `run_recipe` would find nothing to do up to stage `last`."""
    return all(_is_current(number, config, work) for number in range(last + 1))


def _run_stage(
    number: int, key: str, config: RecipeConfig, work: WorkDir, store: StageStore | None
) -> None:
    name, stamp = STAGES[number].name, read_stamp(number, work)
    if stamp.key == key:
        logger.info("Stage %d, %s: up to date", number, name)
        return
    stamp.files = check_nothing_is_lost(number, work, stamp)
    stamp.outputs_before_retry = output_times(number, work)
    write_stamp(number, work, stamp)
    if store and (shared := store.restore(number, key, work)):
        write_stamp(number, work, shared)
        logger.info("Stage %d, %s: shared", number, name)
        return
    logger.info("Stage %d, %s", number, name)
    started, before = time.monotonic(), file_versions(work) if store else {}
    import_module(f"csasr.recipe.stages.{name}").run(config, work)
    stamp = Stamp(key=key, run=uuid.uuid4().hex, files=list_files(number, work))
    if store:
        store.keep(number, stamp, work, before)
    write_stamp(number, work, stamp)
    logger.info("Stage %d took %.0f s", number, time.monotonic() - started)


def _check_earlier(number: int, config: RecipeConfig, work: WorkDir) -> None:
    stage, stamp = STAGES[number], read_stamp(number, work)
    if not stamp.key:
        raise CsasrError(
            f"Stage {number} ({stage.name}) has not finished in {work.root}. "
            f"Start from it: --stage {number}."
        )
    try:
        current = _is_current(number, config, work)
    except CsasrError:  # Its sources may be gone. The later stages don't need them.
        return
    if not current:
        logger.warning("Stage %d (%s) is out of date, but --stage skips it.", number, stage.name)


def _may_run(number: int, config: RecipeConfig, work: WorkDir) -> bool:
    try:
        return not _is_current(number, config, work)
    except CsasrError:  # An input is gone, which an earlier stage will make again.
        return True


def _is_current(number: int, config: RecipeConfig, work: WorkDir) -> bool:
    key = read_stamp(number, work).key
    return bool(key) and key == _key(number, fingerprint(STAGES[number].settings(config)), work)


def _key(number: int, settings: str, work: WorkDir) -> str:
    stage = STAGES[number]
    followed = [read_stamp(earlier, work).run for earlier in stage.follows]
    return fingerprint([settings, stage.inputs(work), followed])
