"""An epoch of utterances and of text without speech. A batch depends on its number alone."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from csasr.lattice.lattice import Lattice
from csasr.llm.config import LlmTrainConfig
from csasr.llm.lists import ListMaker, listed_words
from csasr.llm.network import SpeechLlm
from csasr.llm.prompt import Prompt
from csasr.llm.speech import Floats, Speech, make_speech
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import spoken_words

# The first pass's LM knows the training sentences. With less weight, it errs as it will on others.
_LM_SHARES = 0.4, 1.0


class Recordings(Protocol):
    """Training speech and its first pass."""

    @property
    def texts(self) -> Sequence[str]: ...

    def read(
        self, number: int, copy: int, hotwords: Sequence[str], lm_share: float
    ) -> tuple[Floats, Lattice]:
        """Return one augmented copy's `Speech.heard`, and its lattice.

        The search listens for the hotwords, and gives its LM this share of the usual weight.
        """


class Corpus(NamedTuple):
    recordings: Recordings
    sentences: Sequence[str]  # Without speech.
    spelling: SpellingTable
    languages: Sequence[str]


class Batch(NamedTuple):
    """The arrays have an entry for each target. The last class of language is "other"."""

    prompt: Prompt
    languages: NDArray[np.int64]
    listed: NDArray[np.bool_]


class Epoch:
    def __init__(
        self,
        number: int,
        corpus: Corpus,
        lists: ListMaker,
        network: SpeechLlm,
        config: LlmTrainConfig,
    ) -> None:
        self._number, self._corpus, self._lists = number, corpus, lists
        self._network, self._config = network, config
        # The epochs go through the sentences in turn.
        order = np.random.default_rng(config.seed).permutation(len(corpus.sentences))
        count = min(config.text_sentences, len(order))
        unspoken = np.roll(order, -number * count)[:count]
        rng, spoken = np.random.default_rng([config.seed, number]), corpus.recordings.texts
        groups = [
            (has_speech, group)
            for has_speech, texts, numbers in [
                (True, spoken, rng.permutation(len(spoken))),
                (False, corpus.sentences, unspoken),
            ]
            for group in _grouped(texts, numbers, config.batch_words / (1 + has_speech))
        ]
        self._groups = [groups[at] for at in rng.permutation(len(groups))]

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, index: int) -> Batch:
        (has_speech, numbers), corpus = self._groups[index], self._corpus
        rng = np.random.default_rng([self._config.seed, self._number, index])
        source = corpus.recordings.texts if has_speech else corpus.sentences
        tagged = [spoken_words(source[number], corpus.spelling) for number in numbers]
        texts = [[word for word, _ in own] for own in tagged]
        hotwords = self._lists.draw(texts, rng)
        prompt, labels = Prompt(self._network.vocabulary, hotwords), []
        classes, other = (
            {lang: at for at, lang in enumerate(corpus.languages)},
            len(corpus.languages),
        )
        for number, own, words in zip(numbers, tagged, texts, strict=True):
            start = prompt.open(self._speech(number, hotwords, rng) if has_speech else None)
            sizes, marks = prompt.add_text(start, words), listed_words(words, hotwords)
            for (_, lang), size, is_listed in zip(own, sizes, marks, strict=True):
                labels += [(classes.get(lang, other), is_listed)] * size
            labels.append((other, False))
        languages, listed = np.array(labels, np.int64).T
        return Batch(prompt, languages.copy(), listed.astype(bool))

    def _speech(self, number: int, hotwords: Sequence[str], rng: np.random.Generator) -> Speech:
        network, config = self._network, self._config
        copy, lm_share = self._number % config.copies, rng.uniform(*_LM_SHARES)
        heard, lattice = self._corpus.recordings.read(number, copy, hotwords, lm_share)
        speech = make_speech(heard, lattice, network.vocabulary, network.config)
        return speech.hiding(config.word_dropout, rng)


def _grouped(texts: Sequence[str], numbers: NDArray[np.intp], words: float) -> list[list[int]]:
    """Cut the numbers into runs whose texts have about so many words."""
    ends = np.cumsum([len(texts[number].split()) + 1 for number in numbers]) // words
    groups = np.split(numbers, np.flatnonzero(np.diff(ends)) + 1)
    return [group.tolist() for group in groups if len(group)]
