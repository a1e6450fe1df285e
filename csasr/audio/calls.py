"""A recording's parties and their segments, read in flat memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csasr.audio.config import SAMPLE_RATE, SegmenterConfig
from csasr.audio.crosstalk import without_crosstalk
from csasr.audio.reading import MAX_PEAK, Samples, blocks_of, distinct_channels, read_blocks
from csasr.audio.segmenter import Segment, Segmenter
from csasr.errors import CsasrError

Audio = str | Path | Samples
"""A file, or 8 kHz floats in [-1, 1] of the shape (samples,) or (channels, samples)."""

_MAX_CHANNELS = 64


class Call:
    """One recording. A file of several channels is read twice: first to compare them.

    Attributes:
        channels: One for each party. A copy of an earlier channel is left out.
    """

    def __init__(self, audio: Audio) -> None:
        self._audio = Path(audio) if isinstance(audio, str | Path) else _checked(audio)
        self.channels = distinct_channels(self.blocks())

    def segments(self, config: SegmenterConfig | None = None) -> Iterator[tuple[int, Segment]]:
        """Yield each segment with its channel. Those of one channel are in time order."""
        blocks = (block[self.channels] for block in self.blocks())
        segmenters = {channel: Segmenter(config) for channel in self.channels}
        for block in without_crosstalk(blocks) if len(self.channels) == 2 else blocks:
            for (channel, segmenter), samples in zip(segmenters.items(), block, strict=True):
                # In seconds, so that the network need not wait for a whole block to be cut.
                for packet in np.split(samples, range(SAMPLE_RATE, len(samples), SAMPLE_RATE)):
                    yield from ((channel, segment) for segment in segmenter.push(packet))
        for channel, segmenter in segmenters.items():
            yield from ((channel, segment) for segment in segmenter.finish())

    def blocks(self) -> Iterator[Samples]:
        """Yield all of its channels as they are, in pieces of the shape (channels, samples)."""
        return read_blocks(self._audio) if isinstance(self._audio, Path) else blocks_of(self._audio)


def _checked(audio: Samples) -> Samples:
    samples = np.atleast_2d(audio)
    if samples.dtype.kind != "f" or not np.abs(samples).max(initial=0) <= MAX_PEAK:
        raise CsasrError("Samples must be finite floats in [-1, 1]. Divide 16-bit ones by 32768.")
    if samples.ndim > 2 or not 0 < len(samples) <= _MAX_CHANNELS:
        raise CsasrError(f"Samples must have the shape (channels, samples), not {samples.shape}.")
    return samples.astype(np.float32, copy=False)
