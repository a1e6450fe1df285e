"""An utterance's alignment, as columns of what was said over what was written."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from csasr.scoring.alignment import CORRECT, DELETED, SUBSTITUTED
from csasr.scoring.score import Scores


class Pair(NamedTuple):
    """Reference words and the words opposite, with their languages. Either side may be ""."""

    ref: str
    ref_lang: str
    hyp: str
    hyp_lang: str
    correct: bool


def aligned_pairs(scores: Scores, row: int) -> list[Pair]:
    """Return an utterance's columns. Stretches that match whole, as numbers do, make one."""
    alignment, (languages, ids) = scores.alignment, scores.languages
    ref, hyp = scores.pairing.refs[row], scores.pairing.hyps[row]
    ref_start, hyp_start = scores.texts.refs.bounds[row], scores.texts.hyps.bounds[row]
    codes = {number: lang for lang, number in ids.items()}

    def written(positions: Sequence[int]) -> tuple[str, str]:
        lang = hyp.languages[positions[0]] if hyp.languages and positions else ""
        return " ".join(hyp.words[j] for j in positions), lang

    # For each reference word: what is inserted before it, and what stands opposite.
    inserted, opposite = defaultdict(list), defaultdict[int, list[int]](list)
    for j in range(len(hyp.words)):
        i = int(alignment.owners[hyp_start + j] - ref_start) if ref.words else 0
        if alignment.inserted[hyp_start + j]:
            place = len(ref.words) if opposite[i] else i
            inserted[place].append(Pair("", "", *written([j]), False))
        else:
            opposite[i].append(j)
    pairs: list[Pair] = []
    for i, word in enumerate(ref.words):
        pairs += inserted[i]
        outcome, lang = alignment.outcomes[ref_start + i], codes[languages.values[ref_start + i]]
        if outcome == CORRECT and not opposite[i]:
            pairs[-1] = pairs[-1]._replace(ref=f"{pairs[-1].ref} {word}")
        else:
            correct = outcome not in (SUBSTITUTED, DELETED)
            pairs.append(Pair(word, lang, *written(opposite[i]), correct))
    return pairs + inserted[len(ref.words)]
