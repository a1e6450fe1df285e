"""Settings of the spelling table and the tokenizer."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from csasr.settings import Settings


class Inventory(Settings):
    """One SentencePiece model: the words of one language in one script."""

    lang: str = Field(pattern="^[a-z]{2,3}$")  # ISO 639
    script: str = Field(pattern="^[A-Z][a-z]{3}$")  # ISO 15924
    pieces: int = Field(200, ge=1, le=100_000)  # At most; but every letter is always a piece.
    # For English: respell its words in Devanagari, and take the Devanagari inventory's pieces.
    by_sound: bool = False

    @property
    def name(self) -> str:
        return f"{self.lang}-{self.script.lower()}"


class TextConfig(Settings):
    # The script that the corpus's Hindi is brought to. `as-written` keeps both.
    script: Literal["majority", "devanagari", "latin", "as-written"] = "majority"
    # Your own rows for the spelling table. They win over the learned ones.
    spelling: Path | None = None
    # A model folder whose tokenizer is used as it is, in place of one from `inventories`.
    tokenizer: Path | None = None
    inventories: tuple[Inventory, ...] = Field(
        (
            Inventory(lang="hi", script="Deva"),
            Inventory(lang="en", script="Latn"),
            Inventory(lang="hi", script="Latn"),
        ),
        min_length=1,
    )
    # One vocabulary for all languages, as large as theirs together. A piece then tells only its
    # script, and carries the language of that script's first inventory.
    joint: bool = False

    @field_validator("inventories")
    @classmethod
    def _check_together(cls, inventories: tuple[Inventory, ...]) -> tuple[Inventory, ...]:
        if len({inventory.name for inventory in inventories}) < len(inventories):
            raise ValueError("two inventories have the same language and script")
        by_sound = {inventory.name for inventory in inventories if inventory.by_sound}
        has_devanagari = any(inventory.script == "Deva" for inventory in inventories)
        if by_sound and (by_sound != {"en-latn"} or not has_devanagari):
            raise ValueError("by_sound is for English in Latn, beside an inventory in Deva")
        return inventories

    @model_validator(mode="after")
    def _check_joint(self) -> "TextConfig":
        if self.joint and any(inventory.by_sound for inventory in self.inventories):
            raise ValueError("a joint vocabulary has no inventory to spell by_sound. Unset one")
        return self
