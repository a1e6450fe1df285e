"""Run a study's arms, which share their downloads, caches and equal stages."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from csasr.errors import CsasrError
from csasr.files import check_replaceable
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.plan import STAGES
from csasr.recipe.runner import is_up_to_date, run_recipe
from csasr.recipe.stage_store import StageStore
from csasr.recipe.work_dir import WorkDir
from csasr.study.arms import Arm, Run

logger = logging.getLogger(__name__)

_LAST_STAGE = [stage.name for stage in STAGES].index("score")
_MARKER = ".csasr-study"


def run_arms(arms: Sequence[Arm], root: Path) -> None:
    """Bring every run of `arms` up to date, as far as its scores."""
    for arm in arms:  # This finds a missing file now, and not after hours of other arms.
        fingerprint([stage.settings(arm.runs[0].config) for stage in STAGES])
    check_replaceable(root, _MARKER)
    root.mkdir(parents=True, exist_ok=True)
    (root / _MARKER).touch()
    try:
        lock = FileLock(root / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise CsasrError(f"Another study is using {root}. Name another --work-dir.") from error
    with lock:
        for arm in arms:
            for seed, config, work in arm.runs:
                logger.info("Arm %s, seed %d", arm.name, seed)
                _link_shared_folders(work, WorkDir(root))
                try:
                    run_recipe(config, work, 0, _LAST_STAGE, StageStore(root / "stages"))
                except CsasrError as error:
                    raise CsasrError(f"arm '{arm.name}': {error}") from error


def is_finished(run: Run) -> bool:
    return is_up_to_date(run.config, run.work, _LAST_STAGE)


def _link_shared_folders(work: WorkDir, shared: WorkDir) -> None:
    """All that these hold is named by its content, and appears whole."""
    work.root.mkdir(parents=True, exist_ok=True)
    for link, folder in (work.download, shared.download), (work.cache, shared.cache):
        folder.mkdir(exist_ok=True)
        if not link.exists():
            link.symlink_to(os.path.relpath(folder, link.parent), target_is_directory=True)
