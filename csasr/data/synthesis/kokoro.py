"""Natural synthetic speech from Kokoro-82M, delivered as people talk on the telephone."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, resample
from csasr.data.synthesis.corpus import Speech, UnspeakableError
from csasr.data.synthesis.kokoro_model import FRAME_RATE, MAX_SYMBOLS, NATIVE_RATE, Frames, kokoro
from csasr.data.synthesis.onnx_parts import Floats
from csasr.data.synthesis.phonemes import NASAL
from csasr.data.synthesis.script import Word, draw_words
from csasr.data.synthesis.speakers import SPEAKERS, Speaker
from csasr.data.synthesis.voices import fetch_voices, read_voices

_NOT_SOUNDS = f"ˈˌːʰ{NASAL} ,.?!…"
_SPEEDS = 0.95, 1.75  # Of Kokoro's own. Any faster, and it swallows whole syllables.
_SILENT = -6  # On Kokoro's scale of energy, where speech is near 8.
_VOICED = 50  # Hz.
# Sounds come this many seconds before their frames, as the edges of sibilants and vowels show.
_SOUND_LEAD = 0.04


@dataclass(frozen=True)
class KokoroPrompt:
    """A sentence as people write it. Each `seed` gives it another speaker and delivery.

    `voices` is a folder of Kokoro's `*.bin` voice files; by default they are fetched once.
    """

    text: str
    voices: Path | None = field(default=None, repr=False)
    seed: int = 0

    def choose_speaker(self, rng: np.random.Generator) -> int:
        return int(rng.integers(SPEAKERS))

    def speak(self, rng: np.random.Generator) -> Speech:
        words = draw_words(self.text, rng)
        voices = read_voices(self.voices or fetch_voices())
        number = self.choose_speaker(rng)
        speaker = Speaker.numbered(number, list(voices))
        phonemes, spans = _phrase(words, speaker, rng)
        model, style = kokoro(), speaker.style(voices, len(phonemes))
        symbols = model.read(phonemes, style)
        durations = _pace(symbols.durations, phonemes, speaker, rng)
        frames = model.intone(symbols, durations, style)
        frames = frames._replace(pitch=_inflect(frames.pitch, speaker, rng))
        first, end = _audible(frames)
        samples = model.vocode(frames.between(first, end), style)
        samples = resample(samples, NATIVE_RATE, SAMPLE_RATE)
        samples *= rng.uniform(0.4, 0.9) / np.abs(samples).max()
        before, after = rng.integers(SAMPLE_RATE // 50, SAMPLE_RATE // 4, size=2)
        # The first duration is that of the silence before the first symbol.
        starts = (np.cumsum(durations) - first) / FRAME_RATE - _SOUND_LEAD
        edges = starts[spans].clip(0, len(samples) / SAMPLE_RATE) + before / SAMPLE_RATE
        samples = np.pad(samples, (before, after))
        row = {
            "text": " ".join(word.text for word in words),
            "speaker": f"kokoro-{number:04}",
            "seconds": len(samples) / SAMPLE_RATE,
            "phonemes": phonemes,
            "words": [
                {"word": word.text, "lang": word.lang, "start": start, "end": stop}
                for word, (start, stop) in zip(words, edges.round(3).tolist(), strict=True)
            ],
        }
        return Speech(samples, row)


def _phrase(
    words: list[Word], speaker: Speaker, rng: np.random.Generator
) -> tuple[str, NDArray[np.int64]]:
    """Return the words' symbols, with some of their punctuation, some hesitations and an ending.

    With them comes each word's span of symbols.
    """
    parts: list[str] = []
    spans = []
    for word in words:
        said = speaker.accent.pronounce(word, rng)
        if not said or not set(said) <= kokoro().vocabulary.keys():
            raise UnspeakableError(f"the voice lacks the sounds of '{word.text}' ({said})")
        pause = rng.choice([",", "…"]) if rng.random() < speaker.hesitation else ""
        start = sum(map(len, parts)) + len(parts)
        spans.append((start, start + len(said)))
        parts.append(said + (word.mark if word.mark and rng.random() < 0.7 else pause))
    ending = rng.choice([words[-1].mark or ".", "", ",", "?"], p=[0.5, 0.25, 0.17, 0.08])
    phonemes = " ".join(parts).rstrip(",.?!…") + ending
    if len(phonemes) > MAX_SYMBOLS:
        raise UnspeakableError("it is too long for one breath, so split it")
    return phonemes, np.array(spans)


def _pace(
    durations: Floats, phonemes: str, speaker: Speaker, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Return frames for each symbol, at the speaker's rate and unevenly from word to word."""
    sounds = sum(symbol not in _NOT_SOUNDS for symbol in phonemes)
    # The last symbols hold the final lengthening and silence.
    own_rate = FRAME_RATE * sounds / (durations[1:-3].sum() + 4)
    speed = np.clip(speaker.rate * rng.lognormal(0, 0.07) / own_rate, *_SPEEDS)
    word_of = np.cumsum([symbol == " " for symbol in f"${phonemes}$"])
    stretch = rng.lognormal(0, 0.13, word_of[-1] + 1)[word_of] * rng.lognormal(0, 0.1, len(word_of))
    # Round the ends, not the lengths, so that errors do not add up.
    ends = np.rint(np.cumsum(np.maximum(durations * stretch / speed, 1)))
    return np.diff(ends, prepend=0).clip(1).astype(np.int64)


def _inflect(pitch: Floats, speaker: Speaker, rng: np.random.Generator) -> Floats:
    """Move the contour to the speaker's pitch and range, and let it wander and tremble."""
    voiced = pitch > _VOICED
    if not voiced.any():
        return pitch
    contour = np.log(pitch.clip(_VOICED))
    middle, times = np.median(contour[voiced]), np.arange(len(pitch))
    knots = times[:: FRAME_RATE // 2]
    wander = np.interp(times, knots, rng.normal(0, 0.04, len(knots)))
    tremor = rng.normal(0, rng.uniform(0, 0.015), len(pitch))
    contour = middle + speaker.pitch_range * (contour - middle) + wander + tremor
    return np.where(voiced, speaker.pitch * np.exp(contour), pitch).astype(np.float32)


def _audible(frames: Frames) -> tuple[int, int]:
    """Vocoding silence costs as much as speech, and it is a fifth of a short sentence."""
    heard = np.flatnonzero(frames.energy > min(_SILENT, frames.energy.max() - 1)) // 2
    return max(heard[0] - 2, 0), heard[-1] + 3
