"""NumPy archives that may be damaged, or a stranger's."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray


def read_arrays(source: Path | BinaryIO, *names: str) -> list[NDArray[Any]]:
    """Return these arrays of an `.npz` file. Any damage, and any pickle, is a `ValueError`."""
    with source.open("rb") if isinstance(source, Path) else source as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                return [np.asarray(archive[name]) for name in names]
        except Exception as error:  # zipfile, its codecs and NumPy share no narrower base.
            raise ValueError(str(error)) from error
