"""A scoring function named as `file.py:function`."""

import sys
import traceback
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.rescoring.function import Candidate, FunctionRescorer, is_series
from csasr.rescoring.score_cache import digest


def file_rescorer(spec: str, n: int = 100, cached: bool = True) -> FunctionRescorer:
    """Return a rescorer for `file.py:function`. The file runs only once a score is lacking."""
    file, _, name = spec.rpartition(":")
    if not (file and name.isidentifier()):
        raise CsasrError(f"'{spec}' names no function. Write it as file.py:function.")
    path = Path(file)
    source = read_text(path)
    version = digest(str(path.resolve()), source, name)

    @cache
    def load() -> Any:
        module = sys.modules[f"rescorer_{version}"] = ModuleType(f"rescorer_{version}")
        module.__file__ = str(path.resolve())
        sys.path.insert(0, str(path.resolve().parent))  # As for a script.
        # An import could run a stale .pyc, and not the source that was hashed.
        exec(compile(source, file, "exec"), vars(module))
        if not callable(function := getattr(module, name, None)):
            raise CsasrError(f"{path} has no function '{name}'.")
        return function

    def call(batch: list[Candidate]) -> Any:
        try:
            with redirect_stdout(sys.stderr):
                result = load()(batch)
                return list(result) if is_series(result) else result
        except CsasrError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f":{frame.lineno}" for frame in frames if frame.filename == file]
            where = f"{path}{lines[-1] if lines else ''}"
            raise CsasrError(f"{where}: {type(error).__name__}: {error}") from error

    return FunctionRescorer(call, name, n, version if cached else None)
