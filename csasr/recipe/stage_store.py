"""Finished stages, kept by their keys, so that several work folders need to run each only once."""

import os
import shutil
from pathlib import Path

from pydantic import BaseModel, ValidationError

from csasr.files import replacing
from csasr.recipe.plan import STAGES
from csasr.recipe.stamps import Stamp, expect_files
from csasr.recipe.work_dir import WorkDir

Versions = dict[Path, tuple[int, int]]  # The inode and time of all that is in data/ and exp/.

# People may edit these in place. Stages never do: they write a new file and rename it.
_TEXT = {".html", ".json", ".jsonl", ".md", ".tsv", ".txt", ".yaml"}


class _Entry(BaseModel):
    stamp: Stamp
    paths: list[Path]  # The folders that the stage wrote whole, and its other files.


class StageStore:
    """Work folders that share one must lie at the same depth, for the paths in their tables."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def keep(self, number: int, stamp: Stamp, work: WorkDir, before: Versions) -> None:
        """Keep what a stage has written, given the `file_versions` from before it ran."""
        new = {path for path, own in file_versions(work).items() if before.get(path) != own}
        paths = sorted(path for path in new if new.isdisjoint(path.parents))
        with replacing(self._folder(number, stamp.key)) as folder:
            folder.mkdir()
            for path in paths:
                _share(work.root / path, folder / path)
            entry = _Entry(stamp=stamp, paths=paths)
            (folder / "stage.json").write_text(entry.model_dump_json(), encoding="utf-8")

    def restore(self, number: int, key: str, work: WorkDir) -> Stamp | None:
        """Put a stage's files in place and return its stamp, if it has been kept."""
        folder = self._folder(number, key)
        try:
            entry = _Entry.model_validate_json((folder / "stage.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        expect_files(number, work, entry.stamp.files)
        for path in entry.paths:
            with replacing(work.root / path) as new:
                _share(folder / path, new)
        return entry.stamp

    def _folder(self, number: int, key: str) -> Path:
        return self._root / f"{number}-{STAGES[number].name}-{key}"


def file_versions(work: WorkDir) -> Versions:
    members = {*work.root.glob("data/[!.]*"), *work.root.glob("exp/[!.]*")}
    members -= {work.checkpoints, work.tensorboard}
    paths = [path for member in members for path in (member, *member.rglob("*"))]
    # A folder's time changes with any of its members, but a new folder has a new inode.
    return {
        path.relative_to(work.root): (stat.st_ino, 0 if path.is_dir() else stat.st_mtime_ns)
        for path, stat in zip(paths, map(Path.stat, paths), strict=True)
    }


def _share(source: Path, target: Path) -> None:
    """Copy a file or folder with its times. Audio, weights and graphs are hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        target.mkdir()
        for member in source.iterdir():
            _share(member, target / member.name)
    elif source.suffix in _TEXT:
        shutil.copy2(source, target)
    else:
        os.link(source, target)
