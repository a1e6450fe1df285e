"""The token table: what each column of the network's output stands for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

BLANK = 0
WORD_START = "▁"


@dataclass(frozen=True)
class TokenTable:
    """Tokens by id. Blank is 0.

    Attributes:
        symbols: Unique names, as in `tokens.txt`. A piece that two inventories share carries the
            second one's name: `▁ma` and `▁ma@hi-latn`.
        langs: Each piece's ISO 639 language, and "" for blank, `[UNK]` and the language tags.
    """

    symbols: tuple[str, ...]
    langs: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {symbol: token for token, symbol in enumerate(self.symbols)}

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """The languages, in the order of their first pieces."""
        return tuple(dict.fromkeys(lang for lang in self.langs if lang))

    @cached_property
    def silent(self) -> tuple[int, ...]:
        """Blank and the tokens that are folded into it before any search."""
        return tuple(token for token, lang in enumerate(self.langs) if not lang)

    @cached_property
    def pieces(self) -> tuple[str, ...]:
        """Each symbol without its inventory's name."""
        return tuple(symbol.partition("@")[0] for symbol in self.symbols)

    @cached_property
    def digest(self) -> str:
        """The hash that ties graphs and lattices to this table."""
        return hashlib.sha256("\n".join(self.symbols).encode()).hexdigest()[:16]

    def starts_word(self, token: int) -> bool:
        return self.symbols[token].startswith(WORD_START)

    def spell(self, tokens: Sequence[int]) -> str:
        """Return the word that these pieces spell."""
        return "".join(self.pieces[token] for token in tokens).replace(WORD_START, "")
