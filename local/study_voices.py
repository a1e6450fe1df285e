"""Speakers for dev and test, whose numbers no training sentence can draw."""

from dataclasses import dataclass

import numpy as np

from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.data.synthesis.speakers import SPEAKERS


@dataclass(frozen=True)
class StrangerPrompt(KokoroPrompt):
    stranger: int = 0

    def choose_speaker(self, rng: np.random.Generator) -> int:
        return SPEAKERS + self.stranger
