"""The real clips of the benchmarks on calls, and what is made from them."""

import json
import zlib
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from call_sounds import call_sounds

from csasr.audio.reading import SAMPLE_RATE, Samples, read_audio
from csasr.data.codecs import transcode
from csasr.data.noise import add_noise
from csasr.files import read_lines
from csasr.scoring.score import Scores, score
from csasr.scoring.utterances import Utterance
from csasr.text.normalise import normalise

# The starter model is not trained on these.
HELD_OUT_NOISE = ("coffee-shop", "city", "train", "esc10-baby-cry")
SNR_DB = 5
RARE = 2.5  # Zipf frequency in English.


class Clip(NamedTuple):
    id: str
    samples: Samples
    text: str = ""
    speaker: str | None = None


def read_clips(corpus: Path, sets: str, limit: int | None = None) -> list[Clip]:
    """Return the clips of sets named like `mucs-hi-en+banking`, or `limit` evenly spread ones."""
    lines = [line for name in sets.split("+") for line in read_lines(corpus / f"{name}.jsonl")]
    rows = map(json.loads, lines[:: max(1, len(lines) // (limit or len(lines)))][:limit])
    return [
        Clip(row["id"], read_audio(corpus / row["audio"])[0], row["text"], row["speaker"])
        for row in rows
    ]


def with_noise(clips: Iterable[Clip], folder: Path, snr_db: float = SNR_DB) -> list[Clip]:
    """Add held-out noise, always the same for a clip, and pass the sum through G.711."""
    noises = [read_audio(folder / f"{name}.flac")[0] for name in HELD_OUT_NOISE]
    noisy = []
    for clip in clips:
        rng = np.random.default_rng(zlib.crc32(clip.id.encode()))
        noise = noises[rng.integers(len(noises))]
        noise = np.resize(np.roll(noise, -rng.integers(len(noise))), len(clip.samples))
        mixed = add_noise(clip.samples, noise, snr_db)
        mixed = mixed / max(1, np.abs(mixed).max())
        noisy.append(clip._replace(samples=transcode(mixed, "g711-ulaw")))
    return noisy


def without_speech(folder: Path, minutes: float) -> list[Clip]:
    """Return equal shares of each noise file's end and of each of `call_sounds`, through G.711."""
    files = sorted(folder.glob("*.flac"))
    seconds = 60 * minutes / (len(files) + len(call_sounds(1)))
    size = round(seconds * SAMPLE_RATE)
    sounds = {file.stem: np.resize(read_audio(file)[0, -size:], size) for file in files}
    sounds |= call_sounds(seconds, seed=1)
    return [Clip(name, transcode(sound, "g711-ulaw")) for name, sound in sounds.items()]


def long_call(clips: Sequence[Clip], minutes: float) -> Clip:
    """Repeat the clips, each followed by up to a second of silence, for at least `minutes`."""
    rng, said, size = np.random.default_rng(0), [], 0
    for clip in cycle(clips):
        if size >= minutes * 60 * SAMPLE_RATE:
            break
        said.append(clip._replace(samples=np.pad(clip.samples, (0, rng.integers(SAMPLE_RATE)))))
        size += len(said[-1].samples)
    return joined(said)


def joined(clips: Sequence[Clip]) -> Clip:
    samples = np.concatenate([clip.samples for clip in clips])
    return Clip("call", samples, " ".join(clip.text for clip in clips))


def name_in(text: str) -> str:
    """Return the rarest Latin word, with the neighbours that are likely to belong to it."""
    from wordfreq import zipf_frequency

    words = normalise(text)
    zipfs = [zipf_frequency(word, "en") if word.isascii() else 9 for word in words]
    first = last = zipfs.index(min(zipfs))
    while first and (
        zipfs[first - 1] < RARE or (len(words[first - 1]) < 4 and zipfs[first - 1] < 4)
    ):
        first -= 1
    if last + 1 < len(words) and zipfs[last + 1] < 9:
        is_whole = len(words[last]) > 3 and zipfs[last] < 3.5
        last += zipfs[last + 1] < RARE or not is_whole
    return " ".join(words[first : last + 1])


def score_clips(
    clips: Sequence[Clip], texts: Sequence[str], hotwords: Sequence[str] | None = None
) -> Scores:
    refs = {clip.id: Utterance.from_text(clip.id, clip.text, clip.speaker) for clip in clips}
    hyps = {id: Utterance.from_text(id, text) for id, text in zip(refs, texts, strict=True)}
    return score(refs, hyps, hotwords)
