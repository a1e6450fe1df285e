"""A word with its language."""

from typing import NamedTuple


class TaggedWord(NamedTuple):
    """A normalised word and its ISO 639 language, which is `hi` for Hindi in either script."""

    word: str
    lang: str
