"""Advancing many calls together, so that the detector and the network run in batches."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from csasr.audio.activity import Activity, detect
from csasr.audio.reading import Samples
from csasr.recognizer.live.channel import Channel
from csasr.recognizer.live.events import Event
from csasr.recognizer.live.scorers import ChunkScorer
from csasr.runtime.streaming_model import StreamingModel
from csasr.runtime.windows import LogProbs

if TYPE_CHECKING:
    from csasr.recognizer.live.stream import Stream

_T = TypeVar("_T")


def advance(streams: Sequence["Stream"], previews: bool = True) -> list[list[Event]]:
    """Do about a chunk's work for each stream, and return its events. Repeat while any is `ready`.

    A stream that fails keeps the cause as its `error`, and the others go on. If a streaming
    network itself fails, so do the streams that it was scoring.

    Args:
        previews: Whether a front end that is not causal may make extra passes, for partial results.
    """
    channels = [stream.channel for stream in streams]
    activity = _detect(_each(channels, Channel.take))
    _each(list(activity), lambda channel: channel.hear(activity[channel]))
    scores = _score(channels)
    _each(channels, lambda channel: channel.search(scores.get(channel), previews))
    return [channel.announcer.take_events() for channel in channels]


def _detect(frames: Mapping[Channel, Samples]) -> dict[Channel, list[Activity]]:
    def together(channels: list[Channel]) -> dict[Channel, list[Activity]]:
        found = detect({channel.tape.detector: frames[channel] for channel in channels})
        return {channel: found[channel.tape.detector] for channel in channels}

    try:
        return together(list(frames))
    except Exception:  # Each goes alone, to find whose fault it is.
        return _each(list(frames), lambda channel: together([channel])[channel])


def _score(channels: list[Channel]) -> dict[Channel, LogProbs]:
    """Return the next frames of each channel whose scorer is due."""
    batches: dict[StreamingModel, dict[Channel, ChunkScorer]] = {}

    def score_or_queue(channel: Channel) -> LogProbs | None:
        scorer = channel.scorer
        if not (scorer and scorer.is_due):
            return None
        if not isinstance(scorer, ChunkScorer):
            return scorer.score()
        scorer.begin_chunk()
        batches.setdefault(scorer.model, {})[channel] = scorer
        return None

    scores = _each(channels, score_or_queue)
    for model, batch in batches.items():
        try:
            chunks = model.step([scorer.state for scorer in batch.values()])
        except Exception as error:  # Their samples are used up, so none can try again.
            for channel in batch:
                channel.fail(error)
        else:
            for (channel, scorer), chunk in zip(batch.items(), chunks, strict=True):
                scores[channel] = scorer.end_chunk(chunk)
    return scores


def _each(channels: list[Channel], work: Callable[[Channel], _T | None]) -> dict[Channel, _T]:
    results = {}
    for channel in channels:
        try:
            if not channel.ended and (result := work(channel)) is not None:
                results[channel] = result
        except Exception as error:
            channel.fail(error)
    return results
