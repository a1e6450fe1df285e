"""Measure the tagger, the transliterator and the speed of the text pipeline.

Usage: python benchmarks/text.py PUBLIC_DATA
"""

import argparse
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "local"))

from dakshina import read_pairs
from romanised_text import english_sentences

from csasr.files import read_lines
from csasr.text.normalise import normalise
from csasr.text.spoken import spoken_words
from csasr.text.tagger import tag_line, tag_words
from csasr.text.transliterate import to_devanagari, to_latin


def labelled_lines(split: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each line of the sample with its tokens' languages, "" where they are not scored."""
    for line in read_lines(Path(__file__).with_name("data") / f"hinglish_{split}.txt")[2:]:
        labels, depth = [], 0
        for token in line.split():
            depth += token.count("{")
            scored = re.search("[a-zA-Z]", token) and not token.startswith(("@", "http"))
            labels.append(("en" if depth else "hi") if scored else "")
            depth -= token.count("}")
        yield re.sub("[{}]", "", line), labels


def tagger_accuracy(split: str) -> str:
    pairs = [zip(tag_line(line), labels, strict=True) for line, labels in labelled_lines(split)]
    hits = [[lang == label for lang, label in line if label] for line in pairs]
    right, total = np.array([[sum(line), len(line)] for line in hits]).T
    draws = np.random.default_rng(0).integers(len(hits), size=(2000, len(hits)))
    low, high = np.quantile(right[draws].sum(1) / total[draws].sum(1), [0.025, 0.975])
    return f"{right.sum() / total.sum():.1%} of {total.sum()} words ({low:.1%} to {high:.1%})"


def main(data: Path) -> None:
    for name in "all-cs/mixed_unique.train.txt", "hinglish-top/hinglish.txt":
        lines, start = read_lines(data / "text" / name), time.process_time()
        words = sum(len(spoken_words(line)) for line in lines)
        print(f"spoken_words, {name}: {words / (time.process_time() - start):,.0f} words/s")
    for split in "dev", "test":
        print(f"Tagger, model-labelled {split}: {tagger_accuracy(split)}")
    english = [tag_words(words) for words in english_sentences(data, held_out=True)]
    all_english = np.mean(["hi" not in langs for langs in english])
    print(f"Tagger, English: {all_english:.2%} of {len(english)} sentences all en")
    mixed = map(normalise, read_lines(data / "text/all-cs/mixed_unique.valid.txt"))
    tagged = (pair for words in mixed for pair in zip(words, tag_words(words), strict=True))
    langs = Counter(lang for word, lang in tagged if word.isascii() and word.isalpha())
    print(f"Tagger, mixed script: {langs['en'] / langs.total():.2%} of Latin words en")

    pairs = read_pairs(data, "dev")
    right = sum(n for (latin, word), n in pairs.items() if to_devanagari(latin) == word)
    print(f"To Devanagari, Dakshina dev: {right / pairs.total():.1%} of pairs by count")
    attested = [(to_latin(word), word) in pairs for word in {word for _, word in pairs}]
    print(f"To Latin, Dakshina dev: {np.mean(attested):.1%} of words get an attested spelling")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    main(parser.parse_args().data)
