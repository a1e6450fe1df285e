"""The posteriors of a model's language heads on a set, in a NumPy archive: a byte for each."""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.runtime.model_folder import ModelFolder

HEADS_FILE = "language-heads.npz"
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Posteriors:
    """How likely each language is over one utterance: `values` is (frames, sources, languages)."""

    values: NDArray[np.float64]
    sources: Sequence[str]
    languages: Sequence[str]
    frame_shift: float


def write_heads(
    folder: Path, model: ModelFolder, log_probs: Iterable[tuple[str, NDArray[np.float32]]]
) -> None:
    """Store each id's (frames, heads, 1 + languages) log-posteriors, if the model has heads."""
    if not (blocks := sorted(set(model.info.config.lid_blocks))):
        return
    values = {id: np.rint(255 * np.exp(own[..., 1:])).astype(np.uint8) for id, own in log_probs}
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(
        folder / HEADS_FILE,
        format_version=_FORMAT_VERSION,
        blocks=blocks,
        languages=model.tokens.languages,
        frame_shift=model.info.frame_shift,
        ids=list(values),
        ends=np.cumsum([len(own) for own in values.values()]),
        values=np.concatenate(list(values.values())),
    )


def read_heads(path: Path, ids: Iterable[str]) -> dict[str, Posteriors]:
    """Return the posteriors of these utterances."""
    try:
        with np.load(path, allow_pickle=False) as file:
            if file["format_version"] != _FORMAT_VERSION:
                raise ValueError("another format version")
            parts = np.split(file["values"], file["ends"][:-1])
            values = dict(zip(file["ids"].tolist(), parts, strict=True))
            sources = [f"the head after block {block}" for block in file["blocks"]]
            common = sources, file["languages"].tolist(), float(file["frame_shift"])
        return {id: Posteriors(values[id] / 255, *common) for id in ids}
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise CsasrError(
            f"{path} is damaged. Delete exp/decode, and run the recipe again."
        ) from error
