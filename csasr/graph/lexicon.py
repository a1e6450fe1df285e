"""How each word is spelled in tokens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import read_lines, replacing
from csasr.text.tokens import TokenTable

Spelling = tuple[int, ...]


class Lexicon(Mapping[str, tuple[Spelling, ...]]):
    """Maps a word to its distinct spellings. A homograph has one in each of its languages."""

    def __init__(self, spellings: Mapping[str, Iterable[Sequence[int]]]) -> None:
        self._spellings = {
            word: tuple(dict.fromkeys(map(tuple, options))) for word, options in spellings.items()
        }

    def __getitem__(self, word: str) -> tuple[Spelling, ...]:
        return self._spellings[word]

    def __iter__(self) -> Iterator[str]:
        return iter(self._spellings)

    def __len__(self) -> int:
        return len(self._spellings)

    @classmethod
    def read(cls, path: Path, tokens: TokenTable) -> "Lexicon":
        """Read a `lexicon.txt`: on each line a word, then the pieces of one spelling."""
        pieces = {symbol: token for symbol, token in tokens.ids.items() if tokens.langs[token]}
        spellings: dict[str, list[list[int]]] = {}
        for number, line in enumerate(read_lines(path), start=1):
            if not line.strip():
                continue
            word, *symbols = line.split()
            if not symbols:
                raise CsasrError(f"{path}:{number}: '{word}' has no spelling. Add its pieces.")
            try:
                spellings.setdefault(word, []).append([pieces[symbol] for symbol in symbols])
            except KeyError as error:
                raise CsasrError(
                    f"{path}:{number}: {error} is not one of this model's pieces. "
                    f"Spell '{word}' with pieces from its tokens.txt, with spaces between them."
                ) from None
        if not spellings:
            raise CsasrError(f"{path}: holds no words. Each line needs a word and its pieces.")
        return cls(spellings)

    def write(self, path: Path, tokens: TokenTable) -> None:
        with replacing(path) as partial:
            partial.write_text(self.to_text(tokens), encoding="utf-8")

    def to_text(self, tokens: TokenTable) -> str:
        """Return the contents of a `lexicon.txt`."""
        return "".join(
            f"{word} {' '.join([tokens.symbols[token] for token in spelling])}\n"
            for word, options in self._spellings.items()
            for spelling in options
        )
