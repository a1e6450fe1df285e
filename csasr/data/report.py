"""What preparation kept, changed and dropped."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from csasr.data.entries import Problem

FORMAT_VERSION = 1

_IDS_SHOWN = 5
_TAGS_SHOWN = 10


@dataclass(frozen=True)
class SetSummary:
    cuts: int
    seconds: float
    speakers: int


@dataclass
class PrepareReport:
    sets: dict[str, SetSummary] = field(default_factory=dict)
    # "speaker", "recording" or "utterance", if dev or test was split from train.
    split_by: str | None = None
    dropped: list[Problem] = field(default_factory=list)
    # Utterances that were kept, but trimmed or otherwise worth a look.
    flagged: list[Problem] = field(default_factory=list)
    unknown_tags: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """Return the whole report, with every id."""
        return {
            "format_version": FORMAT_VERSION,
            "sets": {name: asdict(summary) for name, summary in self.sets.items()},
            "split_by": self.split_by,
            "dropped": _listed(self.dropped),
            "flagged": _listed(self.flagged),
            "unknown_tags": dict(self.unknown_tags.most_common()),
            "warnings": self.warnings,
        }

    def summary(self) -> str:
        """Return the report for a terminal, with the first few ids of each cause."""
        lines = [
            f"{name}: {summary.cuts} cuts, {_duration(summary.seconds)}"
            + (f", {summary.speakers} speakers" if summary.speakers > 1 else "")
            for name, summary in self.sets.items()
        ]
        if self.split_by:
            lines.append(f"Split by {self.split_by}.")
        lines += describe("Dropped", self.dropped) + describe("Kept", self.flagged)
        if self.unknown_tags:
            tags = [f"{tag} ({count})" for tag, count in self.unknown_tags.most_common()]
            lines.append(f"Unknown transcribers' tags: {_first(tags, _TAGS_SHOWN)}")
        return "\n".join(lines + self.warnings)


def describe(verb: str, problems: list[Problem]) -> list[str]:
    """Return two lines for each cause: its count with some ids, and its first case in full."""
    lines = []
    for cause, cases in _by_cause(problems).items():
        ids = _first([case.id for case in cases], _IDS_SHOWN)
        lines += [f"{verb} {len(cases)}, {cause}: {ids}", f"    {cases[0].detail}"]
    return lines


def _by_cause(problems: list[Problem]) -> dict[str, list[Problem]]:
    causes = defaultdict(list)
    for problem in problems:
        causes[problem.cause].append(problem)
    return causes


def _listed(problems: list[Problem]) -> dict[str, Any]:
    return {
        cause: {"count": len(cases), "cases": [{"id": c.id, "detail": c.detail} for c in cases]}
        for cause, cases in _by_cause(problems).items()
    }


def _first(items: list[str], count: int) -> str:
    more = f" and {len(items) - count} more" if len(items) > count else ""
    return ", ".join(items[:count]) + more


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.2f} h" if seconds >= 360 else f"{seconds:.1f} s"
