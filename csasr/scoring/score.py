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
from csasr.scoring.languages import is_homograph, switch_time_errors
from csasr.scoring.matching import WILDCARD_ID, Texts
from csasr.scoring.pairing import Pairing, pair_utterances
from csasr.scoring.ragged import Ints, Mask, Ragged, numbering
from csasr.scoring.rates import Bootstrap, Interval, Rate, Tally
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
        self.spoken = self.texts.refs.values != WILDCARD_ID
        if not self.spoken.any():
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
        return 100 * int(wrong.sum() + self.alignment.inserted.sum()) / int(self.spoken.sum())

    @cached_property
    def rates(self) -> dict[str, Rate]:
        """The error rates, by their keys in `to_json`."""
        rates = {}
        for name, counts in self._errors.items():
            words, substituted, deleted, inserted = counts.sum(axis=1).tolist()
            interval = self.bootstrap.interval(*_tally(counts))
            rates[name] = Rate(words, substituted, deleted, inserted, interval)
        return rates

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        """Each utterance's part in the error rates and language accuracies."""
        return {name: _tally(counts) for name, counts in self._errors.items()} | self._accuracies

    def tally(self, words: Mask) -> Tally:
        """Return MER's errors at these reference words, with the insertions that they own."""
        return _tally(self._count(self.alignment, words))

    @cached_property
    def accuracies(self) -> dict[str, tuple[float | None, Interval | None, int]]:
        """The percentages of words with the reference's language, with intervals and counts."""
        return {
            name: (tally.percent, self.bootstrap.interval(*tally), int(tally.totals.sum()))
            for name, tally in self._accuracies.items()
        }

    @property
    def language_accuracy(self) -> tuple[float | None, Interval | None, int]:
        return self.accuracies["language_accuracy"]

    @cached_property
    def switch_time_error(self) -> float | None:
        """The median in seconds. None without true times, or if half the switches are missed."""
        errors = switch_time_errors(self.pairing.refs, self.pairing.hyps)
        median = float(np.median(errors)) if len(errors) else np.inf
        return median if np.isfinite(median) else None

    @property
    def switch_basis(self) -> str:
        """Whether switch-point MER is "timed" or "untimed"."""
        return "timed" if self._switch_words[1] else "untimed"

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap([ref.speaker for ref in self.pairing.refs], self._seed)

    def to_json(self) -> dict[str, Any]:
        """Return a flat object: the rates in percent or None, then their counts and intervals."""
        refs = self.pairing.refs
        return {
            **{name: rate.percent for name, rate in self.rates.items()},
            **{name: percent for name, (percent, _, _) in self.accuracies.items()},
            "switch_time_error": self.switch_time_error,
            "switch_mer_basis": self.switch_basis,
            "embedded_language": self.embedded,
            "bootstrap_unit": self.bootstrap.unit,
            "utterances": len(refs),
            "missing_hypotheses": len(self.pairing.missing),
            "extra_hypotheses": len(self.pairing.extra),
            "empty_references": sum(not ref.words for ref in refs),
            "tagged_references": sum(bool(ref.words) and not ref.languages for ref in refs),
            "switch_points": len(self.switches[0]),
            **{
                f"{name}_{key}": list(value) if isinstance(value, tuple) else value
                for name, rate in self.rates.items()
                for key, value in asdict(rate).items()
            },
            **{
                f"{name}_{key}": value
                for name, (_, interval, words) in self.accuracies.items()
                for key, value in (("words", words), ("interval", interval and list(interval)))
            },
        }

    @cached_property
    def languages(self) -> tuple[Ragged, dict[str, int]]:
        refs = self.pairing.refs
        tagged = iter(
            self._tagging.result() if self._tagging else tag_references(untagged_texts(refs))
        )
        rows = [ref.languages or next(tagged) for ref in refs]
        ids = numbering()
        return Ragged.encode(rows, ids), dict(ids)

    @cached_property
    def switches(self) -> tuple[Ints, Ints]:
        return find_switches(self.languages[0], self.spoken)

    @cached_property
    def _switch_words(self) -> tuple[Mask, bool]:
        return switch_words(self.pairing.refs, self.texts.refs, *self.switches)

    def _embedded_words(self) -> Mask:
        languages, ids = self.languages
        mixed = np.isin(languages.rows, languages.rows[self.switches[0]])
        return mixed & (languages.values == ids.get(self.embedded, -1))

    @cached_property
    def _errors(self) -> dict[str, Ints]:
        mixed, plain = self.alignment, self.texts.align_exactly()
        errors = {
            "mer": self._count(mixed, self.spoken, mixed.inserted),
            "wer": self._count(plain, self.spoken, plain.inserted),
            "switch_mer": self._count(mixed, self._switch_words[0]),
            "pier": self._count(mixed, self._embedded_words()),
        }
        own_lists = [ref.hotwords for ref in self.pairing.refs]
        has_list = self._hotwords is not None or any(own is not None for own in own_lists)
        if has_list:
            in_ref, in_hyp = biased_words(self.texts, self._hotwords or (), own_lists)
            for name, alignment in (("mer", mixed), ("wer", plain)):
                errors[f"b_{name}"] = self._count(alignment, in_ref, in_hyp)
                errors[f"u_{name}"] = self._count(alignment, ~in_ref, ~in_hyp)
        languages, ids = self.languages
        for lang in sorted(ids):
            if (words := self.spoken & (languages.values == ids[lang])).any():
                errors[f"{lang}_mer"] = self._count(mixed, words)
                if has_list:
                    inserted = in_hyp & words[mixed.owners] & (mixed.owners >= 0)
                    errors[f"{lang}_b_mer"] = self._count(mixed, words & in_ref, inserted)
        return errors

    def _count(self, alignment: Alignment, words: Mask, hyp_words: Mask | None = None) -> Ints:
        """Count the errors at `words`, with the insertions that they own or else `hyp_words`.

        The rows are words, substitutions, deletions and insertions, and the columns utterances.
        """
        refs, words = self.texts.refs, words & self.spoken
        if hyp_words is None:
            hyp_words = words[alignment.owners] & (alignment.owners >= 0)
        wrong = (
            refs.count(words & (alignment.outcomes == kind)) for kind in (SUBSTITUTED, DELETED)
        )
        insertions = self.texts.hyps.count(hyp_words & alignment.inserted)
        return np.stack([refs.count(words), *wrong, insertions])

    @cached_property
    def _accuracies(self) -> dict[str, Tally]:
        """Only hypotheses that state their languages count: tagging them would test the tagger."""
        languages, ids = self.languages
        hyps, partners = self.pairing.hyps, self.alignment.partners
        labelled = np.array([bool(hyp.languages) for hyp in hyps])
        aligned = self.spoken & (partners >= 0) & labelled[languages.rows]
        right = homographs = np.zeros_like(aligned)
        if aligned.any():
            rows = [hyp.languages or [""] * len(hyp.words) for hyp in hyps]
            theirs = Ragged.encode(rows, defaultdict(lambda: -1, ids))
            right = languages.values == theirs.values[partners]
            homographs = np.array([is_homograph(w) for ref in self.pairing.refs for w in ref.words])
        correct = aligned & (self.alignment.outcomes != SUBSTITUTED)
        chosen = {
            "language_accuracy": aligned,
            "correct_language_accuracy": correct & ~homographs,
            "homograph_language_accuracy": correct & homographs,
        }
        count = languages.count
        return {name: Tally(count(words & right), count(words)) for name, words in chosen.items()}


def _tally(counts: Ints) -> Tally:
    return Tally(counts[1:].sum(axis=0), counts[0])
