"""Word edit distance, with a wildcard and with stretches of different words that count as equal."""

from dataclasses import dataclass

import numpy as np

from csasr.scoring.jit import Kernel
from csasr.scoring.ragged import Ints, Mask, Ragged

# What became of a reference word.
CORRECT, SUBSTITUTED, DELETED, WILDCARD = range(4)
_DIAGONAL, _INSERTION, _DELETION, _LINK = range(4)


@dataclass(frozen=True)
class Alignment:
    """The edits of all utterances, by position in the references and the hypotheses.

    Attributes:
        outcomes: For each reference word, `CORRECT`, `SUBSTITUTED`, `DELETED` or `WILDCARD`.
        partners: For each reference word, the hypothesis word opposite, or -1. The words of a
            linked stretch all have the first word of the other side.
        inserted: Whether each hypothesis word is an insertion.
        owners: For each hypothesis word, the reference word that it belongs to, or -1 if the
            reference is empty. An insertion belongs to the next word, or at the end to the last.
    """

    outcomes: Ints
    partners: Ints
    inserted: Mask
    owners: Ints


def align(refs: Ragged, hyps: Ragged, wildcard: int, links: Ints | None = None) -> Alignment:
    """Align each pair of rows with the fewest edits, and of those the fewest substitutions.

    Args:
        wildcard: The id that, in a reference, matches any number of words, or none.
        links: Rows of (reference start, end, hypothesis start, end): stretches of one utterance
            that match as wholes. Ends are exclusive.
    """
    links = np.empty((0, 4), np.int64) if links is None else links
    links = links[np.lexsort((links[:, 3], links[:, 1]))]
    reach = int(np.max(links[:, 1] - links[:, 0], initial=1))
    kernel = _align.for_steps(2 * int((refs.lengths + 1) @ (hyps.lengths + 1)))
    return Alignment(
        *kernel(refs.values, refs.bounds, hyps.values, hyps.bounds, wildcard, links, reach)
    )


@Kernel
def _align(
    refs: Ints,
    ref_bounds: Ints,
    hyps: Ints,
    hyp_bounds: Ints,
    wildcard: int,
    links: Ints,
    reach: int,
) -> tuple[Ints, Ints, Mask, Ints]:
    outcomes = np.zeros(len(refs), np.int64)
    partners = np.full(len(refs), -1, np.int64)
    inserted = np.zeros(len(hyps), np.bool_)
    owners = np.full(len(hyps), -1, np.int64)
    improved = np.zeros(len(links), np.bool_)
    link = 0
    for row in range(len(ref_bounds) - 1):
        ref, hyp = ref_bounds[row], hyp_bounds[row]
        n, m = ref_bounds[row + 1] - ref, hyp_bounds[row + 1] - hyp
        # A substitution costs one more than other edits, which only ever breaks ties.
        edit = n + 1
        # Only the rows that a link can reach back to are kept, in a ring.
        costs = np.empty((reach + 1, m + 1), np.int64)
        moves = np.empty((n + 1, m + 1), np.int8)
        for j in range(m + 1):
            costs[0, j], moves[0, j] = j * edit, _INSERTION
        for i in range(1, n + 1):
            word = refs[ref + i - 1]
            gap = 0 if word == wildcard else edit
            above, here = costs[(i - 1) % (reach + 1)], costs[i % (reach + 1)]
            here[0], moves[i, 0] = above[0] + gap, _DELETION
            for j in range(1, m + 1):
                equal = word == hyps[hyp + j - 1] or word == wildcard
                best, move = above[j - 1] + (0 if equal else edit + 1), _DIAGONAL
                while link < len(links) and links[link, 1] == ref + i and links[link, 3] == hyp + j:
                    cost = costs[(links[link, 0] - ref) % (reach + 1), links[link, 2] - hyp]
                    if cost < best:
                        best, move, improved[link] = cost, _LINK, True
                    link += 1
                if here[j - 1] + gap < best:
                    best, move = here[j - 1] + gap, _INSERTION
                if above[j] + gap < best:
                    best, move = above[j] + gap, _DELETION
                here[j], moves[i, j] = best, move

        i, j, back = ref + n, hyp + m, link - 1
        while i > ref or j > hyp:
            move = moves[i - ref, j - hyp]
            absorbed = i > ref and refs[i - 1] == wildcard
            if move == _LINK:
                while not (improved[back] and links[back, 1] == i and links[back, 3] == j):
                    back -= 1
                partners[links[back, 0] : i] = links[back, 2]
                owners[links[back, 2] : j] = links[back, 0]
                i, j = links[back, 0], links[back, 2]
            elif move == _INSERTION:
                j -= 1
                inserted[j] = not absorbed
                if n > 0:
                    owners[j] = i - 1 if absorbed or i == ref + n else i
            elif move == _DELETION:
                i -= 1
                outcomes[i] = WILDCARD if absorbed else DELETED
            else:
                i, j = i - 1, j - 1
                partners[i], owners[j] = j, i
                if absorbed or refs[i] != hyps[j]:
                    outcomes[i] = WILDCARD if absorbed else SUBSTITUTED
    return outcomes, partners, inserted, owners
