"""Keep the real clips' sentences and place names out of all that the starter learns from."""

import csv
from collections.abc import Sequence
from itertools import compress, pairwise, product
from pathlib import Path

import regex
from wordfreq import zipf_frequency

from csasr.files import read_lines
from csasr.scoring.cross_script import same_words
from csasr.text.normalise import normalise, script_of
from csasr.text.transliterate import to_devanagari

_ALIKE = str.maketrans("खघछझथटठधडढभषशणळ", "कगचजतततदददबससनल")


def read_clips(folder: Path) -> list[dict[str, str]]:
    """Return the rows of a folder of real speech."""
    rows = csv.DictReader(read_lines(folder / "utts.tsv"), delimiter="\t", quoting=csv.QUOTE_NONE)
    return list(rows)


class HeldOut:
    """The sentences and place names of the real clips."""

    def __init__(self, speech: Path) -> None:
        self.sentences = {
            " ".join(normalise(clip["text"]))
            for table in speech.glob("*/utts.tsv")
            for clip in read_clips(table.parent)
        }
        places = [normalise(clip["text"]) for clip in read_clips(speech / "localities")]
        # A place name is a rare Latin word there, or a pair of common ones.
        self.names = {
            word
            for words in places
            for word in words
            if script_of(word) == "Latn" and zipf_frequency(word, "en") < 3.7
        }
        self.phrases = self.sentences | {
            " ".join(pair)
            for words in places
            for pair in pairwise(words)
            if all(script_of(word) == "Latn" for word in pair)
        }

    def removed_from(self, lines: Sequence[str]) -> list[str]:
        """Return the lines that hold no such sentence, and no such name in either script."""
        sentences = [normalise(line) for line in lines]
        native = {word for words in sentences for word in words if script_of(word) == "Deva"}
        # A short name's letters, such as an abbreviation's, also spell everyday Hindi words.
        pairs = list(product([name for name in self.names if len(name) > 6], native))
        names = self.names | {word for _, word in compress(pairs, same_words(pairs))}
        # Two spellings of a long name may share little but their consonants.
        outlines = {_consonants(to_devanagari(name)) for name in self.names}
        outlines = {outline for outline in outlines if len(outline) >= 5}
        names |= {word for word in native if _consonants(word) in outlines}
        phrases = regex.compile(r"(?<!\S)\L<phrases>(?!\S)", phrases=self.phrases)
        return [
            line
            for line, words in zip(lines, sentences, strict=True)
            if names.isdisjoint(words) and not phrases.search(" ".join(words))
        ]


def _consonants(word: str) -> str:
    return regex.sub(r"(.)\1+", r"\1", regex.sub("[^क-ह]", "", word).translate(_ALIKE))
