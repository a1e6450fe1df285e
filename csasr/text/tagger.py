"""The language of each word of a sentence.

Script decides it, but for Latin words: a small network tells English from romanised Hindi by each
word's spelling, its two neighbours on either side, and the sentence as a whole.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import compress

import numpy as np
import regex

from csasr.text.memo import memo
from csasr.text.model_files import Array, load_model
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.scripts import LATIN, NUMERIC, SCRIPT_LANGUAGES, UNKNOWN_SCRIPT, script_of
from csasr.text.word_evidence import WordEvidence

REACH = 2
UNDETERMINED = "und"

_ADDRESS = regex.compile(r"^\W*(https?:|www\.)|@\w|\w\.(com|co|in|org|net|ly)(/|\W*$)", regex.I)


class Tagger:
    """The trained model.

    Args:
        arrays: Those of `WordEvidence`; the `words` that have their own row of `embeddings` (row 0
            is for all others); and the weights of the hidden and output layers.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays
        self._evidence = WordEvidence(arrays)
        self._rows = {word: row for row, word in enumerate(arrays["words"].tolist(), start=1)}
        sentence = arrays["sentence_weights"]
        windows = arrays["window_weights"].reshape(-1, *sentence.shape)
        self._weights = np.concatenate([windows, sentence[None]])
        self._inputs = lru_cache(maxsize=1 << 15)(self._hidden_inputs)
        self._is_foreign = memo(self._is_foreign_to_english)
        self._edge = [np.zeros_like(self._inputs("a"))] * REACH

    def are_hindi(self, words: Sequence[str]) -> list[bool]:
        """Tell which of these Latin words are Hindi: none, unless one is foreign to English."""
        foreign = list(map(self._is_foreign, words))
        verdicts = self._run_network(words) if any(foreign) else foreign
        return verdicts if any(compress(foreign, verdicts)) else [False] * len(words)

    def _run_network(self, words: Sequence[str]) -> list[bool]:
        inputs = np.array([*self._edge, *map(self._inputs, words), *self._edge])
        by_word, by_place, by_unit = inputs.strides
        # Entry [word, place] is what the neighbour in that place of its window gives to the word.
        shape = len(words), 2 * REACH + 1, inputs.shape[2]
        strides = by_word, by_word + by_place, by_unit
        windows: Array = np.ndarray(shape, np.float32, inputs, 0, strides)
        hidden = np.add.reduce(windows, axis=1)
        hidden += np.add.reduce(inputs[:, -1]) / len(words) + self._arrays["hidden_bias"]
        return (np.maximum(hidden, 0).dot(self._arrays["output_weights"]) > 0).tolist()

    def is_plainly_hindi(self, word: str) -> bool:
        """Tell whether a Latin word is common in Hindi, and neither English nor a name."""
        word = self._evidence.plain(word)
        english, hindi, name = self._evidence.listed(word)
        is_common = hindi >= (6 if name else 4.5) and len(word) > 2
        return is_common and english < 3.7 and hindi - english > 2

    def _is_foreign_to_english(self, word: str) -> bool:
        english, hindi, _ = self._evidence.listed(self._evidence.plain(word))
        return english < 2.5 or hindi - english > min(0.5 + 1.4 * (english - 2.5), 1.9)

    def _hidden_inputs(self, word: str) -> Array:
        """Return a word's input to the hidden layer from each place of a window, and as context."""
        word = self._evidence.plain(word)
        embedding = self._arrays["embeddings"][self._rows.get(word, 0)]
        vector = np.concatenate([self._evidence.of(word).features(), embedding], dtype=np.float32)
        return vector @ self._weights


@cache
def _shipped_tagger() -> Tagger:
    return Tagger(load_model("tagger"))


def tag_words(words: Sequence[str]) -> list[str]:
    """Return the ISO 639 language of each normalised word of one sentence.

    A number has the language of the word after it, or else before it. A writer who uses Devanagari
    keeps Latin letters for English, so there a Latin word must be plainly Hindi to count as such.

    >>> tag_words("main to office me hoon".split())
    ['hi', 'hi', 'en', 'hi', 'hi']
    """
    scripts, langs = list(map(_script, words)), list(map(_by_script, words))
    latin = [at for at, script in enumerate(scripts) if script == LATIN]
    if latin:
        native = len(words) - sum(map(scripts.count, (LATIN, NUMERIC, UNKNOWN_SCRIPT)))
        verdicts = _are_hindi([words[at] for at in latin], native)
        for at, is_hindi in zip(latin, verdicts, strict=True):
            langs[at] = "hi" if is_hindi else "en"
    return _filled(langs)


def tag_line(line: str) -> list[str]:
    """Return a language for each whitespace-separated token of a raw line.

    A token of several words has its first word's. Punctuation, emoji, tags, @mentions and URLs
    take their neighbour's, as numbers do, and are no part of the context.
    """
    tokens = [[] if _ADDRESS.search(token) else normalise(token) for token in line.split()]
    langs = iter(tag_words([word for words in tokens for word in words]))
    by_token = ([next(langs) for _ in words] for words in tokens)
    return _filled([own[0] if own else "" for own in by_token])


@memo
def _script(word: str) -> str:
    return NUMERIC if word == UNINTELLIGIBLE else script_of(word)


@memo
def _by_script(word: str) -> str:
    script = _script(word)
    if script == NUMERIC:
        letters = "".join(filter(str.isalpha, word)) if word != UNINTELLIGIBLE else ""
        return SCRIPT_LANGUAGES.get(script_of(letters), "")
    return SCRIPT_LANGUAGES.get(script, UNDETERMINED)


def _are_hindi(latin: Sequence[str], native_count: int) -> list[bool]:
    """Judge Latin words one by one among a native script, unless many are plainly Hindi."""
    if len(latin) <= 4 * native_count:
        plainly = list(map(_is_plainly_hindi, latin))
        if sum(plainly) < max(2, len(latin) / 4):
            return plainly
    return _shipped_tagger().are_hindi(latin)


@memo
def _is_plainly_hindi(word: str) -> bool:
    return _shipped_tagger().is_plainly_hindi(word)


def _filled(langs: list[str]) -> list[str]:
    """Give each gap the next language, or at the end the last one, or with none at all English."""
    if "" in langs:
        following = next(filter(None, reversed(langs)), "en")
        for at in reversed(range(len(langs))):
            langs[at] = following = langs[at] or following
    return langs
