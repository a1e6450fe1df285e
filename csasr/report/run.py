"""What stage 8 leaves for a report, so that one can be made without torch or Lhotse."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.scoring.utterances import Utterance

INDEX_NAME = "run.json"
_INDEX_FILE = Path("exp", "results", INDEX_NAME)


class Clip(BaseModel):
    """An utterance of a held-out set."""

    reference: Utterance
    audio: str
    seconds: float
    snr_db: float | None
    codec: str | None


class Method(BaseModel):
    """A decoding method's files for a set, and its error rates in percent.

    Attributes:
        lattices: Its own, or for a second pass those that it started from.
        heads: The posteriors of its model's language heads.
    """

    hypotheses: str
    lattices: str | None
    heads: str | None
    rates: dict[str, float | None]


class HeldOutSet(BaseModel):
    clips: dict[str, Clip]
    snr_is_estimated: bool
    methods: dict[str, Method]


class Index(BaseModel):
    """`run.json`. Its paths start from the work folder.

    Attributes:
        epochs: The mean of each loss term in each epoch.
        settings: The recipe's config.
    """

    format_version: Literal[1] = 1
    sets: dict[str, HeldOutSet]
    epochs: list[dict[str, float | None]]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Run:
    root: Path
    index: Index

    @classmethod
    def load(cls, root: Path) -> "Run":
        path = root / _INDEX_FILE
        if not path.is_file():
            raise CsasrError(
                f"{root} has no {_INDEX_FILE}. Name the --work-dir of a `csasr run` that has "
                "finished stage 8."
            )
        try:
            return cls(root, Index.model_validate_json(read_text(path)))
        except ValidationError as error:
            raise CsasrError(
                f"{path} is damaged or from another version. "
                "Delete exp/report.html, and run the recipe again."
            ) from error

    def choose_method(self, name: str | None) -> str:
        """Return the method of this name, or else `1best`, or else the first."""
        sets = self.index.sets.values()
        known = list(dict.fromkeys(method for own in sets for method in own.methods))
        chosen = name or next(iter(known if known and "1best" not in known else ["1best"]))
        if chosen not in known:
            listed = ", ".join(known) or "none"
            raise CsasrError(f"{self.root} has no method '{chosen}'. Its methods are: {listed}.")
        return chosen
