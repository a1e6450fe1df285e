"""The search of one live utterance: what it has heard, what is stable, and where it should end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csasr.audio.reading import SAMPLE_RATE
from csasr.hotwords.bias import Bias
from csasr.recognizer.live.config import StreamConfig
from csasr.recognizer.live.tape import Tape
from csasr.recognizer.noise_check import is_speech, is_steady
from csasr.recognizer.passages import HeardPassage, Passage
from csasr.recognizer.second_pass import SecondPass
from csasr.results import Transcript, Word
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder
from csasr.search.live import LiveSearch

# Until the detector has been this sure of speech, words are not shown.
_WORTH_SHOWING = 0.9
# Past `max_length`, the gap that ends an utterance shrinks from this to nothing, so quickly.
_GAP, _SHRINKING, _OVERTIME = 0.3, 3.0, 5.0
# Fluent speech has new tokens at least this often, in seconds.
_FLOWING = 0.2


class Utterance:
    """It goes from frames to words as the graph spells them.

    Attributes:
        start: Its first sample's place in the call.
        words: Those of the last partial result, of which the first `stable` will not change.
            Before a second pass, which may change any, none is.
        lists: For a second pass that listens, the hotwords that it was searched with, latest first.
    """

    def __init__(
        self,
        decoder: Decoder,
        tape: Tape,
        start: int,
        hotwords: Bias | None,
        has_previews: bool,
        second_pass: SecondPass | None,
    ) -> None:
        self.start, self.search = start, LiveSearch(decoder, hotwords)
        self.words: tuple[Word, ...] = ()
        self.stable = 0
        self.lists: list[Bias] = []
        self._decoder, self._tape, self._may_settle = decoder, tape, second_pass is None
        self._is_heard_again = second_pass is not None and second_pass.listens
        self._has_previews, self._is_believed = has_previews, False
        self._log_probs: list[LogProbs] = []
        self._previewed: tuple[Word, ...] = ()
        self._seen: tuple[list[int], int] | None = [], 0

    @property
    def end(self) -> int:
        """The place after the last frame that was searched."""
        return self.start + round(self.search.seconds * SAMPLE_RATE)

    @property
    def flowing_until(self) -> int | None:
        """The place of the last token, if words that are believed are coming at this moment."""
        stalled = self.search.stalled_seconds
        if self._is_believed and not self._has_previews and stalled < _FLOWING:
            return self.end - round(stalled * SAMPLE_RATE)
        return None

    def advance(self, log_probs: LogProbs, hotwords: Bias | None) -> None:
        self.search.set_hotwords(hotwords)
        self.search.advance(log_probs)
        if self._is_heard_again and hotwords and hotwords not in self.lists:
            self.lists.insert(0, hotwords)
        if self._has_previews or self._is_heard_again:
            self._log_probs.append(log_probs)

    def preview(self, log_probs: LogProbs, hotwords: Bias | None) -> None:
        """Guess at the words to come from frames that may yet change."""
        frames = np.concatenate([*self._log_probs, log_probs])
        [lattice] = self._decoder.decode([frames], hotwords=hotwords)
        self._previewed = lattice.best_path().shifted(self.start / SAMPLE_RATE).words
        self._seen = None

    def is_over(self, config: StreamConfig) -> bool:
        """Tell whether to end it although the detector has found no pause, as in loud babble."""
        search = self.search
        overtime = search.seconds - config.max_length
        if overtime < 0:
            return bool(search.symbols) and search.stalled_seconds >= 2 * config.pause + _GAP
        gap = max(0, _GAP * (1 - overtime / _SHRINKING))
        return overtime >= _OVERTIME or (search.between_words and search.quiet_seconds > gap)

    def update(self) -> bool:
        """Bring `words` and `stable` up to date, and tell whether their text or count changed."""
        seen = [symbol[0] for symbol in self.search.symbols], self.search.settled
        if seen == self._seen or not (self._is_believed or self._is_worth_showing()):
            return False
        self._seen, before = seen, (_spelled(self.words), self.stable)
        searched, settled = self.search.words(self.start / SAMPLE_RATE)
        words = self.keeping_stable(searched).words
        if self._may_settle and settled > self.stable and self.is_speech(searched):
            self.stable = min(settled, len(words))
        previewed = self._previewed
        if previewed and previewed[-1].end * SAMPLE_RATE > self.end:
            words = _joined(words[: self.stable], previewed)
        self.words = words
        return (_spelled(words), self.stable) != before

    def finish(self) -> Passage:
        start, lattice = self.start / SAMPLE_RATE, self.search.finish()
        words = lattice.best_path().shifted(start)
        if not (self._is_heard_again and self._log_probs):
            return Passage(0, start, lattice, words)
        # At a hang-up, the detector has not heard the last few samples.
        segment = self._tape.segment(self.start, self.end)
        segment = replace(segment, samples=self._tape.samples(segment.start, self.end))
        return HeardPassage(0, start, lattice, words, np.concatenate(self._log_probs), segment)

    def is_speech(self, transcript: Transcript) -> bool:
        """Tell whether to believe these words. Once some are believed, all are."""
        if not self._is_believed:
            segment = self._tape.segment(self.start, self.end)
            is_varied = len(segment.activity) > 0 and not is_steady(segment)
            self._is_believed = is_varied and is_speech(segment, transcript)
        return self._is_believed

    def keeping_stable(self, transcript: Transcript) -> Transcript:
        """Return it with the words that were declared stable, which it nearly always has."""
        return Transcript(_joined(self.words[: self.stable], transcript.words))

    def _is_worth_showing(self) -> bool:
        return self._tape.peak_probability(self.start) >= _WORTH_SHOWING


def _spelled(words: Sequence[Word]) -> list[tuple[str, str]]:
    return [(word.word, word.lang) for word in words]


def _joined(first: tuple[Word, ...], words: tuple[Word, ...]) -> tuple[Word, ...]:
    """Return `words` if they begin with `first`, or else `first` and those that come after it."""
    if _spelled(words[: len(first)]) == _spelled(first):
        return words
    return (*first, *(word for word in words if word.start + word.end > 2 * first[-1].end))
