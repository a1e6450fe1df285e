"""Every measure of a set of hypotheses. docs/scoring.md defines them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from csasr.errors import CsasrError
from csasr.scoring.alignment import DELETED, SUBSTITUTED, Alignment
from csasr.scoring.biasing import biased_words
from csasr.scoring.matching import WILDCARD_ID, Texts
from csasr.scoring.pairing import Pairing, pair_utterances
from csasr.scoring.ragged import Ints, Mask, Ragged, numbering
from csasr.scoring.rates import Bootstrap, Interval, Rate
from csasr.scoring.switches import find_switches, switch_words, tag_references, untagged_texts
from csasr.scoring.utterances import Utterance


def score(
    refs: Mapping[str, Utterance],
    hyps: Mapping[str, Utterance],
    hotwords: Iterable[str] | None = None,
    embedded: str = "en",
    seed: int = 0,
) -> "Scores":
    """Score hypotheses against references, paired by id.

    Args:
        hotwords: The phrases of B-MER and U-MER, beside any that a reference has of its own.
        embedded: The language whose words PIER counts.
        seed: Of the bootstrap.
    """
    return Scores(pair_utterances(refs, hyps), hotwords, embedded, seed)


class Scores:
    """Each measure is worked out when first read, so `.mer` alone is quick enough for tuning."""

    def __init__(
        self, pairing: Pairing, hotwords: Iterable[str] | None, embedded: str, seed: int
    ) -> None:
        self.pairing = pairing
        self.embedded = embedded
        self.texts = Texts.encode([u.words for u in pairing.refs], [u.words for u in pairing.hyps])
        self._hotwords = None if hotwords is None else list(hotwords)
        self._seed = seed
        self._tagging: Future[list[list[str]]] | None = None
        self._spoken = self.texts.refs.values != WILDCARD_ID
        if not self._spoken.any():
            raise CsasrError(
                "the references have no words to score. Each line needs an id, a space and a text."
            )

    def start_tagging(self, executor: Executor) -> None:
        """Have the references' languages found there, while the words are aligned here."""
        self._tagging = executor.submit(tag_references, untagged_texts(self.pairing.refs))
        _ = self.alignment

    @cached_property
    def alignment(self) -> Alignment:
        """MER's alignment, on which every measure but the plain WERs is counted."""
        return self.texts.align_across_scripts()

    @cached_property
    def mer(self) -> float:
        """The mixed error rate, in percent."""
        wrong = np.isin(self.alignment.outcomes, (SUBSTITUTED, DELETED))
        return 100 * int(wrong.sum() + self.alignment.inserted.sum()) / int(self._spoken.sum())

    @cached_property
    def rates(self) -> dict[str, Rate]:
        """The error rates, by their keys in `to_json`."""
        mixed, plain = self.alignment, self.texts.align_exactly()
        rates = {
            "mer": self._rate(mixed, self._spoken, mixed.inserted),
            "wer": self._rate(plain, self._spoken, plain.inserted),
            "switch_mer": self._rate(mixed, self._switch_words[0]),
            "pier": self._rate(mixed, self._embedded_words()),
        }
        own_lists = [ref.hotwords for ref in self.pairing.refs]
        if self._hotwords is not None or any(own is not None for own in own_lists):
            in_ref, in_hyp = biased_words(self.texts, self._hotwords or (), own_lists)
            for name, alignment in (("mer", mixed), ("wer", plain)):
                rates[f"b_{name}"] = self._rate(alignment, in_ref, in_hyp)
                rates[f"u_{name}"] = self._rate(alignment, ~in_ref, ~in_hyp)
        languages, ids = self._languages
        for lang in sorted(ids):
            if (words := self._spoken & (languages.values == ids[lang])).any():
                rates[f"{lang}_mer"] = self._rate(mixed, words)
        return rates

    @cached_property
    def language_accuracy(self) -> tuple[float | None, Interval | None, int]:
        """The percentage of aligned words with the reference's language, its interval and count.

        Only hypotheses that state their languages count: tagging them would measure the tagger.
        """
        languages, ids = self._languages
        hyps = self.pairing.hyps
        labelled = np.array([bool(hyp.languages) for hyp in hyps])
        compared = self._spoken & (self.alignment.partners >= 0) & labelled[languages.rows]
        if not compared.any():
            return None, None, 0
        rows = [hyp.languages or [""] * len(hyp.words) for hyp in hyps]
        theirs = Ragged.encode(rows, defaultdict(lambda: -1, ids))
        right = compared & (languages.values == theirs.values[self.alignment.partners])
        interval = self.bootstrap.interval(languages.count(right), languages.count(compared))
        return 100 * int(right.sum()) / int(compared.sum()), interval, int(compared.sum())

    @property
    def switch_basis(self) -> str:
        """Whether switch-point MER is "timed" or "untimed"."""
        return "timed" if self._switch_words[1] else "untimed"

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap([ref.speaker for ref in self.pairing.refs], self._seed)

    def to_json(self) -> dict[str, Any]:
        """Return a flat object: the rates in percent or None, then their counts and intervals."""
        accuracy, interval, compared = self.language_accuracy
        refs = self.pairing.refs
        return {
            **{name: rate.percent for name, rate in self.rates.items()},
            "language_accuracy": accuracy,
            "switch_mer_basis": self.switch_basis,
            "embedded_language": self.embedded,
            "bootstrap_unit": self.bootstrap.unit,
            "utterances": len(refs),
            "missing_hypotheses": len(self.pairing.missing),
            "extra_hypotheses": len(self.pairing.extra),
            "empty_references": sum(not ref.words for ref in refs),
            "tagged_references": sum(bool(ref.words) and not ref.languages for ref in refs),
            "switch_points": len(self._switches[0]),
            **{
                f"{name}_{key}": list(value) if isinstance(value, tuple) else value
                for name, rate in self.rates.items()
                for key, value in asdict(rate).items()
            },
            "language_accuracy_words": compared,
            "language_accuracy_interval": interval and list(interval),
        }

    @cached_property
    def _languages(self) -> tuple[Ragged, dict[str, int]]:
        refs = self.pairing.refs
        tagged = iter(
            self._tagging.result() if self._tagging else tag_references(untagged_texts(refs))
        )
        rows = [ref.languages or next(tagged) for ref in refs]
        ids = numbering()
        return Ragged.encode(rows, ids), dict(ids)

    @cached_property
    def _switches(self) -> tuple[Ints, Ints]:
        return find_switches(self._languages[0], self._spoken)

    @cached_property
    def _switch_words(self) -> tuple[Mask, bool]:
        return switch_words(self.pairing.refs, self.texts.refs, *self._switches)

    def _embedded_words(self) -> Mask:
        languages, ids = self._languages
        mixed = np.isin(languages.rows, languages.rows[self._switches[0]])
        return mixed & (languages.values == ids.get(self.embedded, -1))

    def _rate(self, alignment: Alignment, words: Mask, hyp_words: Mask | None = None) -> Rate:
        """Count the errors at `words`, with the insertions that they own or else `hyp_words`."""
        refs, words = self.texts.refs, words & self._spoken
        if hyp_words is None:
            hyp_words = words[alignment.owners] & (alignment.owners >= 0)
        totals = refs.count(words)
        substitutions = refs.count(words & (alignment.outcomes == SUBSTITUTED))
        deletions = refs.count(words & (alignment.outcomes == DELETED))
        insertions = self.texts.hyps.count(hyp_words & alignment.inserted)
        interval = self.bootstrap.interval(substitutions + deletions + insertions, totals)
        counts = int(substitutions.sum()), int(deletions.sum()), int(insertions.sum())
        return Rate(int(totals.sum()), *counts, interval)
