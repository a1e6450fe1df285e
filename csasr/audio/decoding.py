"""Audio files to blocks of samples at their own rate, by libsndfile or FFmpeg."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile
from numpy.typing import NDArray

from csasr.audio.wav_header import wav_length
from csasr.errors import CsasrError

if TYPE_CHECKING:
    import av

logger = logging.getLogger(__name__)

BLOCK_FRAMES = 1 << 18

Blocks = Iterator[tuple[NDArray[np.float32], int]]

# WAV and FLAC go to libsndfile, which starts more quickly. Not all of them, though: it can end
# GSM with a burst of noise, and cut MP3 short.
_FOR_LIBSNDFILE = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW", "G721", "NMS")
_HEADERS = (b"RIFF", b"RIFX", b"RF64", b"fLaC", b"ID3", b"OggS", b"#!AM", b".snd", b"NIST", b"FORM")
# Telephone switches record without a header, so only the extension tells the encoding and rate.
_RAW_FOR_LIBSNDFILE = {
    **dict.fromkeys([".ul", ".ulaw", ".mu", ".mulaw", ".pcmu"], ("ULAW", 8000)),
    **dict.fromkeys([".al", ".alaw", ".pcma"], ("ALAW", 8000)),
    ".gsm": ("GSM610", 8000),
    ".vox": ("VOX_ADPCM", 8000),
    ".sln": ("PCM_16", 8000),
    ".sln16": ("PCM_16", 16000),
}
_RAW_FOR_FFMPEG = {".g722": "g722", ".g729": "g729"}
# For other formats, FFmpeg may guess the length from the bit rate.
_STATE_THEIR_LENGTH = ("nistsphere", "flac", "au", "aiff", "mov")
_LEAST_MISSING_SECONDS = 0.25
_CONVERT = "it is damaged, empty or not audio. Convert it to WAV or FLAC."
_NAME_THE_ENCODING = "If it has no header, name it by its encoding: .ulaw, .alaw, or .sln for PCM."


class AudioError(CsasrError):
    """A recording that cannot be used. `cause` is the same for all files with the same fault."""

    def __init__(self, source: object, cause: str, detail: str) -> None:
        super().__init__(source, cause, detail)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(map(str, self.args))


def decode(path: Path) -> Blocks:
    """Yield at least one (frames, channels) block of a file, each with the sample rate."""
    if path.is_fifo() or path.is_char_device():
        raise AudioError(path, "unreadable audio", "it is a pipe or a device. Save it as a file.")
    with path.open("rb") as file:
        header, length = file.read(1024), wav_length(file)
    if length and length.stated not in (None, length.present):
        _warn_of_length(path, length.present / length.stated)
    suffix = path.suffix.lower() if header and not header.startswith(_HEADERS) else ""
    if suffix in _RAW_FOR_LIBSNDFILE:
        subtype, rate = _RAW_FOR_LIBSNDFILE[suffix]
        return _by_libsndfile(soundfile.SoundFile(path, "r", rate, 1, subtype, format="RAW"), path)
    if length and (length.stated or 0) < length.present:
        return _by_ffmpeg(path, header, "wav", ignore_length="1")
    if (header.startswith(b"fLaC") or header[8:12] == b"WAVE") and (sound := _open_whole(path)):
        return _by_libsndfile(sound, path)
    return _by_ffmpeg(path, header, _RAW_FOR_FFMPEG.get(suffix))


def _open_whole(path: Path) -> soundfile.SoundFile | None:
    """Return None unless libsndfile can read the file to its end."""
    try:
        sound = soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError):  # TypeError: it takes `.raw` at its word.
        return None
    if sound.subtype.startswith(_FOR_LIBSNDFILE) and _has_its_end(sound):
        return sound
    sound.close()
    return None


def _has_its_end(sound: soundfile.SoundFile) -> bool:
    """A FLAC file lacks it if it was cut short, or was written to a pipe and so has no length."""
    try:
        if sound.format == "FLAC":
            sound.seek(sound.frames - 1)
            sound.seek(0)
    except soundfile.LibsndfileError:
        return False
    return bool(sound.frames)


def _by_libsndfile(sound: soundfile.SoundFile, path: Path) -> Blocks:
    with sound:
        size = BLOCK_FRAMES // max(1, sound.channels // 2)
        while True:
            try:
                block = sound.read(size, dtype="float32", always_2d=True)
            except soundfile.LibsndfileError as error:
                raise AudioError(path, "damaged audio", error.error_string) from error
            yield block, sound.samplerate
            if len(block) < size:
                return


def _by_ffmpeg(path: Path, header: bytes, format: str | None, **options: str) -> Blocks:
    import av

    # Given only a descriptor, FFmpeg cannot go by the extension, or follow a playlist elsewhere.
    options["protocol_whitelist"] = "fd"
    try:
        with (
            path.open("rb") as file,
            av.open(
                "fd:",
                format=format,
                container_options=options | {"fd": str(file.fileno())},
                metadata_errors="ignore",
            ) as container,
        ):
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise AudioError(path, "unreadable audio", _remedy(header))
            stream = container.streams.audio[0]
            layout, rate, frames = stream.layout, stream.rate, 0
            converter = av.AudioResampler("flt", layout, rate, frame_size=BLOCK_FRAMES)
            yield np.empty((0, layout.nb_channels), dtype=np.float32), rate
            for frame in chain(_sound_frames(container.demux(stream), path), [None]):
                for block in converter.resample(frame):
                    frames += block.samples
                    yield block.to_ndarray().reshape(block.samples, -1).astype(np.float32), rate
            if container.format.name.partition(",")[0] in _STATE_THEIR_LENGTH:
                stated = float((stream.duration or 0) * (stream.time_base or 0))
                if stated > frames / rate + _LEAST_MISSING_SECONDS:
                    _warn_of_length(path, frames / rate / stated)
    except (av.FFmpegError, ValueError) as error:
        raise AudioError(path, "unreadable audio", _remedy(header)) from error


def _sound_frames(
    packets: "Iterator[av.Packet[av.AudioStream]]", path: Path
) -> "Iterator[av.AudioFrame]":
    """Decode past the odd bad packet, such as the last one of a file that was cut off."""
    import av

    good = bad = 0
    for packet in packets:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
        else:
            good += bool(frames)
            yield from frames
    if bad and (not good or 10 * (bad - 1) > good):
        raise AudioError(path, "damaged audio", f"{bad} of its {good + bad} packets are corrupt.")
    if bad:
        _warn_once(f"{path}: left out {bad} corrupt packets of {good + bad}.")


def _remedy(header: bytes) -> str:
    if header.startswith(b"NIST") and b"shorten" in header:
        return "this SPHERE file is compressed by Shorten. Convert it with `sph2pipe -f wav`."
    if header[4:8] == b"ftyp":
        return "an MP4 file that was never finished has no index. Copy or record it again."
    return _CONVERT if header.startswith(_HEADERS) else f"{_CONVERT} {_NAME_THE_ENCODING}"


def _warn_of_length(path: Path, share: float) -> None:
    """`share` is what the file holds of the length in its header."""
    if share < 1:
        fault = f"is cut short: it holds {int(100 * share)}% of the length in its header"
        _warn_once(f"{path} {fault}. Copy it again to get the rest.")
    else:
        _warn_once(f"{path} goes on past the length in its header. All of it is read.")


@lru_cache(maxsize=64)
def _warn_once(message: str) -> None:
    """A file may be read several times in a row."""
    logger.warning("%s", message)
