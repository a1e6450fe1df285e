"""The words of a test set as arrays, and which of them MER counts as equal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csasr.scoring.alignment import Alignment, align
from csasr.scoring.cross_script import cross_script_matches
from csasr.scoring.ragged import Ints, Ragged, numbering
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.number_words import number_word
from csasr.text.numbers import find_numbers, is_written_number

Sentences = Sequence[Sequence[str]]

WILDCARD_ID = 0


@dataclass(frozen=True)
class Texts:
    """References and hypotheses, row by row: as words, and as indices into `vocabulary`."""

    ref_words: Sentences
    hyp_words: Sentences
    vocabulary: list[str]
    refs: Ragged
    hyps: Ragged

    @classmethod
    def encode(cls, refs: Sentences, hyps: Sentences) -> "Texts":
        ids = numbering()
        encoded = [Ragged.encode(rows, ids) for rows in ([[UNINTELLIGIBLE]], refs, hyps)]
        return cls(refs, hyps, list(ids), encoded[1], encoded[2])

    def align_exactly(self) -> Alignment:
        """The alignment of plain WER."""
        return align(self.refs, self.hyps, WILDCARD_ID)

    def align_across_scripts(self) -> Alignment:
        """The alignment of MER, in which a word matches its other script and a number its value."""
        i, j = cross_script_matches(self.refs, self.hyps, self.vocabulary).T
        links = np.concatenate([np.stack([i, i + 1, j, j + 1], axis=1), self._number_links()])
        return align(self.refs, self.hyps, WILDCARD_ID, links)

    def _number_links(self) -> Ints:
        numeric = np.array([bool(number_word(w)) or is_written_number(w) for w in self.vocabulary])
        counts = [side.count(numeric[side.values]) for side in (self.refs, self.hyps)]
        links = []
        for row in np.flatnonzero(np.minimum(*counts)).tolist():
            ref, hyp = self.ref_words[row], self.hyp_words[row]
            i, j = int(self.refs.bounds[row]), int(self.hyps.bounds[row])
            if ref != hyp and (wanted := find_numbers(ref)):
                links += [
                    (i + number.start, i + number.end, j + found.start, j + found.end)
                    for found in find_numbers(hyp)
                    for number in wanted
                    if number.value == found.value
                ]
        return np.array(links, np.int64).reshape(-1, 4)
