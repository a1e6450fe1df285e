"""Utterances from espeak-ng, in any language that it knows, with their words' true times."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from csasr.audio.reading import SAMPLE_RATE
from csasr.data.codecs import transcode
from csasr.data.noise import NoiseBank, add_noise
from csasr.data.synthesis import espeak
from csasr.data.synthesis.corpus import Speech, UnspeakableError
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.spoken import spoken_words
from csasr.text.tagger import UNDETERMINED

_CODEC = "g711-ulaw"
_VARIANTS = {
    "train": """m1 m2 m4 m5 m7 m8 f1 f3 f5 klatt klatt2 klatt4 Alex Alicia Andy Annie Denis Diogo
        Gene Henrique Hugo Jacky Lee Mario Michael Mike Nguyen adam anika aunty benjamin boris david
        ed edward grandma grandpa gustave iven john linda marcelo max miguel norbert pablo quincy
        rob sandro steph travis zac whisper whisperf Reed Storm kaukovalta Tweaky croak announcer
        AnxiousAndy ian klatt5 steph3""",
    "dev": "m6 f2 Andrea antonio caleb michel robert shelby",
    "test": "m3 f4 klatt3 Marco belinda paul pedro victor",
}


def draw_voice(set_name: str, rng: Random) -> espeak.Voice:
    """Return a voice of "train", of "dev", or else of the test sets. They share no variant."""
    return espeak.Voice(
        variant=rng.choice(_VARIANTS.get(set_name, _VARIANTS["test"]).split()),
        rate=rng.randint(150, 200),
        pitch=rng.randint(25, 75),
        pitch_range=rng.randint(30, 80),
    )


@dataclass(frozen=True)
class EspeakPrompt:
    """Words to say. The voice follows each word's script into its language.

    Attributes:
        words: Each as it is written, as it is said, and its language.
        language: The voice's own, which sets its intonation.
        snr_db: With noise comes G.711. Training audio stays clean, to be augmented.
    """

    words: Sequence[tuple[str, str, str]]
    language: str
    voice: espeak.Voice
    snr_db: float | None = None

    @classmethod
    def from_text(cls, text: str, seed: int) -> "EspeakPrompt":
        """Give a text a training voice, of its first language that is not English."""
        words = [(word, word, lang) for word, lang in spoken_words(text)]
        language = next((lang for *_, lang in words if lang != "en"), "en")
        return cls(words, language, draw_voice("train", Random(f"{seed} {text}")))

    def speak(self, rng: np.random.Generator) -> Speech:
        for written, _, lang in self.words:
            if written == UNINTELLIGIBLE or lang == UNDETERMINED:
                raise UnspeakableError(f"'{written}' is in no known language")
        said = [spoken for _, spoken, _ in self.words]
        samples, starts = espeak.speak(said, self.language, self.voice)
        if len(starts) != len(said):
            raise UnspeakableError("espeak-ng skipped some of its words")
        pauses = rng.integers(SAMPLE_RATE // 20, SAMPLE_RATE // 4, size=2)
        edges = np.round(np.append(starts, len(samples) / SAMPLE_RATE) + pauses[0] / SAMPLE_RATE, 3)
        samples = np.pad(0.5 * samples, tuple(pauses))
        words = [
            {"word": word, "lang": lang, "start": start, "end": end}
            for (word, _, lang), start, end in zip(self.words, edges[:-1], edges[1:], strict=True)
        ]
        text, seconds = " ".join(word for word, _, _ in self.words), len(samples) / SAMPLE_RATE
        row = {"text": text, "speaker": self.voice.variant, "seconds": seconds, "words": words}
        if self.snr_db is None:
            return Speech(samples, row)
        noisy = add_noise(samples, NoiseBank().draw(len(samples), rng), self.snr_db)
        return Speech(transcode(noisy, _CODEC), row | {"snr_db": self.snr_db, "codec": _CODEC})
