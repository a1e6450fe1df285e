"""Natural synthetic speech from Kokoro-82M, with a new blend of voices for each sentence."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from csasr.audio.reading import SAMPLE_RATE, resample
from csasr.data.synthesis.corpus import Speech
from csasr.data.synthesis.pronunciation import pronounce
from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.runtime.hub import model_file
from csasr.runtime.session import open_session

MODEL = "onnx-community/Kokoro-82M-v1.0-ONNX"
_NATIVE_RATE = 24000
_STYLE_SIZE = 256
_MAX_PHONEMES = 509


@dataclass(frozen=True)
class KokoroPrompt:
    """Mixed-script text without digits, and the folder of Kokoro's `*.bin` voice files."""

    text: str
    voices: Path = field(repr=False)

    def speak(self, rng: np.random.Generator) -> Speech:
        session, vocabulary = _model()
        ids = [vocabulary[symbol] for symbol in pronounce(self.text, rng) if symbol in vocabulary]
        if len(ids) > _MAX_PHONEMES:
            raise CsasrError(f"Too long to speak at once: '{self.text}'. Split the sentence.")
        speaker, styles = _blend(_voices(self.voices), rng)
        inputs = {
            "input_ids": np.array([[0, *ids, 0]], np.int64),
            "style": styles[len(ids)][None],
            "speed": np.array([rng.uniform(0.95, 1.5)], np.float32),
        }
        samples = resample(session.run(None, inputs)[0][0], _NATIVE_RATE, SAMPLE_RATE)
        return Speech(samples, {"text": self.text, "speaker": speaker})


def _blend(
    voices: dict[str, NDArray[np.float32]], rng: np.random.Generator
) -> tuple[str, NDArray[np.float32]]:
    """Mix two Hindi voices, which bring the accent, with up to 70% of any other."""
    first, second = rng.choice([name for name in voices if name[0] == "h"], 2, replace=False)
    other = str(rng.choice([name for name in voices if name[0] != "h"]))
    balance, foreign = rng.beta(0.6, 0.6), rng.uniform(0, 0.7)
    hindi = balance * voices[first] + (1 - balance) * voices[second]
    return other, ((1 - foreign) * hindi + foreign * voices[other]).astype(np.float32)


@cache
def _voices(folder: Path) -> dict[str, NDArray[np.float32]]:
    """Return each voice's styles, one for each length of input."""
    files = sorted(folder.glob("*.bin"))
    if sum(file.name[0] == "h" for file in files) < 2:
        raise CsasrError(f"{folder} lacks Kokoro's Hindi voice files, such as hf_alpha.bin.")
    return {file.stem: np.fromfile(file, np.float32).reshape(-1, _STYLE_SIZE) for file in files}


@cache
def _model() -> tuple[onnxruntime.InferenceSession, dict[str, int]]:
    session = open_session(model_file(MODEL, "onnx/model.onnx"), threads=1)  # A process per core.
    return session, json.loads(read_text(model_file(MODEL, "tokenizer.json")))["model"]["vocab"]
