"""Any ordinary audio file as 8 kHz samples, with its channels kept apart."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from csasr.audio.config import SAMPLE_RATE as SAMPLE_RATE
from csasr.audio.decoding import BLOCK_FRAMES, decode
from csasr.audio.decoding import AudioError as AudioError

Samples = NDArray[np.float32]

# The most that is read into memory at once, summed over channels. Reading it takes 2.8 GB.
MAX_HOURS = 12

_MIN_RATE, _MAX_RATE = 4000, 768_000
# Lossy codecs overshoot full scale a little. Clipping floats above this would leave only noise.
MAX_PEAK = 16
# Two channels that correlate this well differ by less than a lossy codec's noise.
_SAME_CHANNEL_CORRELATION = 0.98


def read_audio(path: Path, rate: int = SAMPLE_RATE) -> Samples:
    """Return a file's (channels, samples) at `rate`, in [-1, 1]. Its content tells its format."""
    blocks, size = [], 0
    for block in read_blocks(path, rate):
        blocks.append(block)
        size += block.size
        if size > MAX_HOURS * 3600 * rate:
            raise AudioError(path, "audio too long", f"over {MAX_HOURS} hours. Split the file.")
    audio = np.empty((len(blocks[0]), size // len(blocks[0])), dtype=np.float32)
    return np.concatenate(blocks, axis=1, out=audio)


def read_blocks(path: Path, rate: int = SAMPLE_RATE) -> Iterator[Samples]:
    """Yield what `read_audio` returns in consecutive blocks, at least one, in flat memory."""
    try:
        for block in _to_rate(decode(Path(path)), rate, path):
            yield np.clip(block, -1, 1, out=block).T
    except FileNotFoundError as error:
        raise AudioError(path, "missing audio", "no such file. Check the path.") from error
    except OSError as error:
        raise AudioError(path, "unreadable audio", f"{error.strerror}.") from error


def blocks_of(audio: Samples) -> Iterator[Samples]:
    """Yield (channels, samples) audio in consecutive blocks, at least one."""
    for first in range(0, max(audio.shape[1], 1), BLOCK_FRAMES):
        yield audio[:, first : first + BLOCK_FRAMES]


def distinct_channels(audio: Samples | Iterator[Samples]) -> list[int]:
    """Return the channels of (channels, samples) audio, or of its blocks, that are no copy.

    A copy of an earlier channel may be louder, inverted or lossily coded. Silence is a copy of
    silence only.
    """
    blocks = blocks_of(audio) if isinstance(audio, np.ndarray) else audio
    first = next(blocks)
    if len(first) == 1:
        return [0]
    covariance = np.zeros((len(first), len(first)))
    for block in chain([first], blocks):
        if block.size:
            centred = block - block.mean(axis=1, dtype=np.float64, keepdims=True)
            covariance += centred @ centred.T
    norms = np.sqrt(covariance.diagonal())
    same = np.abs(covariance) > _SAME_CHANNEL_CORRELATION * np.outer(norms, norms)
    same |= np.outer(norms == 0, norms == 0)
    return [channel for channel in range(len(first)) if not same[channel, :channel].any()]


def resample(samples: Samples, source_rate: float, target_rate: float) -> Samples:
    """Resample (samples,) or (channels, samples), without delay."""
    if source_rate == target_rate:
        return samples
    return soxr.resample(samples.T, source_rate, target_rate).T


def to_pcm16(samples: Samples) -> NDArray[np.int16]:
    """Round to 16 bits, clipping what lies outside [-1, 1]."""
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def _to_rate(decoded: Iterator[tuple[Samples, int]], target: int, path: Path) -> Iterator[Samples]:
    """Resample (frames, channels) blocks, which come with their rate, as one signal."""
    first, rate = next(decoded)
    if not _MIN_RATE <= rate <= _MAX_RATE:
        detail = f"its header gives {rate} Hz, but speech needs {_MIN_RATE} to {_MAX_RATE}."
        raise AudioError(path, "unreadable audio", detail)
    if not (channels := first.shape[1]):
        raise AudioError(path, "unreadable audio", "its header gives no channels. Copy it again.")
    stream = None if rate == target else soxr.ResampleStream(rate, target, channels)
    for block in chain([first], (block for block, _ in decoded)):
        if not np.abs(block).max(initial=0) <= MAX_PEAK:
            raise AudioError(path, "damaged audio", "it has samples far outside [-1, 1], or NaN.")
        yield stream.resample_chunk(block) if stream else block
    if stream:
        yield stream.resample_chunk(first[:0], last=True)
