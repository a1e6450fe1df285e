"""The folder that `csasr segment` and `csasr label` write, a call at a time."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from csasr.audio.reading import AudioError
from csasr.data.formats.fields import is_file
from csasr.files import check_replaceable, replacing
from csasr.labelling.phrases import Phrase

logger = logging.getLogger(__name__)

KEPT_FILE, FLAGGED_FILE = "train.jsonl", "flagged.jsonl"
_CALLS = ".csasr-calls"  # Each call's phrases before they are judged.
_PHRASES = TypeAdapter(list[Phrase])


@dataclass
class Tally:
    """Segments and their seconds by problem, of which None is those that were kept."""

    segments: Counter[str | None] = field(default_factory=Counter)
    seconds: dict[str | None, float] = field(default_factory=dict)
    broken_calls: int = 0

    def add(self, segment: Phrase) -> None:
        cause = segment.problem
        self.segments[cause] += 1
        self.seconds[cause] = self.seconds.get(cause, 0) + segment.end - segment.start

    def summary(self) -> str:
        causes = [None, *sorted(filter(None, self.segments))]
        return "\n".join(
            (f"Flagged {self.segments[cause]}, {cause}" if cause else f"Kept {self.segments[None]}")
            + (f": {seconds / 60:.1f} min" if (seconds := self.seconds.get(cause)) else "")
            for cause in causes
        )


def write_segments(
    out: Path,
    calls: Mapping[Path, object],
    hear: Callable[[Path], Iterable[Phrase]],
    judge: Callable[[list[Phrase]], list[Phrase]],
    marks: Mapping[str, Any],
) -> Tally:
    """Write the two tables. A call that was heard before is only judged again.

    Args:
        calls: Each recording, with all else that `hear` depends on for it, by its `repr`.
        marks: Members for every row.
    """
    check_replaceable(out, _CALLS)
    (out / _CALLS).mkdir(parents=True, exist_ok=True)
    tally = Tally()
    with (
        replacing(out / KEPT_FILE) as kept_path,
        replacing(out / FLAGGED_FILE) as flagged_path,
        kept_path.open("w", encoding="utf-8", errors="surrogateescape") as kept,
        flagged_path.open("w", encoding="utf-8", errors="surrogateescape") as flagged,
    ):
        for audio, inputs in tqdm(calls.items(), unit="call", disable=None):
            try:
                segments = judge(_heard(out / _CALLS, audio, inputs, hear))
            except AudioError as error:
                logger.error("csasr: %s", error)
                tally.broken_calls += 1
                continue
            for segment in segments:
                tally.add(segment)
                members = {key: own for key, own in asdict(segment).items() if own is not None}
                row = json.dumps(
                    {"audio": str(audio.absolute()), **members, **marks}, ensure_ascii=False
                )
                print(row, file=flagged if segment.problem else kept)
    return tally


def _heard(
    folder: Path, audio: Path, inputs: object, hear: Callable[[Path], Iterable[Phrase]]
) -> list[Phrase]:
    version = (audio.stat().st_size, audio.stat().st_mtime_ns) if is_file(audio) else None
    key = hashlib.sha256(ascii((audio.absolute(), version, inputs)).encode()).hexdigest()
    saved = folder / f"{key[:24]}.json"
    with suppress(FileNotFoundError, ValidationError):
        return _PHRASES.validate_json(saved.read_bytes())
    phrases = list(hear(audio))
    with replacing(saved) as new:
        new.write_bytes(_PHRASES.dump_json(phrases))
    return phrases
