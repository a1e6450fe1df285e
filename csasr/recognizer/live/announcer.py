"""From a call's utterances to its events, in the script that the caller chose."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp

from csasr.hotwords.bias import Bias
from csasr.lattice.nbest import nbest
from csasr.recognizer.live.events import Alternative, Event, Final, Partial, Switch
from csasr.recognizer.live.utterance import Utterance
from csasr.recognizer.passages import Passage
from csasr.recognizer.second_pass import SecondPass
from csasr.results import Transcript, Word
from csasr.text.output import OutputScript, check_script, write_as


class Announcer:
    """It serves one channel, an utterance at a time.

    Attributes:
        hotwords: The lists that apply to the open utterance. Their phrases stay as they were given.
    """

    def __init__(
        self,
        script: OutputScript,
        digits: bool,
        alternatives: int,
        second_pass: SecondPass,
    ) -> None:
        check_script(script)
        self.hotwords: set[Bias] = set()
        self.second_pass = second_pass
        self._script, self._digits, self._alternatives = script, digits, alternatives
        self._events: list[Event] = []
        self._last_word: Word | None = None
        self._num_announced, self._has_partials = 0, False

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def partial(self, utterance: Utterance, time: float) -> None:
        if utterance.update():
            self._switches(utterance.words[: utterance.stable], time)
            transcript = self._written(Transcript(utterance.words), time, digits=False)
            self._events.append(Partial(time, transcript, utterance.stable))
            self._has_partials = True

    def final(self, utterance: Utterance, time: float) -> float:
        """End the utterance, and return the second at which its last word ended, or 0."""
        passage = utterance.finish()
        best = Transcript()
        alternatives: tuple[Alternative, ...] = (Alternative(best, 1.0),)
        if utterance.stable or (
            passage.transcript.words and utterance.is_speech(passage.transcript)
        ):
            [passage] = self.second_pass.over(iter([passage]))
            best = utterance.keeping_stable(passage.transcript)
            alternatives = self._rivals(passage, best, time)
        self._switches(best.words, time)
        if best.words or self._has_partials:
            written = alternatives[0].transcript
            self._events.append(Final(time, written, alternatives, passage.start, passage.lattice))
        self._num_announced, self._has_partials = 0, False
        return best.words[-1].end if best.words else 0.0

    def _rivals(self, passage: Passage, best: Transcript, time: float) -> tuple[Alternative, ...]:
        """Return the best few hypotheses that still differ once they are written."""
        lattice, sharpness = passage.lattice, passage.lattice.scales.calibration.posterior_scale
        first, *others = nbest(lattice, None, self._alternatives)
        hypotheses = [(best, 1.0)] + [
            (other.transcript.shifted(passage.start), exp(sharpness * (other.total - first.total)))
            for other in others
        ]
        total = sum(odds for _, odds in hypotheses)
        distinct: dict[str, Alternative] = {}
        for transcript, odds in hypotheses:
            written = self._written(transcript, time, self._digits)
            written, conf = distinct.get(written.text, (written, 0.0))
            distinct[written.text] = Alternative(written, conf + odds / total)
        return tuple(distinct.values())

    def _switches(self, words: Sequence[Word], time: float) -> None:
        for word in words[self._num_announced :]:
            if (last := self._last_word) and last.lang != word.lang:
                self._events.append(Switch(time, (last.end + word.start) / 2, last.lang, word.lang))
            self._last_word, self._num_announced = word, self._num_announced + 1

    def _written(self, transcript: Transcript, time: float, digits: bool) -> Transcript:
        if transcript.words and transcript.words[-1].end > time:
            # Its last token came in the silence that is put after a sudden end.
            words = (
                replace(word, start=min(word.start, time), end=min(word.end, time))
                for word in transcript.words
            )
            transcript = Transcript(tuple(words))
        kept = (phrase.words for bias in self.hotwords for phrase in bias.phrases)
        return write_as(transcript, self._script, digits, kept)
