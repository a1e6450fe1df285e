"""Recognising the segments of many calls at once, in order and in flat memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from csasr.audio.calls import Audio, Call
from csasr.audio.config import SegmenterConfig
from csasr.audio.levelling import levelled
from csasr.audio.reading import SAMPLE_RATE, AudioError
from csasr.audio.segmenter import Segment
from csasr.hotwords.bias import Bias
from csasr.recognizer.networks import Networks
from csasr.recognizer.noise_check import is_speech, is_steady
from csasr.recognizer.passages import HeardPassage, handover
from csasr.search.decoder import Decoder

_QUEUED_FOR_EACH_WORKER = 6


class _Heard(NamedTuple):
    """A segment's words, if it has any, and the second up to which its channel is now done."""

    passage: HeardPassage | None = None
    until: float = 0.0


class _Job(NamedTuple):
    call: int
    channels: list[int]
    heard: Future[_Heard]


@dataclass(frozen=True)
class Pipeline:
    """The caller's thread reads and cuts the audio, and a pool's threads do the rest.

    The network and the decoder may still be loading. Each is awaited only when it is needed.
    """

    networks: Networks
    decoder: Future[Decoder]
    segmenter: SegmenterConfig
    pool: ThreadPoolExecutor
    workers: int

    def run(
        self, calls: Iterable[Audio], bias: Bias | None
    ) -> Iterator[tuple[list[int], Iterator[HeardPassage]]]:
        """Yield each call's channels and its passages, which raise its `AudioError`, if any.

        Read a call's passages before asking for the next call.
        """
        jobs = (job for call in enumerate(calls) for job in self._submit(*call, bias))
        queued = _drawn_ahead(jobs, _QUEUED_FOR_EACH_WORKER * self.workers)
        for (_, channels), own in groupby(queued, key=lambda job: (job.call, job.channels)):
            yield channels, filter(None, (job.heard.result().passage for job in own))
        # Audio without speech must not hide a broken model or graph.
        self.wait()

    def wait(self) -> None:
        """Wait for the loading to end, and raise its errors."""
        self.networks.wait()
        self.decoder.result()

    def _submit(self, number: int, audio: Audio, bias: Bias | None) -> Iterator[_Job]:
        """Start a job for each segment, and end with one that is done or has failed."""
        channels: list[int] = []
        end: Future[_Heard] = Future()
        try:
            call = Call(audio)
            channels = call.channels
            overlapping: dict[int, Future[_Heard]] = {}
            for channel, segment in call.segments(self.segmenter):
                before = overlapping.pop(channel, None)
                heard = self.pool.submit(self._hear, channel, segment, before, bias)
                if segment.overlap:
                    overlapping[channel] = heard
                yield _Job(number, channels, heard)
            end.set_result(_Heard())
        except AudioError as error:
            end.set_exception(error)
        yield _Job(number, channels, end)

    def _hear(
        self, channel: int, segment: Segment, before: Future[_Heard] | None, bias: Bias | None
    ) -> _Heard:
        if is_steady(segment):
            return _Heard()
        log_probs = self.networks.whole().log_probs(levelled(segment.samples))
        decoder = self.decoder.result()
        start, shift = segment.start / SAMPLE_RATE, decoder.frame_shift
        end = handover(segment, log_probs, decoder, bias)
        # The pool starts jobs in order, so the one before is running or done.
        first = max(0, round((before.result().until - start) / shift)) if before else 0
        [lattice] = decoder.decode([log_probs[first:end]], hotwords=bias)
        begins = start + first * shift
        words = lattice.best_path().shifted(begins)
        passage = HeardPassage(channel, begins, lattice, words, log_probs[first:end], segment)
        believed = is_speech(segment, passage.transcript)
        return _Heard(passage if believed else None, start + end * shift)


def _drawn_ahead(jobs: Iterator[_Job], count: int) -> Iterator[_Job]:
    """Yield the jobs, while up to `count` later ones are already under way."""
    queue: deque[_Job] = deque()
    try:
        for job in jobs:
            queue.append(job)
            # One for one, so that the pool still has work while the reader runs a second pass.
            if len(queue) > count or queue[0].heard.done():
                yield queue.popleft()
        while queue:
            yield queue.popleft()
    finally:
        for job in queue:
            job.heard.cancel()
