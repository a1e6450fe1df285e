"""What a call holds when nobody speaks: tones, key presses, hold music and line noise, at 8 kHz."""

from collections.abc import Sequence

import numpy as np

from csasr.audio.reading import SAMPLE_RATE, Samples

# Each tone's frequencies in Hz, and its seconds on and off in turn.
TONES = {
    "Indian ringing": ([375, 400, 425], [0.4, 0.2, 0.4, 2]),
    "American ringing": ([440, 480], [2, 4]),
    "busy": ([400], [0.75, 0.75]),
    "congestion": ([480, 620], [0.25, 0.25]),
    "dial tone": ([350, 440], [10, 0]),
    "voicemail beep": ([1000], [0.5, 3]),
}
_KEY_ROWS, _KEY_COLUMNS = [697, 770, 852, 941], [1209, 1336, 1477]
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12])


def call_sounds(seconds: float, seed: int = 0) -> dict[str, Samples]:
    """Return `seconds` of each sound, by name."""
    rng = np.random.default_rng(seed)
    size = round(seconds * SAMPLE_RATE)
    sounds = {name: _cadence(*tone) for name, tone in TONES.items()}
    keys = ([rng.choice(_KEY_ROWS), rng.choice(_KEY_COLUMNS)] for _ in range(40))
    sounds["DTMF"] = np.concatenate([_cadence(key, rng.uniform(0.06, 0.3, 2)) for key in keys])
    sounds["plucked music"] = _music(size, rng, decay=5, vibrato=0)
    sounds["bowed music"] = _music(size, rng, decay=0.3, vibrato=0.01)
    sounds["hum"] = _cadence(range(50, 1000, 100), [1, 0])
    sounds["hiss"] = rng.normal(0, 0.01, size)
    sounds["silence"] = np.zeros(size)
    return {name: np.resize(sound, size).astype(np.float32) for name, sound in sounds.items()}


def _cadence(hertz: Sequence[float], spans: Sequence[float]) -> np.ndarray:
    on = np.repeat(np.arange(len(spans)) % 2 == 0, np.multiply(spans, SAMPLE_RATE).astype(int))
    time = np.arange(len(on)) / SAMPLE_RATE
    return 0.3 * on * np.sin(2 * np.pi * np.outer(hertz, time)).mean(axis=0)


def _music(size: int, rng: np.random.Generator, decay: float, vibrato: float) -> np.ndarray:
    """A tune over a bass line, both rich in harmonics, and a brushed beat."""

    def part(lowest: float, beats: Sequence[float]) -> np.ndarray:
        notes = []
        while sum(map(len, notes)) < size:
            time = np.arange(int(rng.choice(beats) * SAMPLE_RATE)) / SAMPLE_RATE
            pitch = lowest * 2 ** (rng.choice(_SCALE) / 12)
            phase = 2 * np.pi * pitch * time + vibrato * pitch / 5 * np.sin(10 * np.pi * time)
            wave = sum(np.sin(k * phase) / k for k in range(1, min(int(3400 / pitch), 10)))
            notes.append(wave * np.exp(-decay * time) * np.minimum(time, time[::-1]).clip(0, 0.02))
        return np.concatenate(notes)[:size]

    beat = rng.normal(size=size) * np.exp(-(np.arange(size) % 4000) / 200)
    return 5 * part(262, [0.25, 0.25, 0.5]) + 3 * part(98, [0.5, 1]) + 0.05 * beat
