"""Dakshina's Hindi word pairs, and wrong pairs that are one Devanagari letter away from them."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from csasr.files import read_lines
from csasr.text.normalise import normalise

Pair = tuple[str, str]

LETTERS = "अआइईउऊऋएऐओऔकखगघचछजझटठडढणतथदधनपफबभमयरलवशषसह"
SIGNS = "ािीुूृेैोौं"
EDITS = ("substituted", "inserted", "deleted")


def read_pairs(data: Path, split: str) -> Counter[Pair]:
    """Return the normalised (Latin, Devanagari) pairs of "train" or "dev", with their counts."""
    pairs: Counter[Pair] = Counter()
    for line in read_lines(data / f"text/dakshina-hi/hi.translit.sampled.{split}.tsv"):
        latin, devanagari, count = line.split("\t")
        pairs[latin, "".join(normalise(devanagari))] += int(count)
    return pairs


def misspell(word: str, edit: str, rng: random.Random, alphabet: str = LETTERS + SIGNS) -> str:
    """Return the word with one of `EDITS` made at random.

    A substitution puts a letter for a letter and a sign for a sign. A virama or nukta is no letter.
    """
    if edit == "inserted":
        at = rng.randint(0, len(word))
        return word[:at] + rng.choice(alphabet) + word[at:]
    at = rng.choice([i for i, char in enumerate(word) if char not in "़्"])
    kind = LETTERS if word[at].isalpha() else SIGNS
    new = rng.choice(kind.replace(word[at], "")) if edit == "substituted" else ""
    return word[:at] + new + word[at + 1 :]


def virama_slips(word: str) -> list[str]:
    """Return the word with each virama left out in turn, and with each that could be put in."""
    places = re.finditer("्|(?<=[क-ह])(?![़ा-्ं])", word)
    return [word[: at.start()] + ("" if at[0] else "्") + word[at.end() :] for at in places]


def neighbours(words: Iterable[str]) -> dict[str, list[str]]:
    """Return for each word the others that are one character away."""
    by_pattern: defaultdict[str, list[str]] = defaultdict(list)
    for word in words:
        for at in range(len(word) + 1):
            for pattern in {f"{word[:at]}*{word[at:]}", f"{word[:at]}*{word[at + 1 :]}"}:
                by_pattern[pattern].append(word)
    near: defaultdict[str, set[str]] = defaultdict(set)
    for group in by_pattern.values():
        for word in group:
            near[word].update(group)
    return {word: sorted(others - {word}) for word, others in near.items()}
