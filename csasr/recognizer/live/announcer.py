"""From a call's utterances to its events."""

from collections.abc import Sequence
from dataclasses import replace

from csasr.hotwords.bias import Bias
from csasr.recognizer.live.events import Alternative, Draft, Event, Final, Partial, Revision, Switch
from csasr.recognizer.live.utterance import Utterance
from csasr.recognizer.live.writer import Writer
from csasr.recognizer.passages import Passage
from csasr.recognizer.second_pass import SecondPass
from csasr.results import Transcript, Word


class Announcer:
    """It serves one channel, an utterance at a time.

    Args:
        drafts: Whether to leave the second pass to whoever takes the events.
    """

    def __init__(self, writer: Writer, second_pass: SecondPass | None, drafts: bool) -> None:
        self.second_pass = second_pass
        self._writer, self._drafts = writer, drafts
        self._events: list[Event] = []
        self._last_word: Word | None = None
        self._num_announced, self._has_partials = 0, False

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def keep_spelling(self, hotwords: Bias | None, alone: bool = False) -> None:
        """Write this list's phrases as they were given, with those of earlier lists or `alone`."""
        earlier = frozenset() if alone else self._writer.hotwords
        self._writer = replace(self._writer, hotwords=earlier | {hotwords} if hotwords else earlier)

    def partial(self, utterance: Utterance, time: float) -> None:
        if utterance.update():
            stable = utterance.words[self._num_announced : utterance.stable]
            self._events += self._switches(stable, time)
            self._num_announced += len(stable)
            transcript = self._writer.written(Transcript(utterance.words), time, digits=False)
            self._events.append(Partial(time, transcript, utterance.stable))
            self._has_partials = True

    def final(self, utterance: Utterance, time: float) -> float:
        """End the utterance, and return the second at which its first pass's words ended, or 0."""
        passage, best = utterance.finish(), Transcript()
        if utterance.stable or (
            passage.transcript.words and utterance.is_speech(passage.transcript)
        ):
            best = utterance.keeping_stable(passage.transcript)
            final = self._writer.final(passage, best, time)
            if self.second_pass:
                draft = self._draft(self.second_pass, final, passage, utterance.lists)
                self._events += [draft] if self._drafts else draft.settle(draft.revise())
            else:
                self._events += [*self._switches(best.words[self._num_announced :], time), final]
        elif self._has_partials:
            nothing = (Alternative(best, 1.0),)
            self._events.append(Final(time, best, nothing, passage.start, passage.lattice))
        self._num_announced, self._has_partials = 0, False
        return best.words[-1].end if best.words else 0.0

    def _draft(
        self, second_pass: SecondPass, first: Final, passage: Passage, lists: Sequence[Bias]
    ) -> Draft:
        """No word has been called stable, so the final is the rescored path whole."""
        writer, turn, time = self._writer, second_pass.turn(passage), first.time

        def revise() -> Revision:
            [new] = second_pass.rescored([passage], [turn], lists)
            return Revision(new.transcript, writer.final(new, new.transcript, time))

        def settle(revision: Revision | None) -> list[Event]:
            spoken, final = revision or (passage.transcript, first)
            return [*self._switches(spoken.words, time), final]

        return Draft(**vars(first), revise=revise, settle=settle)

    def _switches(self, words: Sequence[Word], time: float) -> list[Switch]:
        switches = []
        for word in words:
            if (last := self._last_word) and last.lang != word.lang:
                switches.append(Switch(time, (last.end + word.start) / 2, last.lang, word.lang))
            self._last_word = word
        return switches
