"""Settings of phrase mixing, and of the corpus that the recipe makes with it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from csasr.settings import Settings


def _check_set_name(name: str) -> str:
    if name == "train" or not re.fullmatch(r"[\w-]+", name):
        raise ValueError("a held-out set's name is letters, digits, '-' and '_', and not train")
    return name


SetName = Annotated[str, AfterValidator(_check_set_name)]


class MixerConfig(Settings):
    # A .tsv or .csv table of translations, or any other file with a sentence to a line.
    text: Path
    # A table of phrases and their translations.
    phrases: Path | None = None
    # The columns to use, by default all. The first is the matrix language, which frames a sentence.
    languages: tuple[str, ...] = ()
    # For each embedded language, the pairs of classes in `phrases` that it says in the other order.
    reversed_classes: dict[str, list[tuple[str, str]]] = Field(default_factory=dict)
    # One phrase of a sentence always switches. This is the chance at each other place that can.
    switch_prob: float = Field(0.5, ge=0, le=1)
    seed: int = Field(0, ge=0)


class MixingConfig(MixerConfig):
    # Lines of LM text and training utterances to make, and the share of each that is mixed.
    # The others are the same sentences unmixed, in each language by turns.
    lm_sentences: int = Field(10_000, ge=0, le=10_000_000)
    lm_mixed_share: float = Field(0.8, ge=0, le=1)
    utterances: int = Field(3000, ge=0, le=2_000_000)
    mixed_share: float = Field(1.0, ge=0, le=1)
    # More utterances, of one language's words in no order, lest patterns be learnt by heart.
    word_lists: int = Field(0, ge=0, le=2_000_000)
    # Of the mixed utterances. `spliced` cuts them from the others, and from `corpus.source`.
    speech: Literal["synthesised", "spliced"] = "synthesised"
    # What `csasr align` printed for `corpus.source`, if its table has no word times.
    word_times: Path | None = None
    # Sets to synthesise from text, in unseen voices, with noise and G.711.
    held_out: dict[SetName, Path] = Field(default_factory=dict)
    held_out_copies: int = Field(4, ge=1, le=1000)
    snr_db: tuple[float, float] = (5.0, 25.0)
