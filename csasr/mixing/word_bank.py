"""Where in a corpus's recordings each word is said."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from csasr.data.entries import Entry
from csasr.data.report import describe
from csasr.data.sources import read_source
from csasr.errors import CsasrError
from csasr.mixing.equivalence import Words
from csasr.scoring.utterances import Utterance, read_utterances

logger = logging.getLogger(__name__)

_TRIED = 24  # Of a word's occurrences, for the one that goes on longest.
_REACH = 0.04  # Seconds of a pause that go with the word beside it.


@dataclass(frozen=True, eq=False)
class Recorded:
    """An utterance's normalised words, and their seconds from its start."""

    entry: Entry
    words: Words
    times: Sequence[tuple[float, float]]


class Piece(NamedTuple):
    """A recording's words from `start` to before `end`."""

    source: Recorded
    start: int
    end: int

    @property
    def seconds(self) -> tuple[float, float]:
        """Where to cut: a little into the pause on each side, but never past its middle."""
        times = self.source.times
        start, end = times[self.start][0], times[self.end - 1][1]
        before = times[self.start - 1][1] if self.start else -start
        after = times[self.end][0] if self.end < len(times) else end + 2 * _REACH
        return max(start - _REACH, (before + start) / 2), min(end + _REACH, (end + after) / 2)


class WordBank:
    """An index of the utterances that have word times: in `word_times`, or else in their table."""

    def __init__(self, entries: Iterable[Entry], word_times: Path | None = None) -> None:
        aligned = read_utterances(word_times) if word_times else {}
        self._places: dict[str, list[tuple[Recorded, int]]] = defaultdict(list)
        self._own: dict[tuple[str, str | None], list[tuple[Recorded, int]]] = defaultdict(list)
        untimed = []
        for entry in entries:
            said = aligned.get(entry.id) or _from_table(entry)
            if not said.times or not all(0 <= start <= end for start, end in said.times):
                untimed.append(entry.id)
                continue
            recorded = Recorded(entry, tuple(said.words), said.times)
            for at, word in enumerate(recorded.words):
                self._places[word].append((recorded, at))
                self._own[word, entry.speaker].append((recorded, at))
        if not self._places:
            raise CsasrError(
                "There is no recording with word times to splice from. Give them as `words` in the "
                "corpus's table, or name a file that `csasr align` printed for the corpus."
            )
        if untimed:
            logger.warning("%d recordings lack word times, such as %s.", len(untimed), untimed[0])

    def __contains__(self, word: str) -> bool:
        return word in self._places

    def cover(self, words: Words, rng: Random) -> list[Piece]:
        """Return long pieces that say the words, in the first one's voice wherever it has them."""
        pieces: list[Piece] = []
        while words:
            own = self._own.get((words[0], pieces[0].source.entry.speaker)) if pieces else None
            places = rng.choices(own or self._places[words[0]], k=_TRIED)
            pieces.append(max((_longest(*at, words) for at in places), key=_length))
            words = words[_length(pieces[-1]) :]
        return pieces


def read_recordings(source: Path) -> list[Entry]:
    """Return the utterances of a set, and warn of those that it describes too badly to use."""
    listing = read_source(source)
    for line in describe("Dropped", listing.problems):
        logger.warning(line)
    if not all(isinstance(entry.audio, Path) for entry in listing.entries):
        raise CsasrError(f"{source}: mixing needs audio files. Make them with `csasr prepare`.")
    return list(listing.entries)


def _from_table(entry: Entry) -> Utterance:
    words = entry.words or []
    times = [(word.get("start"), word.get("end")) for word in words]
    timed = [(start, end) for start, end in times if start is not None and end is not None]
    pieces = [word["word"] for word in words] if len(timed) == len(words) else []
    return Utterance.from_pieces(entry.id, " ".join(pieces), pieces, None, timed[: len(pieces)])


def _longest(source: Recorded, start: int, words: Words) -> Piece:
    end = start
    for said, wanted in zip(source.words[start:], words, strict=False):
        if said != wanted:
            break
        end += 1
    return Piece(source, start, end)


def _length(piece: Piece) -> int:
    return piece.end - piece.start
