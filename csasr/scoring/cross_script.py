"""Whether a Latin word and a Devanagari word are one word: `account` and अकाउंट, `kya` and क्या.

The pair is cut into graphones. A small network looks at each graphone among its neighbours and
gives the odds that the two words part there. `local/train_cross_script.py` trains it. Its weights
derive from the Dakshina dataset (Roark et al. 2020, CC BY-SA 4.0).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.scoring.acronyms import spelt_letters
from csasr.scoring.consonants import consonant_classes, plausible_pairs
from csasr.scoring.graphones import (
    CHUNKS,
    IMPOSSIBLE,
    SOUNDS,
    cheapest_graphones,
    encode_letters,
    encode_sounds,
)
from csasr.scoring.ragged import Ints, Mask, Ragged
from csasr.text.scripts import DEVANAGARI, LATIN, script_of

Floats = NDArray[np.float32]

FORMAT_VERSION = 1
WEIGHTS = Path(__file__).with_name("cross_script.npz")
CONTEXT = 3
# No word is longer, and the work grows with the product of the two lengths.
MAX_LETTERS = 50
_BATCH = 1024


@dataclass(frozen=True)
class SpellingModel:
    """The graphones that occur in true pairs, and the network that judges them in context.

    Attributes:
        graphones: Their sorted codes.
        costs: Each one's -100 ln P(chunk | sound), by which a pair is cut.
        embeddings: A row for the edge of a word, then one for each graphone.
        hidden: The first layer's weights, with the bias as the last row. `middle` and `output`
            follow it.
        max_doubt: The greatest `doubts` at which a pair matches.
    """

    graphones: Ints
    costs: Ints
    embeddings: Floats
    hidden: Floats
    middle: Floats
    output: Floats
    max_doubt: Floats

    @classmethod
    def load(cls, path: Path) -> "SpellingModel":
        with np.load(path) as arrays:
            if arrays["version"] != FORMAT_VERSION:
                raise CsasrError(f"{path}: made for another version of csasr. Install it again.")
            return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        np.savez_compressed(path, version=FORMAT_VERSION, **arrays)

    def doubts(self, sounds: Ragged, letters: Ragged) -> Floats:
        """Return -ln P(one word) for each pair of rows; infinite if it can't be cut."""
        cut, totals = cheapest_graphones(sounds, letters, self._cost_table)
        doubts = np.full(len(totals), np.inf, np.float32)
        possible = np.flatnonzero(totals < IMPOSSIBLE)
        doubts[possible] = self.doubts_of_cuts(cut.take(possible))
        return doubts

    def doubts_of_cuts(self, cut: Ragged) -> Floats:
        """Return the `doubts` of rows of graphone codes."""
        rows = windows(cut, self.graphones)
        batches = np.array_split(rows, 1 + len(rows) // _BATCH)
        log_odds = np.concatenate([self.activations(batch)[-1][:, 0] for batch in batches])
        doubts = np.bincount(cut.rows, np.logaddexp(0, log_odds), len(cut.lengths))
        return doubts.astype(np.float32)

    def activations(self, rows: Ints) -> list[Floats]:
        """Return the input of each layer for these `windows`, then the log odds of a mismatch."""
        values = [self.embeddings.take(rows, axis=0).reshape(len(rows), len(self.hidden) - 1)]
        for layer in (self.hidden, self.middle, self.output):
            x = values[-1] @ layer[:-1]
            x += layer[-1]
            values.append(x if layer is self.output else np.maximum(x, 0, out=x))
        return values

    @cached_property
    def _cost_table(self) -> Ints:
        return cost_table(self.graphones, self.costs)


def cost_table(graphones: Ints, costs: Ints) -> Ints:
    """Return the cost of every graphone code, in which those not listed are impossible."""
    table = np.full(len(SOUNDS) * CHUNKS, IMPOSSIBLE, np.int64)
    table[graphones] = costs
    return table


def windows(codes: Ragged, graphones: Ints) -> Ints:
    """Return for each position the embedding rows of itself and `CONTEXT` neighbours each side."""
    positions = np.arange(len(codes.values)) + CONTEXT * (codes.rows + 1)
    padded = np.zeros(len(codes.values) + CONTEXT * (len(codes.lengths) + 1), np.int64)
    padded[positions] = np.searchsorted(graphones, codes.values) + 1
    return padded[positions[:, None] + np.arange(-CONTEXT, CONTEXT + 1)]


@cache
def shipped_model() -> SpellingModel:
    return SpellingModel.load(WEIGHTS)


def cross_script_matches(left: Ragged, right: Ragged, vocabulary: Sequence[str]) -> Ints:
    """Return the (left, right) positions in the same row that hold one word in the two scripts.

    The rows hold indices into `vocabulary`, whose words are normalised.
    """
    scripts = list(map(script_of, vocabulary))
    found = np.empty((0, 2), np.int64)
    if LATIN in scripts and DEVANAGARI in scripts:
        found = plausible_pairs(left, right, *consonant_classes(vocabulary))
    if not len(found):
        return found
    is_latin = np.array(scripts) == LATIN
    ours, theirs = left.values[found[:, 0]], right.values[found[:, 1]]
    latin = np.where(is_latin[ours], ours, theirs)
    keys, key_of = np.unique(latin * len(vocabulary) + ours + theirs - latin, return_inverse=True)
    return found[_judge(*np.divmod(keys, len(vocabulary)), vocabulary)[key_of]]


def same_words(pairs: Sequence[tuple[str, str]]) -> Mask:
    """Return whether each pair of normalised words is one word, in one script or in two.

    >>> same_words([("loan", "लोन"), ("loan", "lone"), ("ka", "की")]).tolist()
    [True, False, False]
    """
    vocabulary = [word for pair in pairs for word in pair]
    bounds = np.arange(len(pairs) + 1)
    left, right = Ragged(2 * bounds[:-1], bounds), Ragged(2 * bounds[:-1] + 1, bounds)
    same = np.array([one == other for one, other in pairs], np.bool_)
    same[cross_script_matches(left, right, vocabulary)[:, 0]] = True
    return same


def _judge(latin: Ints, devanagari: Ints, vocabulary: Sequence[str]) -> Mask:
    model = shipped_model()
    latin_words, latin = _distinct(latin, vocabulary)
    devanagari_words, devanagari = _distinct(devanagari, vocabulary)
    sounds, letters = encode_sounds(devanagari_words), encode_letters(latin_words)
    ids = {word: i for i, word in enumerate(latin_words)}
    acronyms = np.array([ids.get(spelt_letters(word), -1) for word in devanagari_words])
    same = acronyms[devanagari] == np.array([ids[word] for word in latin_words])[latin]
    longest = np.maximum(sounds.lengths[devanagari], letters.lengths[latin])
    rest = np.flatnonzero(~same & (longest <= MAX_LETTERS))
    for part in np.array_split(rest, 1 + len(rest) // 200_000):
        doubts = model.doubts(sounds.take(devanagari[part]), letters.take(latin[part]))
        same[part] = doubts <= model.max_doubt
    return same


def _distinct(indices: Ints, vocabulary: Sequence[str]) -> tuple[list[str], Ints]:
    used, renumbered = np.unique(indices, return_inverse=True)
    return [vocabulary[i] for i in used.tolist()], renumbered
