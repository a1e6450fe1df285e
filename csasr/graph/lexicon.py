"""How each word is spelled in tokens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import read_lines, replacing
from csasr.text.tokens import TokenTable

Spelling = tuple[int, ...]


class Lexicon(Mapping[str, tuple[Spelling, ...]]):
    """Maps a word to its distinct spellings. A homograph has one in each of its languages.

    Attributes:
        coded: The same, with each spelling as a string whose code points are its tokens. Strings
            sort, join and translate many times faster than tuples of numbers.
    """

    def __init__(self, spellings: Mapping[str, Iterable[Sequence[int]]]) -> None:
        self.coded = {
            word: tuple(dict.fromkeys("".join(map(chr, option)) for option in options))
            for word, options in spellings.items()
        }

    @classmethod
    def from_coded(cls, coded: dict[str, tuple[str, ...]]) -> "Lexicon":
        lexicon = cls({})
        lexicon.coded = coded
        return lexicon

    def __getitem__(self, word: str) -> tuple[Spelling, ...]:
        return tuple(tuple(map(ord, option)) for option in self.coded[word])

    def __contains__(self, word: object) -> bool:
        return word in self.coded

    def __iter__(self) -> Iterator[str]:
        return iter(self.coded)

    def __len__(self) -> int:
        return len(self.coded)

    def __or__(self, other: "Lexicon") -> "Lexicon":
        """Return the words of both, each with the spellings of both."""
        added = {
            word: tuple(dict.fromkeys(self.coded.get(word, ()) + options))
            for word, options in other.coded.items()
        }
        return Lexicon.from_coded(self.coded | added)

    @classmethod
    def read(cls, path: Path, tokens: TokenTable) -> "Lexicon":
        """Read a `lexicon.txt`: on each line a word, then the pieces of one spelling."""
        codes = {symbol: chr(token) for symbol, token in tokens.ids.items() if tokens.langs[token]}
        coded: dict[str, tuple[str, ...]] = {}
        for number, fields in enumerate(map(str.split, read_lines(path)), start=1):
            if not fields:
                continue
            word = fields.pop(0)
            if not fields:
                raise CsasrError(f"{path}:{number}: '{word}' has no spelling. Add its pieces.")
            try:
                option = "".join([codes[symbol] for symbol in fields])
            except KeyError as error:
                raise CsasrError(
                    f"{path}:{number}: {error} is not one of this model's pieces. "
                    f"Spell '{word}' with pieces from its tokens.txt, with spaces between them."
                ) from None
            if option not in (earlier := coded.get(word, ())):
                coded[word] = (*earlier, option)
        if not coded:
            raise CsasrError(f"{path}: holds no words. Each line needs a word and its pieces.")
        return cls.from_coded(coded)

    def write(self, path: Path, tokens: TokenTable) -> None:
        with replacing(path) as partial:
            partial.write_text(self.to_text(tokens), encoding="utf-8")

    def to_text(self, tokens: TokenTable) -> str:
        """Return the contents of a `lexicon.txt`."""
        pieces = [f" {symbol}" for symbol in tokens.symbols]
        return "".join(
            f"{word}{option.translate(pieces)}\n"
            for word, options in self.coded.items()
            for option in options
        )
