"""Transcripts as CTM, as SRT subtitles and as a dialogue."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from csasr.results import Transcript, Word

_CUE_SECONDS, _PAUSE = 5.0, 0.6


def ctm_lines(recording: str, channel: int, transcript: Transcript) -> Iterator[str]:
    """Yield a line for each word. CTM counts channels from 1, and a name can't hold spaces."""
    name = "_".join(recording.split())
    for word in transcript.words:
        duration = word.end - word.start
        yield f"{name} {channel + 1} {word.start:.2f} {duration:.2f} {word.word} {word.conf:.2f}"


def srt_lines(channels: Mapping[int, Transcript], tags: bool) -> Iterator[str]:
    """Yield one recording's subtitles, with its channels' cues in time order."""
    cues = [(channel, cue) for channel, phrase in _phrases(channels) for cue in _cues(phrase)]
    for number, (channel, cue) in enumerate(sorted(cues, key=_start), start=1):
        party = f"Channel {channel}: " if len(channels) > 1 else ""
        yield str(number)
        yield f"{_timestamp(cue.words[0].start)} --> {_timestamp(cue.words[-1].end)}"
        yield party + (cue.tagged_text if tags else cue.text)
        yield ""


def text_lines(channels: Mapping[int, Transcript], tags: bool) -> Iterator[str]:
    """Yield one line for a lone channel, and for a dialogue, a line with the time for each turn.

    A party who is interrupted first ends their phrase.
    """
    if len(channels) == 1 or not any(own.words for own in channels.values()):
        yield channels[0].tagged_text if tags else channels[0].text
        return
    for channel, phrases in groupby(_phrases(channels), key=lambda pair: pair[0]):
        turn = Transcript(tuple(word for _, phrase in phrases for word in phrase.words))
        time = _timestamp(turn.words[0].start).partition(",")[0]
        yield f"{time}\tchannel {channel}\t{turn.tagged_text if tags else turn.text}"


def _phrases(channels: Mapping[int, Transcript]) -> list[tuple[int, Transcript]]:
    phrases = [(channel, one) for channel, own in channels.items() for one in own.phrases(_PAUSE)]
    return sorted(phrases, key=_start)


def _start(pair: tuple[int, Transcript]) -> float:
    return pair[1].words[0].start


def _cues(phrase: Transcript) -> Iterator[Transcript]:
    cue: list[Word] = []
    for word in phrase.words:
        if cue and word.end - cue[0].start > _CUE_SECONDS:
            yield Transcript(tuple(cue))
            cue = []
        cue.append(word)
    yield Transcript(tuple(cue))


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
