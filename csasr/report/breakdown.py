"""MER by language, distance from the switch, SNR, codec and speaker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csasr.report.run import Clip
from csasr.report.systems import Scored
from csasr.scoring.ragged import Ints, Mask
from csasr.scoring.rates import Interval
from csasr.scoring.score import Scores

UNKNOWN = "unknown"
MAX_ROWS = 10
PLACES = (
    "3 or more words before",
    "2 words before",
    "the last word before",
    "the first word after",
    "2 words after",
    "3 or more words after",
    "utterances with no switch",
)
_SNR_EDGES = (0, 5, 10, 15, 20, 25, 30)


@dataclass(frozen=True)
class Estimate:
    percent: float
    interval: Interval | None = None

    @property
    def verdict(self) -> str:
        """For a change in errors: "better" or "worse" if its interval leaves out 0."""
        low, high = self.interval or (0, 0)
        return "worse" if low > 0 else "better" if high < 0 else ""


@dataclass(frozen=True)
class Row:
    """Some reference words, each system's MER on them, and the second's less the first's."""

    label: str
    words: int
    rates: list[Estimate]
    change: Estimate | None


@dataclass(frozen=True)
class Table:
    """The rows that are drawn, and if they sum up many groups, `every` one of those."""

    rows: list[Row]
    every: Sequence[Row] = ()

    @property
    def top(self) -> float:
        """The percentage that fills a bar."""
        rates = [rate for row in self.rows for rate in row.rates]
        highest = max(rate.percent for rate in rates)
        reach = max(rate.interval[1] if rate.interval else 0 for rate in rates)
        return max(highest, min(reach, 1.5 * highest), 1)


class Breakdown:
    def __init__(self, scored: Sequence[Scored], clips: Sequence[Clip]) -> None:
        self._scored, self._clips, self._scores = scored, clips, scored[0].scores

    def overall(self) -> Row:
        return self._of_utterances("all", np.ones(len(self._clips), np.bool_))

    def by_language(self) -> Table:
        languages, ids = self._scores.languages
        return _table([self._of_words(lang, languages.values == ids[lang]) for lang in sorted(ids)])

    def by_distance(self) -> Table:
        places = _places(self._scores)
        return _table([self._of_words(label, places == i) for i, label in enumerate(PLACES)])

    def by_snr(self) -> Table:
        snrs = np.array([clip.snr_db for clip in self._clips], np.float64)
        bands = np.where(np.isnan(snrs), -1, np.digitize(snrs, _SNR_EDGES))
        labels = [f"{low} to {low + 5} dB" for low in _SNR_EDGES[:-1]]
        labels = [f"below {_SNR_EDGES[0]} dB", *labels, f"{_SNR_EDGES[-1]} dB or more"]
        rows = [self._of_utterances(label, bands == i) for i, label in enumerate(labels)]
        return _table([*rows, self._of_utterances(UNKNOWN, bands < 0)])

    def by_codec(self) -> Table:
        return self._by_name([clip.codec for clip in self._clips])

    def by_speaker(self) -> Table:
        return self._by_name([clip.reference.speaker for clip in self._clips])

    def _by_name(self, names: Sequence[str | None]) -> Table:
        """Put first the groups with the most errors beyond what their number of words explains."""
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        labels = [name or UNKNOWN for name in numbers]
        groups = np.array([numbers[name] for name in names])
        words = np.bincount(groups, self._scored[0].words)
        errors = np.array([np.bincount(groups, own.errors) for own in self._scored])
        excess = errors[-1] - words * errors[-1].sum() / words.sum()
        order = [group for group in np.argsort(-excess, kind="stable") if words[group]]
        shown = order if len(order) <= MAX_ROWS else order[: MAX_ROWS - 1]
        rows = [self._of_utterances(labels[group], groups == group) for group in shown]
        if shown == order:
            return Table(rows)
        rest = f"the other {len(order) - len(shown):,}"
        percents = (100 * errors / np.maximum(words, 1)).T.tolist()
        every = [
            Row(labels[group], int(words[group]), list(map(Estimate, percents[group])), None)
            for group in order
        ]
        return Table([*rows, self._of_utterances(rest, ~np.isin(groups, shown))], every)

    def _of_words(self, label: str, chosen: Mask) -> Row:
        tallies = [own.scores.tally(chosen) for own in self._scored]
        return self._row(label, [tally.counts for tally in tallies], tallies[0].totals)

    def _of_utterances(self, label: str, chosen: Mask) -> Row:
        errors = [own.errors * chosen for own in self._scored]
        return self._row(label, errors, self._scored[0].words * chosen)

    def _row(self, label: str, errors: Sequence[Ints], words: Ints) -> Row:
        total = int(words.sum())

        def estimate(counts: Ints) -> Estimate:
            interval = self._scores.bootstrap.interval(counts, words)
            return Estimate(100 * int(counts.sum()) / max(total, 1), interval)

        change = estimate(errors[1] - errors[0]) if len(errors) > 1 else None
        return Row(label, total, list(map(estimate, errors)), change)


def _table(rows: Sequence[Row]) -> Table:
    return Table([row for row in rows if row.words])


def _places(scores: Scores) -> Ints:
    """Return each reference word's index in `PLACES`, by the nearest switch of its utterance.

    A word as near to one as to the next counts as after the first.
    """
    rows = scores.texts.refs.rows
    # With utterances set far apart, a switch of another one is never near.
    far = len(rows) + 1
    positions = np.cumsum(scores.spoken) + 2 * far * rows
    switches = np.concatenate(
        [[-2 * far], positions[scores.switches[1]], [positions[-1] + 2 * far]]
    )
    following = np.searchsorted(switches, positions, side="right")
    after, before = positions - switches[following - 1] + 1, switches[following] - positions
    places = np.where(after <= before, 2 + np.minimum(after, 3), 3 - np.minimum(before, 3))
    return np.where(np.minimum(after, before) < far, places, len(PLACES) - 1)
