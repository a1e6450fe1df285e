"""Audio files to blocks of samples at their own rate, by libsndfile or FFmpeg."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile
from numpy.typing import NDArray

from csasr.audio.config import SAMPLE_RATE
from csasr.errors import CsasrError

if TYPE_CHECKING:
    import av

logger = logging.getLogger(__name__)

BLOCK_FRAMES = 1 << 18

# WAV and FLAC go to libsndfile, which starts more quickly. Not all of them, though: it can end
# GSM with a burst of noise, and cut MP3 short.
_FOR_LIBSNDFILE = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_OTHER_HEADERS = (b"ID3", b"OggS", b"#!AM", b".snd", b"NIST")
# Telephone switches record without a header, so only the extension tells the encoding.
_HEADERLESS = {
    **dict.fromkeys([".ul", ".ulaw", ".mulaw", ".pcmu"], "ULAW"),
    **dict.fromkeys([".al", ".alaw", ".pcma"], "ALAW"),
    ".gsm": "GSM610",
    ".sln": "PCM_16",
}
# libsndfile's length for a FLAC file that was written to a pipe.
_UNKNOWN_LENGTH = 2**63 - 1
_CONVERT = "it is damaged, empty or not audio. Convert it to WAV or FLAC."


class AudioError(CsasrError):
    """A recording that cannot be used. `cause` is the same for all files with the same fault."""

    def __init__(self, source: object, cause: str, detail: str) -> None:
        super().__init__(source, cause, detail)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(map(str, self.args))


def decode(path: Path) -> Iterator[tuple[NDArray[np.float32], int]]:
    """Yield at least one (frames, channels) block of a file, each with the sample rate."""
    sound = _open_with_libsndfile(path)
    if sound is None:
        yield from _decode_with_ffmpeg(path)
        return
    with sound:
        while True:
            try:
                block = sound.read(BLOCK_FRAMES, dtype="float32", always_2d=True)
            except soundfile.LibsndfileError as error:
                raise AudioError(path, "damaged audio", error.error_string) from error
            yield block, sound.samplerate
            if len(block) < BLOCK_FRAMES:
                return


def _open_with_libsndfile(path: Path) -> soundfile.SoundFile | None:
    with path.open("rb") as file:
        header = file.read(12)
    if not header.startswith(b"fLaC") and not header.endswith(b"WAVE"):
        subtype = _HEADERLESS.get(path.suffix.lower())
        if subtype and header and not header.startswith(_OTHER_HEADERS):
            return soundfile.SoundFile(path, "r", SAMPLE_RATE, 1, subtype, format="RAW")
        return None
    try:
        sound = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: it takes `.raw` at its word.
        return None
    # A recorder that was streaming, or was killed, leaves no true length in the header.
    if sound.frames in (0, _UNKNOWN_LENGTH) or not sound.subtype.startswith(_FOR_LIBSNDFILE):
        sound.close()
        return None
    return sound


def _decode_with_ffmpeg(path: Path) -> Iterator[tuple[NDArray[np.float32], int]]:
    import av

    # Given only a descriptor, FFmpeg cannot go by the extension, or follow a playlist elsewhere.
    only_this = {"protocol_whitelist": "fd"}
    try:
        with (
            path.open("rb") as file,
            av.open(
                "fd:",
                container_options=only_this | {"fd": str(file.fileno())},
                metadata_errors="ignore",
            ) as container,
        ):
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise AudioError(path, "unreadable audio", _CONVERT)
            stream = container.streams.audio[0]
            layout, rate = stream.layout, stream.rate
            converter = av.AudioResampler("flt", layout, rate, frame_size=BLOCK_FRAMES)
            yield np.empty((0, layout.nb_channels), dtype=np.float32), rate
            for frame in chain(_sound_frames(container.demux(stream), path), [None]):
                for block in converter.resample(frame):
                    yield block.to_ndarray().reshape(block.samples, -1).astype(np.float32), rate
    except (av.FFmpegError, ValueError) as error:
        raise AudioError(path, "unreadable audio", _CONVERT) from error


def _sound_frames(
    packets: "Iterator[av.Packet[av.AudioStream]]", path: Path
) -> "Iterator[av.AudioFrame]":
    """Decode past the odd bad packet, such as the last one of a file that was cut off."""
    import av

    good = bad = 0
    for packet in packets:
        try:
            yield from packet.decode()
            good += 1
        except av.InvalidDataError:
            bad += 1
    if 10 * bad > good:
        raise AudioError(path, "damaged audio", f"{bad} of its {good + bad} packets are corrupt.")
    if bad:
        logger.warning("%s: left out %d corrupt packets of %d.", path, bad, good + bad)
