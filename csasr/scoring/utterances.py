"""A reference or a hypothesis, and the reading of a file of them."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from csasr.cores import garbage_collector_paused
from csasr.errors import CsasrError
from csasr.files import as_id
from csasr.results import Transcript
from csasr.scoring.records import Record, read_records
from csasr.scoring.words import scored_words, word_sources
from csasr.text.normalise import unknown_tags

logger = logging.getLogger(__name__)

Span = tuple[float, float]

_LANGUAGE_TAG = re.compile(r"\[([A-Z]{2})(?:-LATN)?\]")
_AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|m4a|ogg|opus|amr|gsm|sph|aac|webm|au)$", re.I)


@dataclass(slots=True)
class Utterance:
    """Normalised words, with what is known of them.

    Attributes:
        languages: Each word's ISO 639 code. Without them, a reference is tagged when scored.
        times: Each word's start and end in seconds.
        hotwords: Phrases that are on the list for this reference alone.
        aliases: Other names by which its counterpart may know it, such as its audio file's.
    """

    id: str
    words: Sequence[str]
    languages: Sequence[str] | None = None
    times: Sequence[Span] | None = None
    speaker: str | None = None
    hotwords: Sequence[str] | None = None
    aliases: Sequence[str] = field(default=(), compare=False)

    @classmethod
    def from_text(cls, id: str, text: str, speaker: str | None = None) -> "Utterance":
        """Normalise a text. One that starts with a tag, `[HI] मेरा [EN] loan`, has languages."""
        if not _LANGUAGE_TAG.match(text):
            return cls(id, scored_words(text), speaker=speaker)
        parts = _LANGUAGE_TAG.split(text)
        runs = zip(parts[1::2], parts[2::2], strict=True)
        tagged = [(piece, lang) for lang, run in runs for piece in run.split()]
        pieces, languages = [piece for piece, _ in tagged], [lang for _, lang in tagged]
        return cls.from_pieces(id, text, pieces, languages, None, speaker)

    @classmethod
    def from_transcript(
        cls, id: str, transcript: Transcript, speaker: str | None = None
    ) -> "Utterance":
        pieces = [word.word for word in transcript.words]
        languages = [word.lang for word in transcript.words]
        times = [(word.start, word.end) for word in transcript.words]
        return cls.from_pieces(id, transcript.text, pieces, languages, times, speaker)

    @classmethod
    def from_pieces(
        cls,
        id: str,
        text: str,
        pieces: Sequence[str],
        languages: Sequence[str] | None,
        times: Sequence[Span] | None,
        speaker: str | None = None,
    ) -> "Utterance":
        """Normalise a text, and label its words from the languages and times of its raw pieces."""
        words = scored_words(text)
        if words != pieces:
            sources = word_sources(pieces, words)
            languages = languages and [languages[source[-1]] for source in sources]
            times = times and [(times[source[0]][0], times[source[-1]][1]) for source in sources]
        if languages:
            codes = {lang: lang.lower().partition("-")[0] for lang in set(languages)}
            languages = list(map(codes.__getitem__, languages))
        return cls(id, words, languages or None, times or None, speaker)


@garbage_collector_paused()
def read_utterances(path: Path) -> dict[str, Utterance]:
    """Read Kaldi `text`, CTM, JSON lines or a table with a header, told apart by their content."""
    records = read_records(path)
    utterances: dict[str, Utterance] = {}
    lines: dict[str, int] = {}
    for record, (id, *aliases) in zip(records, _names(records), strict=True):
        if id in lines:
            raise CsasrError(
                f"{path}:{record.line}: the id '{id}' is also on line {lines[id]}. "
                "Each utterance needs an id of its own, first on its line."
            )
        if record.pieces:
            labels = record.pieces, record.languages, record.times
            utterance = Utterance.from_pieces(id, record.text, *labels, record.speaker)
        else:
            utterance = Utterance.from_text(id, record.text, record.speaker)
        utterance.hotwords, utterance.aliases = record.hotwords, aliases
        utterances[id], lines[id] = utterance, record.line
    if tags := Counter(tag for record in records for tag in unknown_tags(record.text)):
        listed = ", ".join(f"{tag} ({count})" for tag, count in tags.most_common(10))
        logger.warning("%s: %d unknown tags are not scored: %s", path, tags.total(), listed)
    return utterances


def _names(records: Sequence[Record]) -> Iterator[list[str]]:
    """Yield each record's id, then its aliases. A recording's channels are `name-0`, `name-1`.

    The last aliases are the ids that `csasr prepare` and `decode` make of these names.
    """
    channels = Counter(record.audio for record in records if record.audio)
    for record in records:
        names = [record.id] if record.id else []
        if record.audio:
            stem = _AUDIO_SUFFIX.sub("", record.audio.replace("\\", "/").rpartition("/")[2])
            if channels[record.audio] == 1 or record.channel is None:
                names += [record.audio, stem]
            if record.channel is not None:
                names += [f"{record.audio}-{record.channel}", f"{stem}-{record.channel}"]
        yield names + [id for name in names if (id := as_id(name.lstrip("./"))) not in names]
