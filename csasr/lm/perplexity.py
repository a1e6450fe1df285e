"""How well a model predicts a text: overall, and where the language switches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.lm.ngram import BOS, NEVER, UNK, NgramModel


@dataclass(frozen=True)
class Perplexity:
    """Perplexities leave out words outside the vocabulary (OOVs), unless their name says so.

    Attributes:
        perplexity: Over the known words and the ends of the sentences.
        perplexity_with_oovs: With each OOV scored as `<unk>`; None if the model rules that out.
        switches: The words whose language differs from that of the word before them.
        switch_perplexity: Over the known words among those; None if there are none.
    """

    sentences: int
    words: int
    oovs: int
    perplexity: float
    perplexity_with_oovs: float | None
    switches: int
    switch_oovs: int
    switch_perplexity: float | None


def perplexity(model: NgramModel, sentences: Iterable[Sequence[tuple[str, str]]]) -> Perplexity:
    """Measure a model on sentences of (word, language) pairs."""
    sentences = [sentence for sentence in sentences if sentence]
    if not sentences:
        raise CsasrError("The text has no words to measure perplexity on.")
    stream = model.encode_sentences((word for word, _ in sentence) for sentence in sentences)
    scores = model.score_stream(stream)
    predicted, is_oov = stream != BOS, stream == UNK
    is_switch = np.array([flag for sentence in sentences for flag in _switches(sentence)])
    can_score_oovs = model.log_prob[1 + UNK] > NEVER / 2 or not is_oov.any()
    known_switches = scores[is_switch & ~is_oov]
    return Perplexity(
        sentences=len(sentences),
        words=sum(map(len, sentences)),
        oovs=int(is_oov.sum()),
        perplexity=_perplexity(scores[predicted & ~is_oov]),
        perplexity_with_oovs=_perplexity(scores[predicted]) if can_score_oovs else None,
        switches=int(is_switch.sum()),
        switch_oovs=int((is_switch & is_oov).sum()),
        switch_perplexity=_perplexity(known_switches) if len(known_switches) else None,
    )


def _switches(sentence: Sequence[tuple[str, str]]) -> list[bool]:
    """Return a flag for `<s>`, each word and `</s>`. A class has no language to switch to."""
    changes = (bool(a and b) and a != b for (_, a), (_, b) in pairwise(sentence))
    return [False, False, *changes, False]


def _perplexity(scores: NDArray[np.float64]) -> float:
    return float(np.exp(-scores.mean()))
