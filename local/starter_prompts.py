"""Choose the sentences that the starter model's synthetic voices say."""

import random
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import regex
from held_out import HeldOut
from starter_names import Names
from wordfreq import top_n_list

from csasr.files import read_lines
from csasr.text.normalise import normalise, script_of

# What each source gives to a round of twenty sentences.
WRITTEN_SOURCES = {"everyday.txt": 5, "service.txt": 3, "english.txt": 3}
PUBLIC_SOURCES = {"common-voice-sentences/hi.txt": 4, "all-cs/mixed_unique.train.txt": 2}
WORD_LISTS, ROUND = 3, 20
SPEAKABLE = regex.compile(r"[\p{Deva}\p{Latn}\p{P}\s--\d%&@#/]+", regex.V1)


def sentences_to_speak(text: Path, written: Path, held_out: HeldOut, count: int) -> list[str]:
    """Return `count` sentences. A larger count only adds to the end of a smaller one's."""
    names, rounds = Names(text), count // ROUND + 1
    queues = [(_word_lists(names, 2 * rounds * WORD_LISTS), WORD_LISTS)]
    for source, share in WRITTEN_SOURCES.items():
        lines = sorted(read_lines(written / source), key=lambda line: zlib.crc32(line.encode()))
        queues.append(([names.fill(line, invented_share=0.5) for line in lines], share))
    for source, share in PUBLIC_SOURCES.items():
        queues.append((_by_new_words(read_lines(text / source)), share))
    queues = [(held_out.removed_from(lines), share) for lines, share in queues]
    chosen = [
        sentence
        for turn in range(rounds)
        for lines, share in queues
        for sentence in lines[turn * share : (turn + 1) * share]
    ]
    return chosen[:count]


def _word_lists(names: Names, count: int) -> list[str]:
    """Return runs of rarer words and names in no order, which can only be heard, not guessed."""
    hindi = [w for w in top_n_list("hi", 20_000)[300:] if regex.fullmatch(r"\p{Deva}{3,}", w)]
    english = [w for w in top_n_list("en", 12_000)[300:] if regex.fullmatch("[a-z]{4,}", w)]
    links = list(islice((w for w in top_n_list("hi", 100) if script_of(w) == "Deva"), 40))
    pools, rng = [hindi, english, links, ["<place>", "<name>"]], random.Random(0)
    lines = (
        " ".join(map(rng.choice, rng.choices(pools, [3, 3, 2, 1], k=rng.randint(4, 9))))
        for _ in range(count)
    )
    return [names.fill(line, invented_share=0.5) for line in lines]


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
