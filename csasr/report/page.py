"""The report's parts, put together by its template."""

import base64
import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from csasr.files import read_text, replacing
from csasr.report.breakdown import Breakdown
from csasr.report.config import ReportConfig
from csasr.report.confusions import Confusion, commonest
from csasr.report.curves import MAX_SWEPT, sweep_chart, training_charts
from csasr.report.examples import Example, examples
from csasr.report.systems import Scored, System, choose_sets, shared_clips

logger = logging.getLogger(__name__)

_TEMPLATES = Path(__file__).with_name("templates")
# The server's page has the same theme.css.
_SERVER_PAGE = Path(__file__).parents[1] / "server" / "page"


@dataclass(frozen=True)
class Section:
    """All that is shown of one set.

    Attributes:
        unpaired: How many of its ids are left out, as the two runs differ in them.
        changes: How many utterances have fewer errors in the second system, as many, and more.
    """

    name: str
    scored: list[Scored]
    unpaired: int
    changes: list[int]
    breakdown: Breakdown
    confusions: dict[str, list[Confusion]]
    examples: dict[str, list[Example]]


def write_report(
    path: Path, systems: Sequence[System], config: ReportConfig, sets: Sequence[str] = ()
) -> None:
    """Write the page of one system, or of two compared, on these sets or else on all."""
    sections = [_section(systems, name, config) for name in choose_sets(systems, sets)]
    script = read_text(_TEMPLATES / "report.js")
    environment = Environment(
        loader=FileSystemLoader([_TEMPLATES, _SERVER_PAGE]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"languages": _languages(sections), "compared": len(systems) > 1}
    page = environment.get_template("report.html").render(
        systems=list(zip(_names(systems), systems, strict=True)),
        runs=len({system.run.root for system in systems}),
        sections=sections,
        settings=_differing_settings(systems),
        training=training_charts(systems),
        sweep=sweep_chart(systems),
        max_swept=MAX_SWEPT,
        has_audio=config.audio and any(section.examples for section in sections),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as new:
        new.write_text(page, encoding="utf-8", errors="replace", newline="\n")


def _section(systems: Sequence[System], name: str, config: ReportConfig) -> Section:
    clips = shared_clips(systems, name)
    scored = [Scored(system, name, clips) for system in systems]
    if unpaired := len(set().union(*(own.held_out.clips for own in scored)) - clips.keys()):
        logger.warning("%s: utterances left out, as the runs differ in them: %d", name, unpaired)
    changes = np.bincount(np.sign(scored[-1].errors - scored[0].errors) + 1, minlength=3)
    rows = list(clips.values())
    parts = Breakdown(scored, rows), commonest(scored), examples(scored, rows, config)
    return Section(name, scored, unpaired, changes.tolist(), *parts)


def _names(systems: Sequence[System]) -> list[str]:
    """Name each run by as little of the end of its path as tells the two apart."""
    first, last = (system.run.root.resolve().parts for system in (systems[0], systems[-1]))
    size = next((n for n in range(1, len(first) + 1) if first[-n:] != last[-n:]), 1)
    return [str(Path(*parts[-size:])) for parts in (first, last)[: len(systems)]]


def _languages(sections: Sequence[Section]) -> list[str]:
    """Return every language that is shown. Its place in the list gives it its colour."""
    found: set[str] = set()
    for section in sections:
        found.update(section.scored[0].scores.languages[1])
        for example in (example for own in section.examples.values() for example in own):
            for heard in example.heard:
                found.update(pair.hyp_lang for pair in heard.pairs)
                found.update(heard.posteriors.languages if heard.posteriors else ())
    return sorted(found - {""})


def _differing_settings(systems: Sequence[System]) -> dict[str, tuple[Any, Any]]:
    first, last = (dict(_flat(own.run.index.settings)) for own in (systems[0], systems[-1]))
    values = {key: (first.get(key), last.get(key)) for key in first | last}
    return {key: pair for key, pair in values.items() if pair[0] != pair[1]}


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
