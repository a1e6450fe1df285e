"""A network's saved outputs: `.npy`, `.npz` and `.safetensors` files, or a folder of them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from csasr.errors import CsasrError

SUFFIXES = ".npy", ".npz", ".safetensors"
_PICKLES = ".pt", ".pth", ".pkl", ".pickle"

Loader = Callable[[], NDArray[Any]]


def holds_scores(source: Path) -> bool:
    """Tell whether a path is meant as saved outputs rather than as a corpus."""
    return source.suffix.lower() in (*SUFFIXES, *_PICKLES) or (
        source.is_dir() and bool(_files(source))
    )


def saved_scores(source: Path) -> Iterator[tuple[str, Loader]]:
    """Yield each utterance's id, and a function that reads its (frames, columns) array.

    The id is the array's key, or the file's name for `.npy` and for a folder's files of one array.
    The function raises for a broken item, so that the caller can go on with the others.
    """
    if not holds_scores(source) or not source.exists() or source.suffix.lower() in _PICKLES:
        cause = "no such file or folder" if not source.exists() else "holds no saved outputs"
        raise CsasrError(
            f"{source}: {cause}. Save the model's output with numpy.save, numpy.savez or "
            "safetensors. Pickles, such as torch.save writes, are not read."
        )
    seen = set()
    for path in _files(source) if source.is_dir() else [source]:
        for name, load in _arrays(path, by_file_name=source.is_dir()):
            id = "_".join(name.split())
            problem = f"{path} repeats an earlier id. Give each utterance its own name."
            yield id, partial(_refuse, problem) if id in seen else partial(_matrix, path, load)
            seen.add(id)


def _files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in files if path.suffix.lower() in SUFFIXES)


def _arrays(path: Path, by_file_name: bool) -> Iterator[tuple[str, Loader]]:
    if path.suffix.lower() == ".npy":
        yield path.stem, partial(np.load, path, allow_pickle=False)
        return
    is_zip = path.suffix.lower() == ".npz"
    try:
        stored: Any = np.lib.npyio.NpzFile(cast(Any, path)) if is_zip else safe_open(path, "numpy")
    except Exception as error:  # zipfile, NumPy and safetensors share no narrower base.
        yield path.stem, partial(_refuse, f"{path} cannot be read: {error}. Save it again.")
        return
    with stored:
        keys, read = list(stored.keys()), stored.__getitem__ if is_zip else stored.get_tensor
        if not keys:
            yield path.stem, partial(_refuse, f"{path} holds no arrays.")
        for key in keys:
            yield path.stem if by_file_name and len(keys) == 1 else key, partial(read, key)


def _matrix(path: Path, load: Loader) -> NDArray[Any]:
    try:
        array = np.asarray(load())
    except Exception as error:
        remedy = "Save it as a plain float32 array: pickles and bfloat16 are not read."
        raise CsasrError(f"{path} cannot be read. {remedy}") from error
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if array.ndim != 2 or array.dtype.kind != "f":
        raise CsasrError(
            f"{path} holds {array.dtype} of shape {array.shape}. Save each utterance apart, "
            "without padding, as floats of shape (frames, tokens)."
        )
    return array


def _refuse(message: str) -> NDArray[Any]:
    raise CsasrError(message)
