"""A study's results as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from csasr.scoring.comparison import Estimate
from csasr.study.measures import ArmResult, Measure, SetResult

_LEGEND = (
    "Rates are in percent, as means over each arm's seeds. In brackets are 95% bootstrap intervals,"
    " paired for a difference or a ratio. They cover the choice of test speech, and not of seed."
)


def markdown(results: Mapping[str, ArmResult], curve: Sequence[str]) -> str:
    """Return the tables of each set, and of MER against hours for the arms in `curve`."""
    names = sorted(
        {n for arm in results.values() for n in arm.sets}, key=lambda n: (n != "test", n)
    )
    parts = [_LEGEND]
    for name in names:
        sets = {arm: own.sets[name] for arm, own in results.items() if name in own.sets}
        parts += [f"## {name} ({next(iter(sets.values())).words:,} words)"]
        parts += [_errors(sets, results), _languages(sets), *_by_snr(sets)]
    if len(curve) > 1:
        parts += ["## MER against hours of speech", _curve([results[arm] for arm in curve], names)]
    return "\n\n".join(parts) + "\n"


def _errors(sets: Mapping[str, SetResult], results: Mapping[str, ArmResult]) -> str:
    header = "Arm", "MER", "Seeds", "Against", "MER difference", "Switch MER", "Switch MER ratio"
    rows = []
    for arm, own in sets.items():
        mer, switch = own.measures["mer"], own.measures["switch_mer"]
        comparison = results[arm].against or "", _cell(mer.difference, "+.1f")
        at_switches = _cell(switch.mean), _cell(switch.ratio, ".2f")
        rows.append((arm, _cell(mer.mean), _seeds(mer), *comparison, *at_switches))
    return _table(header, rows)


def _languages(sets: Mapping[str, SetResult]) -> str:
    header = "Arm", "Language of correct words", "Of homographs", "Median switch-time error, ms"
    rows = [
        (
            arm,
            _cell(own.measures["correct_language_accuracy"].mean),
            _cell(own.measures["homograph_language_accuracy"].mean),
            "" if own.switch_time_error is None else f"{1000 * own.switch_time_error:.0f}",
        )
        for arm, own in sets.items()
    ]
    return _table(header, rows)


def _by_snr(sets: Mapping[str, SetResult]) -> Iterator[str]:
    if levels := sorted({level for own in sets.values() for level in own.by_snr}):
        header = "MER / switch MER", *(f"{level:g} dB" for level in levels)
        rows = [
            [arm, *(_means(own.by_snr.get(level, {}).values()) for level in levels)]
            for arm, own in sets.items()
        ]
        yield _table(header, rows)


def _curve(arms: Sequence[ArmResult], names: Sequence[str]) -> str:
    rows = [
        [
            f"{arm.train_hours:.3g}",
            *(_cell(arm.sets[name].measures["mer"].mean) for name in names if name in arm.sets),
        ]
        for arm in sorted(arms, key=lambda arm: arm.train_hours)
    ]
    return _table(["Hours", *(name for name in names if name in arms[0].sets)], rows)


def _means(measures: Iterable[Measure]) -> str:
    return " / ".join(_cell(Estimate(measure.mean.value)) or "-" for measure in measures)


def _seeds(measure: Measure) -> str:
    return ", ".join(_cell(Estimate(own)) for own in measure.seeds) if measure.seeds[1:] else ""


def _cell(estimate: Estimate | None, form: str = ".1f") -> str:
    if not estimate or estimate.value is None:
        return ""
    if not estimate.interval:
        return f"{estimate.value:{form}}"
    low, high = estimate.interval
    return f"{estimate.value:{form}} ({low:{form}} to {high:{form}})"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Pad the columns, so that a terminal shows them well too, and leave out the empty ones."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = list(zip(*columns, strict=True))
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
