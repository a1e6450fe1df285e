"""The record that each stage keeps of its last finished run."""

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
        outputs_before_retry: Set while the stage runs again. If that fails, the record still holds
            as long as the outputs have these times.
    """

    key: str = ""
    run: str = ""
    files: dict[str, str] = {}
    outputs_before_retry: list[int] | None = None


def read_stamp(number: int, work: WorkDir) -> Stamp:
    """Return the stage's record, without its key and run unless its outputs are that run's."""
    try:
        stamp = Stamp.model_validate_json((work.stamps / f"{number}.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return Stamp()
    times = output_times(number, work)
    intact = all(times) and stamp.outputs_before_retry in (None, times)
    return stamp if intact else Stamp(files=stamp.files)


def write_stamp(number: int, work: WorkDir, stamp: Stamp) -> None:
    with replacing(work.stamps / f"{number}.json") as new:
        new.write_text(stamp.model_dump_json(), encoding="utf-8")


def output_times(number: int, work: WorkDir) -> list[int]:
    outputs = STAGES[number].outputs(work)
    return [path.stat().st_mtime_ns if path.exists() else 0 for path in outputs]


def list_files(number: int, work: WorkDir) -> dict[str, str]:
    """Return what `Stamp.files` would now be."""
    replaces = STAGES[number].replaces
    paths = replaces(work).rglob("[!.]*") if replaces else ()
    return {
        str(path.relative_to(work.root)): fingerprint(path) if path == work.spelling_file else ""
        for path in paths
        if path.is_file()
    }


def check_nothing_is_lost(number: int, work: WorkDir, stamp: Stamp) -> None:
    """Refuse to replace a folder in which the user has put or edited a file."""
    later = {path for stage in STAGES[number + 1 :] for path in stage.outputs(work)}
    for name, digest in list_files(number, work).items():
        path = Path(work.root, name)
        if name not in stamp.files and path not in later:
            raise CsasrError(f"Stage {number} would delete {path}. Move it out of its folder.")
        if stamp.files.get(name, digest) != digest:
            raise CsasrError(
                f"Stage {number} would undo the edits to {path}. "
                "Move it out of its folder, and name it in text.spelling."
            )
