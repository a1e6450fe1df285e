"""The scores as a table for people to read."""

from csasr.scoring.rates import Interval
from csasr.scoring.score import Scores

_ROW = "{:<28}{:>8}  {:<18}{:>9}{:>8}{:>8}{:>8}"
_ACCURACIES = {
    "language_accuracy": "Language accuracy",
    "correct_language_accuracy": "  of correct words",
    "homograph_language_accuracy": "  of correct homographs",
}


def summary(scores: Scores) -> str:
    """Return a row for each measure that has words to count, and for B-MER if it was asked for."""
    labels = {
        "switch_mer": f"Switch-point MER ({scores.switch_basis})",
        "pier": f"PIER ({scores.embedded})",
    }
    lines = [_ROW.format("", "%", "95% interval", "words", "sub", "del", "ins")]
    for key, rate in scores.rates.items():
        lang, _, measure = key.partition("_")
        default = f"{_title(measure)} ({lang})" if measure and len(lang) > 1 else _title(key)
        if rate.words or key == "b_mer":
            figures = _figures(rate.percent, rate.interval)
            counts = rate.words, rate.substitutions, rate.deletions, rate.insertions
            lines.append(_ROW.format(labels.get(key, default), *figures, *counts))
    for key, (accuracy, interval, words) in scores.accuracies.items():
        if words:
            row = _ROW.format(_ACCURACIES[key], *_figures(accuracy, interval), words, "", "", "")
            lines.append(row.rstrip())
    if scores.switch_time_error is not None:
        lines.append(f"Median error of switch times: {1000 * scores.switch_time_error:.0f} ms.")
    count, unit = len(scores.pairing.ids), scores.bootstrap.unit
    lines.append(f"Utterances: {count}. Intervals resample {unit}s.")
    return "\n".join(lines)


def _title(key: str) -> str:
    return key.replace("_", "-").upper()


def _figures(percent: float | None, interval: Interval | None) -> tuple[str, str]:
    span = f"{interval[0]:.2f} to {interval[1]:.2f}" if interval else "-"
    return "-" if percent is None else f"{percent:.2f}", span
