"""Train the scorer's Latin-Devanagari word matcher on Dakshina's training split.

    python local/train_cross_script.py DATA

It writes csasr/scoring/cross_script.npz, and takes about a minute on one core.
"""

import argparse
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from cross_script_network import fit_network
from dakshina import EDITS, SIGNS, Pair, misspell, neighbours, read_pairs, virama_slips
from everyday_pairs import english_pairs, hindi_pairs
from wordfreq import zipf_frequency

from csasr.scoring import graphones
from csasr.scoring.acronyms import spelt_letters
from csasr.scoring.consonants import consonant_classes, plausible_pairs
from csasr.scoring.cross_script import WEIGHTS, SpellingModel, cost_table
from csasr.scoring.graphones import CHUNKS, IMPOSSIBLE, SOUNDS, cheapest_graphones
from csasr.scoring.ragged import Ints, Ragged
from csasr.text.normalise import normalise

# The threshold is set so that this share of held-out true pairs, by count, match.
RECALL = 0.952


def encode(pairs: Sequence[Pair]) -> tuple[Ragged, Ragged]:
    latin, devanagari = zip(*pairs, strict=True)
    return graphones.encode_sounds(devanagari), graphones.encode_letters(latin)


def initial_costs() -> Ints:
    """Return costs that know only that vowels spell vowels, and each consonant's class."""
    digits = np.stack(np.unravel_index(np.arange(CHUNKS), (27, 27, 27)), axis=1)
    chunks = ["".join(chr(96 + digit) for digit in row if digit) for row in digits.tolist()]
    length = np.array([len(chunk) for chunk in chunks])
    vowels = np.array([sum(letter in "aeiou" for letter in chunk) for chunk in chunks])
    glides = np.array([sum(letter in "hwy" for letter in chunk) for chunk in chunks])
    supplies = consonant_classes(chunks)[1]
    rows = []
    for sound, demands in zip(SOUNDS, consonant_classes(SOUNDS)[0], strict=True):
        if sound in graphones.VOWELS:
            mute = 0 if sound == graphones.INHERENT_VOWEL else 3
            rows.append(5 * (length - vowels - glides) + 2 * glides + mute * (length == 0))
        else:
            unmet = (demands & ~supplies & (2**60 - 1)) != 0
            rows.append(5 * vowels + 4 * unmet + 3 * (length == 0) + (length > 1))
    return 100 * np.concatenate(rows)


def learn_graphones(pairs: Sequence[Pair]) -> tuple[Ints, Ints]:
    """Return the graphones that two or more pairs need, and their costs, by Viterbi training."""
    sounds, letters = encode(pairs)
    prior = table = initial_costs()
    for _ in range(5):
        cut, totals = cheapest_graphones(sounds, letters, table)
        counts = np.bincount(cut.values[totals[cut.rows] < IMPOSSIBLE], minlength=len(table))
        smoothed = (counts + 0.01 * np.exp(-prior / 100)).reshape(len(SOUNDS), CHUNKS)
        table = (-100 * np.log(smoothed / smoothed.sum(1, keepdims=True))).astype(np.int64).ravel()
    codes = np.flatnonzero(counts >= 2)
    return codes, table[codes]


def commonness(latin: str, zipf: float) -> float:
    """Return a weight from 1 up: Dakshina counts a word the same however often it is said."""
    return 1 + (1.0 if len(latin) <= 4 else 0.4) * 10 ** (0.5 * (zipf - 4))


def true_pairs(counts: Mapping[Pair, int]) -> dict[Pair, float]:
    """Return the pairs to accept, with their weights. One of weight 0 is just not to be refused."""
    attested = Counter[str]()
    for (_, word), count in counts.items():
        attested[word] += count
    weights = defaultdict[Pair, float](float)
    for (latin, word), count in counts.items():
        if spelt_letters(word) != latin or len(latin) == 1:
            zipf = zipf_frequency(word, "hi")
            weights[latin, word] += 3 * count / attested[word] * commonness(latin, zipf)
    for (latin, word), rank in hindi_pairs().items():
        share = 2 / (rank + 1) if rank < 3 and len(latin) > 1 else 0
        weights[latin, word] += share * commonness(latin, zipf_frequency(word, "hi"))
    for latin, word in english_pairs():
        weights[latin, word] += commonness(latin, zipf_frequency(latin, "en") - 1)
    return dict(weights)


def wrong_pairs(true: Mapping[Pair, float], rng: random.Random) -> dict[Pair, float]:
    """Return pairs to refuse, with their weights: misspellings, and real words that are close."""
    near = neighbours({devanagari for _, devanagari in true})
    share = {word: min(1.0, 10 ** (zipf_frequency(word, "hi") / 2 - 2.5)) for word in near}
    wrong = defaultdict[Pair, float](float)
    for (latin, devanagari), weight in true.items():
        misspelt = [misspell(devanagari, edit, rng) for edit in (*EDITS * 3, "deleted")]
        misspelt += [misspell(devanagari, "inserted", rng, SIGNS) for _ in range(2)]
        for word in misspelt:
            wrong[latin, word] += weight / 4
        for word in virama_slips(devanagari):
            wrong[latin, word] += weight / (4 if len(word) < len(devanagari) else 20)
        for word in near[devanagari]:
            wrong[latin, word] += weight * share[word] / 2

    frequent = sorted(true, key=true.__getitem__)[-4000:]
    words = [word for pair in frequent for word in pair]
    whole = np.array([0, len(frequent)])
    left, right = (Ragged(np.arange(side, len(words), 2), whole) for side in (0, 1))
    for i, j in plausible_pairs(left, right, *consonant_classes(words)).tolist():
        pair = frequent[i][0], frequent[j][1]
        wrong[pair] += 0.04 * (true[frequent[i]] * true[frequent[j]]) ** 0.5
    return {pair: weight for pair, weight in wrong.items() if pair[1] and pair not in true}


def train(true: Mapping[Pair, float], wrong: Mapping[Pair, float]) -> SpellingModel:
    """Fit the graphones and the network. Pairs that can't be cut need no teaching."""
    codes, costs = learn_graphones([pair for pair, weight in true.items() if weight])
    cut, totals = cheapest_graphones(*encode([*true, *wrong]), cost_table(codes, costs))
    kept = np.flatnonzero(totals < IMPOSSIBLE)
    weights = np.array([*true.values(), *wrong.values()])
    return fit_network(codes, costs, cut.take(kept), kept < len(true), weights[kept])


def calibrate(model: SpellingModel, held_out: Mapping[Pair, int]) -> SpellingModel:
    """Set the threshold to reach `RECALL`, and print what that lets through."""
    pairs = list(Counter(held_out).elements())
    doubts = model.doubts(*encode(pairs))
    latin, devanagari = (consonant_classes(words) for words in zip(*pairs, strict=True))
    doubts[(latin[0] & ~devanagari[1] | devanagari[0] & ~latin[1]) != 0] = 1e9
    doubts[[spelt_letters(word) == letters for letters, word in pairs]] = 0
    max_doubt = np.sort(doubts)[int(RECALL * len(doubts))]
    rng = random.Random(1)
    print(f"Held out: {RECALL:.1%} of true pairs match at a doubt of {max_doubt:.2f}")
    for edit in EDITS:
        wrong = [(latin, "".join(normalise(misspell(word, edit, rng)))) for latin, word in pairs]
        matched = model.doubts(*encode([p for p in wrong if p not in held_out])) <= max_doubt
        print(f"  and {matched.mean():.1%} with a letter {edit}")
    return replace(model, max_doubt=np.array(max_doubt))


def is_held_out(word: str) -> bool:
    """Hold out one stem in 16, as the dev split does whole lemmas, but no frequent word."""
    return zlib.crc32(word[:4].encode()) % 16 == 0 and zipf_frequency(word, "hi") < 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the public data folder")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    counts = read_pairs(args.data, "train")
    held_out = {pair: count for pair, count in counts.items() if is_held_out(pair[1])}
    true = true_pairs({pair: count for pair, count in counts.items() if pair not in held_out})
    calibrate(train(true, wrong_pairs(true, random.Random(0))), held_out).save(args.out)


if __name__ == "__main__":
    main()
