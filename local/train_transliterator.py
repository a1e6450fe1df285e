"""Train the transliterator on Dakshina's training split and Indian names, and ship it.

Usage: python local/train_transliterator.py PUBLIC_DATA
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import regex
from dakshina import Pair, read_pairs
from numba import njit
from wordfreq import get_frequency_dict

from csasr.files import read_lines
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.ngram import SPECIAL_WORDS
from csasr.lm.prune import prune_to_size
from csasr.text.model_files import Array, save_model
from csasr.text.normalise import normalise, script_of
from csasr.text.transliterate import common_words

ORDER = 5
MAX_NGRAMS = 150_000
MIN_GRAPHONE_COUNT = 2.5
ENGLISH_WORDS = 30_000
# How many Devanagari units and Latin letters a graphone may join, and that shape's prior weight.
SHAPES = {(1, 1): 1.0, (1, 2): 1.0, (1, 3): 0.5, (1, 4): 0.2, (2, 1): 0.05, (2, 2): 0.002}
UNIT = regex.compile(".़?्?")
# Letters too rare to be learnt, so that every word has some spelling.
RARE_LETTERS = {"ॐ": "om", "ळ": "l", "ऍ": "e", "ॅ": "e", "ङ": "n", "ञ": "n", "ॠ": "ri", "ॄ": "ri"}
RARE_LETTERS |= {"ॆ": "e", "ॊ": "o", "ऎ": "e", "ऒ": "o", "ऽ": "a", "ः": "h", "्": "a", "क": "q"}


def training_pairs(data: Path) -> Counter[Pair]:
    """Return (Latin, Devanagari) pairs with counts."""
    pairs = read_pairs(data, "train")
    for name in "indian-names/names.tsv", "indian-districts/places.tsv":
        for line in read_lines(data / "text" / name):
            latin, devanagari = (normalise(cell) for cell in f"{line}\t".split("\t")[:2])
            if len(latin) == len(devanagari):
                pairs.update(zip(latin, devanagari, strict=True))
    pairs.update((latin, word) for word, forms in common_words().items() for latin in forms)
    return Counter({p: n for p, n in pairs.items() if p[0].isalpha() and script_of(p[1]) == "Deva"})


def hindi_frequencies(data: Path) -> dict[str, float]:
    """Return Devanagari words' frequencies: the mean of written (wordfreq) and spoken Hindi's."""
    frequencies: dict[str, float] = {}
    spoken = Counter(
        word
        for name in ("all-cs/hindi.train", "common-voice-sentences/hi.txt")
        for line in set(read_lines(data / "text" / name))
        for word in normalise(line)
    )
    total = spoken.total()
    for source in get_frequency_dict("hi"), {word: n / total for word, n in spoken.items()}:
        for text, frequency in source.items():
            if len(words := normalise(text)) == 1 and script_of(words[0]) == "Deva":
                frequencies[words[0]] = frequencies.get(words[0], 0) + frequency / 2
    return dict(sorted(frequencies.items()))


def _edges(pair: Pair, ids: dict[Pair, int]) -> Iterator[tuple[int, int, int]]:
    """Yield (source, target, graphone) for every way to cut a pair, in topological order."""
    latin, units = pair[0], UNIT.findall(pair[1])
    rows, columns = len(units), len(latin)
    for row in range(rows):
        for column in range(row // 2, min(4 * row + 1, columns)):
            for down, across in SHAPES:
                if row + down <= rows and column + across <= columns:
                    graphone = latin[column : column + across], "".join(units[row : row + down])
                    source = row * (columns + 1) + column
                    target = source + down * (columns + 1) + across
                    yield source, target, ids.setdefault(graphone, len(ids))


def _prior(latin: str, devanagari: str) -> float:
    """A consonant takes no vowel letter before it, and a vowel sign no consonant letter."""
    stray_vowel = latin[0] in "aeiou" and "क" <= devanagari[0] <= "ह" and devanagari[0] not in "यव"
    stray_consonant = latin[0] not in "aeiouyr" and "ा" <= devanagari[0] <= "ौ"
    shape = SHAPES[len(UNIT.findall(devanagari)), len(latin)]
    return shape * (1e-3 if stray_vowel or stray_consonant else 1)


@njit(cache=True)
def _expected_counts(edges: Array, starts: Array, finals: Array, probs: Array) -> Array:
    counts = np.zeros(len(probs))
    for pair, final in enumerate(finals):
        own = edges[starts[pair] : starts[pair + 1]]
        forward, backward = np.zeros(final + 1), np.zeros(final + 1)
        forward[0] = backward[final] = 1
        for source, target, graphone in own:
            forward[target] += forward[source] * probs[graphone]
        if forward[final] > 0:
            for source, target, graphone in own[::-1]:
                onward = probs[graphone] * backward[target]
                backward[source] += onward
                counts[graphone] += forward[source] * onward / forward[final]
    return counts


@njit(cache=True)
def _best_path(edges: Array, final: int, probs: Array) -> list[int]:
    best, last = np.zeros(final + 1), np.zeros(final + 1, np.int64)
    best[0] = 1
    for index, (source, target, graphone) in enumerate(edges):
        if best[source] * probs[graphone] > best[target]:
            best[target], last[target] = best[source] * probs[graphone], index
    path = []
    while final and best[final] > 0:
        path.append(edges[last[final], 2])
        final = edges[last[final], 0]
    return path[::-1]


def align(pairs: Sequence[Pair]) -> list[list[str]]:
    """Cut each pair into graphones, `latin/devanagari`, by EM. An odd pair gets none."""
    ids: dict[Pair, int] = {}
    tables = [np.array(list(_edges(pair, ids)), np.int32).reshape(-1, 3) for pair in pairs]
    edges, starts = np.concatenate(tables), np.cumsum([0, *map(len, tables)])
    finals = np.array([(len(lat) + 1) * (len(UNIT.findall(dev)) + 1) - 1 for lat, dev in pairs])
    priors = np.array([_prior(*graphone) for graphone in ids])
    probs = priors
    for _ in range(10):
        counts = _expected_counts(edges, starts, finals, probs)
        probs = priors * counts / counts.sum()
    probs[counts < MIN_GRAPHONE_COUNT] = 0
    names = ["/".join(graphone) for graphone in ids]
    paths = (_best_path(table, final, probs) for table, final in zip(tables, finals, strict=True))
    return [[names[graphone] for graphone in path] for path in paths]


def train(pairs: Mapping[Pair, int], hindi: Mapping[str, float]) -> dict[str, Array]:
    """Return the arrays of a `Transliterator`."""
    paths = align(list(pairs))
    repeats = [min(count, 2) for count in pairs.values()]
    rare = [f"{latin}/{letter}" for letter, latin in RARE_LETTERS.items()]
    corpus = (path for path, count in zip(paths, repeats, strict=True) for _ in range(count))
    model = prune_to_size(train_kneser_ney(corpus, ORDER, rare), MAX_NGRAMS)
    graphones = [("", "") if w in SPECIAL_WORDS else w.split("/") for w in model.words]
    english = [item for item in get_frequency_dict("en").items() if item[0].isalpha()]
    arrays = {
        "latin": np.array([latin for latin, _ in graphones]),
        "devanagari": np.array([devanagari for _, devanagari in graphones]),
        "parent": model.tree.parent,
        "graphone": model.tree.word,
        "log_prob": model.log_prob.astype(np.float16),
        "backoff": model.backoff.astype(np.float16),
        "suffix": model.trie.suffix,
        "state": model.trie.state,
    }
    for lang, words in ("hi", hindi), ("en", dict(english[:ENGLISH_WORDS])):
        arrays[lang] = np.frombuffer(" ".join(words).encode(), np.uint8)
        arrays[f"{lang}_zipf"] = (np.log10(list(words.values())) + 9).astype(np.float16)
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    save_model("transliterator", train(training_pairs(data), hindi_frequencies(data)))
