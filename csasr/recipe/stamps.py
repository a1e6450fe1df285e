"""The record that each stage keeps of its last finished run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.plan import STAGES
from csasr.recipe.work_dir import WorkDir


class Stamp(BaseModel):
    """A stage's record.

    Attributes:
        key: The hash of its settings and inputs. Empty if it has not finished.
        run: Differs for each run, so that the stages that follow it can tell.
        files: What it left in the folder that it replaces, with a hash if that invites editing.
        arriving: The same for a new folder, from just before it takes the old one's place.
        outputs_before_retry: Set while the stage runs again. If that fails, the record still holds
            as long as the outputs have these times.
    """

    key: str = ""
    run: str = ""
    files: dict[str, str] = {}
    arriving: dict[str, str] = {}
    outputs_before_retry: list[int] | None = None


def read_stamp(number: int, work: WorkDir) -> Stamp:
    """Return the stage's record, without its key and run unless its outputs are that run's."""
    stamp, times = _saved_stamp(number, work), output_times(number, work)
    intact = all(times) and stamp.outputs_before_retry in (None, times)
    return stamp if intact else Stamp(files=stamp.files, arriving=stamp.arriving)


def write_stamp(number: int, work: WorkDir, stamp: Stamp) -> None:
    with replacing(work.stamps / f"{number}.json") as new:
        new.write_text(stamp.model_dump_json(), encoding="utf-8")


def output_times(number: int, work: WorkDir) -> list[int]:
    outputs = STAGES[number].outputs(work)
    return [path.stat().st_mtime_ns if path.exists() else 0 for path in outputs]


def list_files(number: int, work: WorkDir) -> dict[str, str]:
    """Return what `Stamp.files` would now be."""
    replaces = STAGES[number].replaces
    return _listing(replaces(work), replaces(work), work) if replaces else {}


@contextmanager
def stage_folder(work: WorkDir, path: Path) -> Iterator[Path]:
    """Yield an empty folder to replace a stage's, whose files no kill can turn into the user's."""
    [number] = (n for n, own in enumerate(STAGES) if own.replaces and own.replaces(work) == path)
    with replacing(path) as folder:
        folder.mkdir()
        yield folder
        expect_files(number, work, _listing(folder, path, work))


def expect_files(number: int, work: WorkDir, files: dict[str, str]) -> None:
    write_stamp(number, work, _saved_stamp(number, work).model_copy(update={"arriving": files}))


def check_nothing_is_lost(number: int, work: WorkDir, stamp: Stamp) -> dict[str, str]:
    """Refuse to replace a folder in which the user has put or edited a file. Return its files."""
    later = {path for stage in STAGES[number + 1 :] for path in stage.outputs(work)}
    files = list_files(number, work)
    for name, digest in files.items():
        path = Path(work.root, name)
        ours = {own[name] for own in (stamp.files, stamp.arriving) if name in own}
        if not ours and path not in later:
            raise CsasrError(f"Stage {number} would delete {path}. Move it out of its folder.")
        if ours and digest not in ours:
            raise CsasrError(
                f"Stage {number} would undo the edits to {path}. "
                "Move it out of its folder, and name it in text.spelling."
            )
    return files


def _saved_stamp(number: int, work: WorkDir) -> Stamp:
    try:
        return Stamp.model_validate_json((work.stamps / f"{number}.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return Stamp()


def _listing(folder: Path, place: Path, work: WorkDir) -> dict[str, str]:
    """List the files of `folder` under the names that they have once it is at `place`."""
    files = {place / path.relative_to(folder): path for path in folder.rglob("[!.]*")}
    return {
        str(name.relative_to(work.root)): fingerprint(path) if name == work.spelling_file else ""
        for name, path in files.items()
        if path.is_file()
    }
