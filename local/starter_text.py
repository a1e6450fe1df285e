"""Choose the starter model's text from the public corpora, and keep the test clips' out of it."""

import csv
import random
from collections.abc import Iterable, Sequence
from itertools import compress, islice, pairwise, product
from pathlib import Path

import regex
from wordfreq import get_frequency_dict, zipf_frequency

from csasr.files import read_lines, read_text
from csasr.scoring.cross_script import same_words
from csasr.text.normalise import normalise, script_of

# Each source of sentences to speak, with the number that it gives to a round of ten.
SPOKEN_SOURCES = {
    "common-voice-sentences/hi.txt": 5,
    "all-cs/mixed_unique.train.txt": 4,
    "banking77/sentences.txt": 1,
}
LM_SOURCES = {
    "hindi": ["common-voice-sentences/hi.txt"],
    "mixed": ["all-cs/mixed_unique.train.txt", "all-cs/hindi.train"],
    "romanised": ["hinglish-top/hinglish.txt", "code-mixed-dialog/hindi.utterances.txt"],
    "english": ["banking77/sentences.txt"],
}
NAME_SOURCES = ("indian-names/names.tsv", "indian-districts/places.tsv")
# wordfreq's Hindi words have their own frequencies. English words and names are scaled to them.
ENGLISH_WORDS, ENGLISH_SHARE, NAME_FREQUENCY = 10_000, 0.2, 2e-7
SPEAKABLE = regex.compile(r"[\p{Deva}\p{Latn}\p{P}\s--\d%&@#/]+", regex.V1)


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
        phrases = regex.compile(r"(?<!\S)\L<phrases>(?!\S)", phrases=self.phrases)
        return [
            line
            for line, words in zip(lines, sentences, strict=True)
            if names.isdisjoint(words) and not phrases.search(" ".join(words))
        ]


def write_lm_text(text: Path, held_out: HeldOut, out: Path) -> None:
    """Write a text for each part of the LM's mixture, and a weighted vocabulary beyond them."""
    for name, sources in LM_SOURCES.items():
        lines = dict.fromkeys(line for source in sources for line in read_lines(text / source))
        kept = held_out.removed_from(list(lines))
        (out / f"lm-{name}.txt").write_text("".join(f"{line}\n" for line in kept), "utf-8")

    frequencies = dict(islice(get_frequency_dict("en").items(), ENGLISH_WORDS))
    weights = {word: ENGLISH_SHARE * frequency for word, frequency in frequencies.items()}
    for source in NAME_SOURCES:
        names = regex.findall(r"\p{Deva}+", read_text(text / source))
        weights |= dict.fromkeys(names, NAME_FREQUENCY)
    hindi = get_frequency_dict("hi")
    weights |= {word: hindi[word] for word in hindi if script_of(word) == "Deva"}
    words = held_out.removed_from([word for word in weights if SPEAKABLE.fullmatch(word)])
    rows = "".join(f"{word}\t{weights[word]:.3g}\n" for word in words)
    (out / "vocabulary.txt").write_text(rows, encoding="utf-8")


def sentences_to_speak(text: Path, held_out: HeldOut, count: int) -> list[str]:
    """Return `count` sentences. A larger count only adds to the end of a smaller one's."""
    queues = {
        source: _by_new_words(held_out.removed_from(read_lines(text / source)))
        for source in SPOKEN_SOURCES
    }
    chosen = [
        sentence
        for turn in range(count // 10 + 1)
        for source, share in SPOKEN_SOURCES.items()
        for sentence in queues[source][turn * share : (turn + 1) * share]
    ]
    return chosen[:count]


def _by_new_words(lines: Iterable[str]) -> list[str]:
    """Shuffle the speakable lines, and put first those that bring two or more new words."""
    speakable = sorted({line.strip() for line in lines if SPEAKABLE.fullmatch(line)})
    random.Random(0).shuffle(speakable)
    seen: set[str] = set()
    fresh, stale = [], []
    for line in speakable:
        words = normalise(line)
        if not 5 <= len(words) <= 18:
            continue
        if len(set(words) - seen) >= 2:
            fresh.append(line)
            seen.update(words)
        else:
            stale.append(line)
    return fresh + stale
