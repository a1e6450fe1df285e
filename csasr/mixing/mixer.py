"""Code-switched sentences, drawn from the swaps that a text allows."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

from csasr.errors import CsasrError
from csasr.mixing.config import MixerConfig
from csasr.mixing.equivalence import Swap, Words, equivalent_swaps
from csasr.mixing.parallel import Sentence, parallel_sentences, read_sentence_lines
from csasr.mixing.phrases import PhraseList
from csasr.mixing.tables import read_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    """A sentence in the matrix language, and the ways in which part of it may switch."""

    words: Words
    swaps: Sequence[Swap]

    def draw(self, switch_prob: float, rng: Random) -> Words:
        """Return the sentence with one swap or more, if it has any. Short phrases are likelier."""
        starts = sorted({swap.start for swap in self.swaps})
        rng.shuffle(starts)
        chosen: list[Swap] = []
        for start in starts:
            options = [s for s in self.swaps if s.start == start and self._fits(s, chosen)]
            if options and (not chosen or rng.random() < switch_prob):
                chosen += rng.choices(options, [1 / (s.end - s.start) for s in options])
        words = list(self.words)
        for swap in sorted(chosen, reverse=True):
            words[swap.start : swap.end] = swap.words
        return tuple(words)

    def _fits(self, swap: Swap, chosen: Sequence[Swap]) -> bool:
        for other in chosen:
            # Side by side, two phrases of a translation would lose the words between them.
            gap = swap.lang == other.lang and not (swap.listed or other.listed)
            if swap.start < other.end + gap and other.start < swap.end + gap:
                return False
        return sum(one.end - one.start for one in (swap, *chosen)) < len(self.words)


class Mixer:
    """A text, ready to mix.

    Attributes:
        languages: The matrix language, then the others.
        sentences, frames: One for each sentence of the text.
    """

    def __init__(self, config: MixerConfig) -> None:
        self._config = config
        listed, phrase_rows = read_table(config.phrases) if config.phrases else ((), [])
        if config.text.suffix.lower() in (".tsv", ".csv"):
            columns, rows = read_table(config.text)
            self.languages = self._choose(tuple(dict.fromkeys(columns + listed)))
            self.sentences = parallel_sentences(rows, self.languages)
        elif listed:
            self.languages = self._choose(listed)
            lines = read_sentence_lines(config.text)
            self.sentences = [Sentence({self.languages[0]: words}) for words in lines]
        else:
            raise CsasrError(
                f"{config.text}: text in one language needs a list of phrases. "
                "Parallel text is a table whose name ends in .tsv or .csv."
            )
        phrases = PhraseList(phrase_rows, self.languages, config.reversed_classes)
        self.frames = [self._frame(sentence, phrases) for sentence in self.sentences]
        stuck = sum(not frame.swaps for frame in self.frames)
        if stuck == len(self.frames):
            raise CsasrError(
                f"{config.text}: no sentence of '{self.languages[0]}' has a place to switch. "
                "If it is in another language, name that first in the languages to mix. Else give "
                "more text, the links between its words, or a list of phrases that it holds."
            )
        if stuck:
            logger.warning(
                "%s: %d of %d sentences have no place to switch, and stay as they are.",
                *(config.text, stuck, len(self.frames)),
            )

    def mixed(self) -> Iterator[Words]:
        """Go through the sentences without end, mixing each anew."""
        rng = Random(self._config.seed)
        return (frame.draw(self._config.switch_prob, rng) for frame in cycle(self.frames))

    def _choose(self, columns: tuple[str, ...]) -> tuple[str, ...]:
        chosen = tuple(dict.fromkeys(self._config.languages)) or columns
        if len(chosen) < 2 or not set(chosen) <= set(columns):
            raise CsasrError(
                f"{self._config.text}: cannot mix {', '.join(chosen)}. "
                f"Name two or more of the languages in the header: {', '.join(columns)}."
            )
        return chosen

    def _frame(self, sentence: Sentence, phrases: PhraseList) -> Frame:
        words = sentence.words[self.languages[0]]
        swaps = list(phrases.swaps(words))
        for lang, links in sentence.links.items():
            swaps += equivalent_swaps(links, sentence.words[lang], lang)
        return Frame(words, [swap for swap in swaps if swap.end - swap.start < len(words)])
