"""Compiling a list of hotwords for a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from csasr.errors import CsasrError
from csasr.hotwords.hearing import Ear, make_ear
from csasr.hotwords.phrases import Phrase, Speller, read_aloud
from csasr.hotwords.trie import SoundTrie, build_trie
from csasr.text.hotwords import Hotword, checked, parse_hotword, read_hotwords
from csasr.text.tokens import TokenTable

MAX_HOTWORDS = 50_000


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


def compile_hotwords(hotwords: Iterable[str | Hotword] | Path, speller: Speller) -> Bias:
    """Return the bias for a file's hotwords, or for these. A string is read as a line of a file."""
    if isinstance(hotwords, Path):
        return Bias.of(read_aloud(read_hotwords(hotwords), speller), speller.tokens)
    listed = [parse_hotword(h) if isinstance(h, str) else checked(h) for h in hotwords]
    return Bias.of(read_aloud(listed, speller), speller.tokens)
