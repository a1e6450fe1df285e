"""A live utterance's words in the script that the caller chose, and its final."""

from collections.abc import Set
from dataclasses import dataclass, replace
from math import exp

from csasr.hotwords.bias import Bias
from csasr.lattice.nbest import nbest
from csasr.recognizer.live.events import Alternative, Final
from csasr.recognizer.passages import Passage
from csasr.results import Transcript
from csasr.text.output import OutputScript, write_as


@dataclass(frozen=True)
class Writer:
    """`hotwords` are the utterance's lists, whose phrases stay as they were given."""

    script: OutputScript
    digits: bool
    alternatives: int
    hotwords: Set[Bias] = frozenset()

    def final(self, passage: Passage, best: Transcript, time: float) -> Final:
        """Give it the best few hypotheses that still differ once they are written."""
        lattice, sharpness = passage.lattice, passage.lattice.scales.calibration.posterior_scale
        first, *others = nbest(lattice, None, self.alternatives)
        hypotheses = [(best, 1.0)] + [
            (other.transcript.shifted(passage.start), exp(sharpness * (other.total - first.total)))
            for other in others
        ]
        total = sum(odds for _, odds in hypotheses)
        distinct: dict[str, Alternative] = {}
        for transcript, odds in hypotheses:
            written = self.written(transcript, time, self.digits)
            written, conf = distinct.get(written.text, (written, 0.0))
            distinct[written.text] = Alternative(written, conf + odds / total)
        alternatives = tuple(distinct.values())
        return Final(time, alternatives[0].transcript, alternatives, passage.start, lattice)

    def written(self, transcript: Transcript, time: float, digits: bool) -> Transcript:
        if transcript.words and transcript.words[-1].end > time:
            # Its last token came in the silence that is put after a sudden end.
            words = (
                replace(word, start=min(word.start, time), end=min(word.end, time))
                for word in transcript.words
            )
            transcript = Transcript(tuple(words))
        kept = (phrase.words for bias in self.hotwords for phrase in bias.phrases)
        return write_as(transcript, self.script, digits, kept)
