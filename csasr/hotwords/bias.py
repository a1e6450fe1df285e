"""Compiling a list of hotwords for a model."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.hotwords.cache import cached_phrases
from csasr.hotwords.hearing import Ear, make_ear
from csasr.hotwords.phrases import Phrase, read_aloud
from csasr.hotwords.trie import SoundTrie, build_trie
from csasr.text.hotwords import Hotword, checked, hotword_lines, parse_hotword, parse_lines
from csasr.text.speller import Speller
from csasr.text.tokens import TokenTable

MAX_HOTWORDS = 50_000

_REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class Bias:
    """A list that is ready for any graph of one model. Searches and threads can share it.

    Attributes:
        readings: For each ending of the trie, its sounds, with spaces between the words.
    """

    phrases: Sequence[Phrase] = field(repr=False)
    trie: SoundTrie = field(repr=False)
    readings: Sequence[str] = field(repr=False)
    ear: Ear = field(repr=False)
    token_digest: str

    def __len__(self) -> int:
        return len(self.phrases)

    @classmethod
    def of(cls, phrases: Sequence[Phrase], tokens: TokenTable) -> "Bias":
        trie, readings = build_trie(phrases)
        ear = make_ear(tokens, int(trie.nodes["sound"].max()) + 1)
        return cls(phrases, trie, readings, ear, tokens.digest)

    def check_tokens(self, tokens: TokenTable) -> None:
        if tokens.digest != self.token_digest:
            raise CsasrError("These hotwords were compiled for another model. Compile them again.")


Hotwords = Iterable[str | Hotword] | str | Path | Bias
"""Phrases, the path of a file of them, or what `Recognizer.compile_hotwords` returned."""


def as_bias(hotwords: Hotwords | None, speller: Speller) -> Bias | None:
    """Compile hotwords in any of the forms that the public API takes."""
    if hotwords is None or isinstance(hotwords, Bias):
        return hotwords
    if isinstance(hotwords, str) and not Path(hotwords).exists():
        raise CsasrError(f"{hotwords}: no such file of hotwords. Give phrases as a list.")
    return compile_hotwords(Path(hotwords) if isinstance(hotwords, str) else hotwords, speller)


def compile_hotwords(hotwords: Iterable[str | Hotword] | Path, speller: Speller) -> Bias:
    """Return the bias for a file's hotwords, or for these. A string is read as a line of a file.

    The last few lists are remembered, and a file's readings are also kept in the cache folder.
    Of hotwords with the same phrase, the last weight and all pronunciations count.
    """
    if isinstance(hotwords, Path):
        return _compile_file(hotwords, read_text(hotwords), _Model.of(speller))
    if isinstance(hotwords, str | Hotword):
        raise CsasrError(f"Give hotwords as a list, such as [{hotwords!r}], or as a file's Path.")
    listed = tuple(islice(hotwords, MAX_HOTWORDS + 1))
    _check_count(len(listed), "The list")
    return _compile_list(tuple(map(_hashable, listed)), _Model.of(speller))


@dataclass(frozen=True)
class _Model:
    """A speller as a cache's key: two are equal if their tokens and spelling tables are."""

    digest: str
    speller: Speller = field(compare=False)

    @classmethod
    def of(cls, speller: Speller) -> "_Model":
        rows = speller.spelling.rows
        text = " ".join([speller.tokens.digest, *speller.tokens.langs, *rows, *rows.values()])
        return cls(hashlib.sha256(text.encode()).hexdigest(), speller)


@lru_cache(maxsize=_REMEMBERED)
def _compile_file(path: Path, text: str, model: _Model) -> Bias:
    def read() -> list[Phrase]:
        lines = hotword_lines(text)
        _check_count(len(lines), str(path))
        return read_aloud(_distinct(parse_lines(lines, str(path))), model.speller)

    return Bias.of(cached_phrases(model.digest + text, read), model.speller.tokens)


@lru_cache(maxsize=_REMEMBERED)
def _compile_list(listed: tuple[str | Hotword, ...], model: _Model) -> Bias:
    hotwords = []
    for number, entry in enumerate(listed, start=1):
        try:
            if isinstance(entry, Hotword):
                hotwords.append(checked(entry))
            elif entry.strip():
                hotwords.append(parse_hotword(entry))
        except CsasrError as error:
            raise CsasrError(f"Hotword {number}: {error}") from None
    return Bias.of(read_aloud(_distinct(hotwords), model.speller), model.speller.tokens)


def _hashable(entry: object) -> str | Hotword:
    if isinstance(entry, Hotword):
        said = entry.pronunciations
        return entry._replace(pronunciations=(said,) if isinstance(said, str) else tuple(said))
    if not isinstance(entry, str):
        raise CsasrError(f"{entry!r} is not a hotword. Give a string, or Hotword(phrase, weight).")
    return entry


def _check_count(count: int, name: str) -> None:
    if count > MAX_HOTWORDS:
        raise CsasrError(
            f"{name} has more than {MAX_HOTWORDS:,} hotwords. Give fewer, or put them in a class "
            "of the graph with `csasr graph`."
        )


def _distinct(hotwords: Iterable[Hotword]) -> list[Hotword]:
    found: dict[str, Hotword] = {}
    for hotword in hotwords:
        if earlier := found.get(hotword.phrase):
            said = dict.fromkeys([*earlier.pronunciations, *hotword.pronunciations])
            hotword = hotword._replace(pronunciations=tuple(said))
        found[hotword.phrase] = hotword
    return list(found.values())
