"""The demo corpus: the grammar's sentences, spoken by espeak-ng."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from csasr.audio.reading import SAMPLE_RATE
from csasr.data.codecs import transcode
from csasr.data.noise import NoiseBank, add_noise
from csasr.data.synthesis import espeak
from csasr.data.synthesis.corpus import Speech, synthesise, write_table
from csasr.recipe.config import DemoConfig
from csasr.recipe.demo.grammar import DemoWord, Grammar

_LM_SENTENCES = 2000
_CODEC = "g711-ulaw"


@dataclass(frozen=True)
class DemoPrompt:
    words: tuple[DemoWord, ...]
    voice: espeak.Voice
    snr_db: float | None  # With noise comes G.711. Training audio stays clean, to be augmented.

    @property
    def channel(self) -> dict[str, float | str]:
        return {} if self.snr_db is None else {"snr_db": self.snr_db, "codec": _CODEC}

    def speak(self, rng: np.random.Generator) -> Speech:
        samples, starts = espeak.speak([word.spoken for word in self.words], "hi", self.voice)
        pauses = rng.integers(SAMPLE_RATE // 20, SAMPLE_RATE // 4, size=2)
        edges = np.round(np.append(starts, len(samples) / SAMPLE_RATE) + pauses[0] / SAMPLE_RATE, 3)
        samples = np.pad(0.5 * samples, tuple(pauses))
        if self.snr_db is not None:
            noise = NoiseBank().draw(len(samples), rng)
            samples = transcode(add_noise(samples, noise, self.snr_db), _CODEC)
        words = [
            {"word": word.written, "lang": word.lang, "start": start, "end": end}
            for word, start, end in zip(self.words, edges[:-1], edges[1:], strict=True)
        ]
        text = " ".join(word.written for word in self.words)
        return Speech(samples, {"text": text, "speaker": self.voice.variant, "words": words})


def make_demo_corpus(config: DemoConfig, folder: Path, audio: Path) -> None:
    """Write a table for each set, LM text, and the rare names as `hotwords.txt`, into `folder`."""
    grammar = Grammar()
    sizes = {"train": config.train, "dev": config.dev, "test": config.test}
    prompts = {name: _prompts(grammar, name, size, config) for name, size in sizes.items()}
    rows = iter(synthesise([prompt for own in prompts.values() for prompt in own], audio))
    for name, own in prompts.items():
        write_table(folder / f"{name}.jsonl", [next(rows) | prompt.channel for prompt in own])
    (folder / "lm-domain.txt").write_text(_lm_text(grammar), encoding="utf-8")
    names = "".join(f"{name}\n" for own in grammar.rare_names.values() for name in own)
    (folder / "hotwords.txt").write_text(names, encoding="utf-8")


def _prompts(grammar: Grammar, name: str, size: int, config: DemoConfig) -> list[DemoPrompt]:
    rng = Random(name)
    prompts: dict[DemoPrompt, None] = {}
    while len(prompts) < size:
        if name == "train" and rng.random() < config.word_list_share:
            pattern, romanised = " ".join(rng.choices(grammar.words, k=rng.randint(1, 7))), False
        else:
            pattern = rng.choice(grammar.patterns[name])
            romanised = rng.random() < config.romanised_share
        words = grammar.draw(pattern, name, rng, romanised)
        voice = espeak.Voice(
            variant=rng.choice(grammar.voices[name]),
            rate=rng.randint(150, 200),
            pitch=rng.randint(25, 75),
            pitch_range=rng.randint(30, 80),
        )
        snr_db = None if name == "train" else round(rng.uniform(*config.snr_db), 1)
        prompts[DemoPrompt(words, voice, snr_db)] = None
    return list(prompts)


def _lm_text(grammar: Grammar) -> str:
    rng = Random("lm")
    patterns = rng.choices(grammar.patterns["train"], k=_LM_SENTENCES)
    sentences = (grammar.draw(pattern, "train", rng, romanised=False) for pattern in patterns)
    return "".join(f"{' '.join(word.spoken for word in words)}\n" for words in sentences)
