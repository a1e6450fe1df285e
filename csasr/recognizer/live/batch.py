"""Advancing many calls together, so that the detector and the network run in batches."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from csasr.audio.activity import detect
from csasr.recognizer.live.channel import Channel
from csasr.recognizer.live.events import Event
from csasr.recognizer.live.scorers import score

if TYPE_CHECKING:
    from csasr.recognizer.live.stream import Stream

_T = TypeVar("_T")


def advance(streams: Sequence["Stream"], previews: bool = True) -> list[list[Event]]:
    """Do about a chunk's work for each stream, and return its events. Repeat while any is `ready`.

    A stream that fails keeps the cause as its `error`, and the others go on.

    Args:
        previews: Whether a front end that is not causal may make extra passes, for partial results.
    """
    channels = [stream.channel for stream in streams]
    frames = _each(channels, Channel.take)
    activity = detect({channel.tape.detector: own for channel, own in frames.items()})
    _each(list(frames), lambda channel: channel.hear(activity[channel.tape.detector]))
    scores = score([one.scorer for one in channels if one.scorer and one.scorer.is_due])
    _each(
        channels, lambda one: one.search(scores.get(one.scorer) if one.scorer else None, previews)
    )
    return [channel.announcer.take_events() for channel in channels]


def _each(channels: list[Channel], work: Callable[[Channel], _T | None]) -> Mapping[Channel, _T]:
    results = {}
    for channel in channels:
        try:
            if not channel.ended and (result := work(channel)) is not None:
                results[channel] = result
        except Exception as error:
            channel.fail(error)
    return results
