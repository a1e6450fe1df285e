"""Transcripts as CTM and as SRT subtitles."""

from collections.abc import Iterator, Mapping

from csasr.results import Transcript, Word

_CUE_SECONDS, _CUE_PAUSE = 5.0, 0.6


def ctm_lines(recording: str, channel: int, transcript: Transcript) -> Iterator[str]:
    """Yield a line for each word. CTM counts channels from 1, and a name can't hold spaces."""
    name = "_".join(recording.split())
    for word in transcript.words:
        duration = word.end - word.start
        yield f"{name} {channel + 1} {word.start:.2f} {duration:.2f} {word.word} {word.conf:.2f}"


def srt_lines(channels: Mapping[int, Transcript], tags: bool) -> Iterator[str]:
    """Yield one recording's subtitles, with its channels' cues in time order."""
    cues = [(cue, channel) for channel, own in channels.items() for cue in _cues(own)]
    cues.sort(key=lambda pair: pair[0].words[0].start)
    for number, (cue, channel) in enumerate(cues, start=1):
        party = f"Channel {channel}: " if len(channels) > 1 else ""
        yield str(number)
        yield f"{_timestamp(cue.words[0].start)} --> {_timestamp(cue.words[-1].end)}"
        yield party + (cue.tagged_text if tags else cue.text)
        yield ""


def _cues(transcript: Transcript) -> Iterator[Transcript]:
    cue: list[Word] = []
    for word in transcript.words:
        if cue and (
            word.start - cue[-1].end > _CUE_PAUSE or word.end - cue[0].start > _CUE_SECONDS
        ):
            yield Transcript(tuple(cue))
            cue = []
        cue.append(word)
    if cue:
        yield Transcript(tuple(cue))


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
