"""espeak-ng's C library, from the `espeakng-loader` wheel. It has one state per process."""

import ctypes
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any, NamedTuple

import espeakng_loader
import numpy as np
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, resample
from csasr.errors import CsasrError

# From speak_lib.h.
_SYNCHRONOUS, _DONT_EXIT, _UTF8, _SSML, _IPA = 2, 0x8000, 1, 0x10, 2
_END_OF_EVENTS, _MARK_EVENT = 0, 3
_RATE, _PITCH, _RANGE = 1, 3, 4
_NATIVE_RATE = 22050


@dataclass(frozen=True)
class Voice:
    """A variant such as `m3`, its words per minute, and its pitch and pitch range from 0 to 100."""

    variant: str
    rate: int = 175
    pitch: int = 50
    pitch_range: int = 50


class Spoken(NamedTuple):
    """8 kHz samples, and the second at which each word starts."""

    samples: NDArray[np.float32]
    starts: list[float]


class _Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("unique_identifier", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("audio_position", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("id", ctypes.c_char * 8),
    )


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


def phonemes(text: str, language: str) -> str:
    """Return the IPA of `text`, with stress marks and a space between words."""
    library = _select(language)
    rest = ctypes.c_char_p(text.encode())
    clauses = []
    while rest.value:
        clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, _IPA).decode())
    return " ".join(clauses).strip()


def speak(words: list[str], language: str, voice: Voice) -> Spoken:
    """Say `words`. Under an Indian `language`, the same voice says Latin words in English."""
    library = _select(f"{language}+{voice.variant}")
    for parameter, value in (_RATE, voice.rate), (_PITCH, voice.pitch), (_RANGE, voice.pitch_range):
        library.espeak_SetParameter(parameter, value, 0)
    blocks, starts = [], []

    def collect(samples: Any, count: int, events: Any) -> int:
        if count > 0:
            blocks.append(np.ctypeslib.as_array(samples, (count,)).copy())
        for event in events:
            if event.type == _END_OF_EVENTS:
                break
            if event.type == _MARK_EVENT:
                starts.append(event.audio_position / 1000)
        return 0

    callback = _Callback(collect)
    library.espeak_SetSynthCallback(callback)
    # Word events skip or repeat some words; a mark before each word never does.
    text = " ".join(f'<mark name="w"/>{escape(word)}' for word in words).encode()
    library.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, _UTF8 | _SSML, None, None)
    samples = np.concatenate(blocks).astype(np.float32) / 32768
    return Spoken(resample(samples, _NATIVE_RATE, SAMPLE_RATE), starts)


def _select(voice: str) -> ctypes.CDLL:
    library = _library()
    if library.espeak_SetVoiceByName(voice.encode()):
        raise CsasrError(f"espeak-ng has no voice '{voice}'.")
    return library


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    data = espeakng_loader.get_data_path()
    if library.espeak_Initialize(_SYNCHRONOUS, 1000, data.encode(), _DONT_EXIT) != _NATIVE_RATE:
        raise CsasrError(f"espeak-ng cannot load {data}. Install csasr under a shorter path.")
    return library
