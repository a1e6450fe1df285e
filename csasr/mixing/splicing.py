"""Speech for new sentences, joined from pieces of recordings at one level, with cross-fades."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.data.config import PrepareConfig
from csasr.data.entries import AudioSource, Problem
from csasr.data.report import describe
from csasr.data.segments import Segment, cut_segments
from csasr.data.synthesis.corpus import Speech, synthesise
from csasr.mixing.equivalence import Words
from csasr.mixing.word_bank import Piece, Recorded, WordBank
from csasr.text.spoken import say_numbers
from csasr.text.tagger import tag_words

logger = logging.getLogger(__name__)

_HALF_FADE = SAMPLE_RATE // 100  # A cross-fade is centred on the cut, and lasts 20 ms.
_LEVEL = 0.05  # The RMS of each recording's speech: -26 dB, as on a telephone line.
_PAUSE = SAMPLE_RATE // 10  # Before and after a sentence.
_AT_ONCE = 5000  # Sentences whose pieces are in memory: about 1 GB at 6 s each.


@dataclass(frozen=True, repr=False)
class _Spliced:
    """Speech that is ready, as a prompt."""

    number: int
    speech: Speech

    def __repr__(self) -> str:
        samples, row = self.speech
        return repr((self.number, row, hashlib.sha256(samples.tobytes()).hexdigest()))

    def speak(self, rng: np.random.Generator) -> Speech:
        return self.speech


def splice(
    sentences: Sequence[Words], bank: WordBank, folder: Path, config: PrepareConfig, seed: int = 0
) -> list[dict[str, Any]]:
    """Return a table row for each sentence, with `audio` naming a file in `folder`.

    A sentence with a word that no usable recording has is counted in a warning, and has no row.
    """
    rng = Random(seed)
    sentences = [tuple(say_numbers(words)) for words in sentences]
    covers = [bank.cover(words, rng) for words in sentences if all(map(bank.__contains__, words))]
    if missing := Counter(word for words in sentences for word in words if word not in bank):
        commonest = ", ".join(word for word, _ in missing.most_common(10))
        left_out = len(sentences) - len(covers)
        logger.warning("Left out %d sentences with words in no recording: %s", left_out, commonest)
    rows = []
    for first in range(0, len(covers), _AT_ONCE):
        batch = covers[first : first + _AT_ONCE]
        audio = _read({piece for cover in batch for piece in cover}, config)
        whole = [cover for cover in batch if all(piece in audio for piece in cover)]
        if len(whole) < len(batch):
            logger.warning(
                "Left out %d sentences whose audio is unusable.", len(batch) - len(whole)
            )
        joined = (_join(cover, [audio[piece] for piece in cover]) for cover in whole)
        rows += synthesise([_Spliced(first + n, one) for n, one in enumerate(joined)], folder, 1)
    return rows


def _read(pieces: Iterable[Piece], config: PrepareConfig) -> dict[Piece, Samples]:
    """Return each piece with half a fade more at each end. Each file is decoded once."""
    files: dict[AudioSource, dict[Recorded, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        files[piece.source.entry.audio][piece.source].append(piece)
    audio, problems = {}, []
    for sources in files.values():
        segments = cut_segments([source.entry for source in sources], config)
        for (source, own), segment in zip(sources.items(), segments, strict=True):
            samples = _levelled(source, segment) if isinstance(segment, Segment) else segment
            if isinstance(samples, Problem):
                problems.append(samples)
                continue
            for piece in own:
                start, end = (max(0, round(seconds * SAMPLE_RATE)) for seconds in piece.seconds)
                audio[piece] = samples[start : max(end, start + 2 * _HALF_FADE) + 2 * _HALF_FADE]
    for line in describe("Could not splice from", problems):
        logger.warning(line)
    return audio


def _levelled(source: Recorded, segment: Segment) -> Samples | Problem:
    """Level the whole recording, not the piece, so that unstressed words stay soft."""
    spans = np.round(np.array(source.times) * SAMPLE_RATE).astype(int)
    speech = np.concatenate([segment.samples[start:end] for start, end in spans])
    if spans.max() > len(segment.samples) + _PAUSE or not speech.any():
        detail = f"{source.entry.audio}: the words of '{source.entry.id}' are not in its audio."
        return Problem(source.entry.id, "wrong word times", detail)
    gain = np.float32(_LEVEL / np.sqrt(np.mean(speech**2)))
    return np.pad(gain * segment.samples, (_HALF_FADE, 2 * _PAUSE))


def _join(pieces: Sequence[Piece], audio: Sequence[Samples]) -> Speech:
    fade = 2 * _HALF_FADE
    rise = np.sin(np.pi / 2 * (np.arange(fade) + 0.5) / fade)  # At equal power.
    samples = np.zeros(2 * _PAUSE + fade + sum(len(one) - fade for one in audio), np.float32)
    at, timed = _PAUSE, []
    for piece, one in zip(pieces, audio, strict=True):
        window = np.concatenate([rise, np.ones(len(one) - 2 * fade), rise[::-1]])
        samples[at : at + len(one)] += window * one
        shift = (at + _HALF_FADE) / SAMPLE_RATE - piece.seconds[0]
        for place in range(piece.start, piece.end):
            start, end = (round(seconds + shift, 3) for seconds in piece.source.times[place])
            timed.append((piece.source.words[place], start, end))
        at += len(one) - fade
    samples /= max(1, np.abs(samples).max())
    names = [word for word, _, _ in timed]
    row = {
        "text": " ".join(names),
        "speaker": pieces[0].source.entry.speaker,
        "seconds": len(samples) / SAMPLE_RATE,
        "words": [
            {"word": word, "lang": lang, "start": start, "end": end}
            for (word, start, end), lang in zip(timed, tag_words(names), strict=True)
        ],
    }
    return Speech(samples, row)
