"""Real telephone codecs, run in process: encode, decode, and take the delay out."""

import io
from collections.abc import Callable
from functools import partial

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, Samples, resample, to_pcm16
from csasr.errors import CsasrError

_Pcm = NDArray[np.int16]

# Silence after the signal, which pushes its end through a codec's look-ahead.
_TAIL = 160


def transcode(samples: Samples, codec: str) -> Samples:
    """Return mono 8 kHz samples as they come out of `codec`: as many, and aligned in time."""
    if codec not in _CODECS:
        raise CsasrError(f"Unknown codec '{codec}'. The codecs are: {', '.join(_CODECS)}.")
    round_trip, delay = _CODECS[codec]
    pcm = np.concatenate([to_pcm16(samples), np.zeros(_TAIL, dtype=np.int16)])
    return np.clip(round_trip(pcm)[delay : delay + len(samples)], -1, 1)


def _libsndfile(subtype: str, pcm: _Pcm) -> Samples:
    coded = io.BytesIO()
    soundfile.write(coded, pcm, SAMPLE_RATE, subtype, format="WAV")
    coded.seek(0)
    return soundfile.read(coded, dtype="float32")[0]


def _ffmpeg(encoder: str, decoder: str, options: dict[str, str], pcm: _Pcm) -> Samples:
    sender, receiver = av.Codec(encoder, "w").create("audio"), av.Codec(decoder).create("audio")
    for context in (sender, receiver):
        context.sample_rate, context.layout, context.format = SAMPLE_RATE, "mono", "s16"
        context.options = dict(options)
    frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    packets = sender.encode(frame) + sender.encode(None)
    frames = [frame for packet in packets for frame in receiver.decode(packet)]
    decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    scale = np.float32(32768 if decoded.dtype == np.int16 else 1)
    return resample(decoded / scale, frames[0].sample_rate, SAMPLE_RATE)


_AMR = {"b": "7400"}
_G726 = {"b": "32000", "bits_per_coded_sample": "4"}
_OPUS = {"b": "12000", "application": "voip", "compression_level": "0"}

# Each codec's round trip, and the samples by which that delays the signal.
_CODECS: dict[str, tuple[Callable[[_Pcm], Samples], int]] = {
    "g711-ulaw": (partial(_libsndfile, "ULAW"), 0),
    "g711-alaw": (partial(_libsndfile, "ALAW"), 0),
    "gsm": (partial(_libsndfile, "GSM610"), 0),
    "amr-nb": (partial(_ffmpeg, "libopencore_amrnb", "amrnb", _AMR), 40),
    "g726": (partial(_ffmpeg, "g726", "g726", _G726), 0),
    "opus": (partial(_ffmpeg, "libopus", "opus", _OPUS), 53),
}
