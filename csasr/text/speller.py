"""What graphs and hotwords need of a model to spell words in its tokens."""

from typing import Protocol

from csasr.text.spelling import SpellingTable
from csasr.text.tagged_word import TaggedWord
from csasr.text.tokens import TokenTable


class WordSpeller(Protocol):
    def spell(self, word: TaggedWord) -> tuple[int, ...] | None: ...


class Speller(Protocol):
    """A `ModelFolder` or an `OutsideModel`."""

    @property
    def tokens(self) -> TokenTable: ...

    @property
    def tokenizer(self) -> WordSpeller: ...

    @property
    def spelling(self) -> SpellingTable: ...
