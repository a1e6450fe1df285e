"""The small trained models that ship in `models/`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.files import replacing

Array = NDArray[Any]

FORMAT_VERSION = 1
MODELS = Path(__file__).with_name("models")


def load_model(name: str) -> dict[str, Array]:
    """Return the arrays of a model that ships with the package."""
    with np.load(MODELS / f"{name}.npz") as stored:
        if stored["format_version"] != FORMAT_VERSION:
            raise CsasrError(f"{MODELS / name}.npz is of another version. Reinstall csasr.")
        return dict(stored)


def save_model(name: str, arrays: Mapping[str, Any]) -> None:
    """Replace a model that ships with the package."""
    with replacing(MODELS / f"{name}.npz") as path:
        np.savez_compressed(path, format_version=FORMAT_VERSION, **arrays)
