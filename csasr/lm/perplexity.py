"""How well a model predicts a text: overall, and where the language switches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csasr.batching import batched
from csasr.errors import CsasrError
from csasr.lm.ngram import BOS, NEVER, UNK, NgramModel

_SENTENCES_AT_ONCE = 2000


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
    counts, sums = Counter[str](), defaultdict[str, float](float)
    for block in batched(filter(None, sentences), _SENTENCES_AT_ONCE):
        stream = model.encode_sentences((word for word, _ in sentence) for sentence in block)
        scores, is_oov = model.score_stream(stream), stream == UNK
        is_switch = np.array([flag for sentence in block for flag in _switches(sentence)])
        counts.update(sentences=len(block), words=sum(map(len, block)))
        for kind, chosen in {
            "all": stream != BOS,
            "known": (stream != BOS) & ~is_oov,
            "switches": is_switch,
            "known switches": is_switch & ~is_oov,
        }.items():
            counts[kind] += int(chosen.sum())
            sums[kind] += scores[chosen].sum()
    if not counts:
        raise CsasrError("The text has no words to measure perplexity on.")
    over = {kind: float(np.exp(-sums[kind] / counts[kind])) for kind in sums if counts[kind]}
    oovs = counts["all"] - counts["known"]
    can_score_oovs = model.log_prob[1 + UNK] > NEVER / 2 or not oovs
    return Perplexity(
        sentences=counts["sentences"],
        words=counts["words"],
        oovs=oovs,
        perplexity=over["known"],
        perplexity_with_oovs=over["all"] if can_score_oovs else None,
        switches=counts["switches"],
        switch_oovs=counts["switches"] - counts["known switches"],
        switch_perplexity=over.get("known switches"),
    )


def _switches(sentence: Sequence[tuple[str, str]]) -> list[bool]:
    """Return a flag for `<s>`, each word and `</s>`. A class has no language to switch to."""
    changes = (bool(a and b) and a != b for (_, a), (_, b) in pairwise(sentence))
    return [False, False, *changes, False]
