"""Kokoro-82M in three steps, so that durations and pitch can be changed between them."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from csasr.data.synthesis.onnx_parts import Floats, Network
from csasr.data.synthesis.snake_blocks import SnakeBlock
from csasr.files import read_text
from csasr.runtime.hub import model_file

MODEL = "onnx-community/Kokoro-82M-v1.0-ONNX"
NATIVE_RATE = 24000
FRAME_RATE = 40
MAX_SYMBOLS = 509


class Symbols(NamedTuple):
    """Each symbol's duration in frames, and its features (1, channels, symbols)."""

    durations: Floats
    prosody: Floats
    sounds: Floats


class Frames(NamedTuple):
    """Features (1, channels, frames), with pitch in Hz and log energy at twice their rate."""

    sounds: Floats
    pitch: Floats
    energy: Floats

    def between(self, start: int, end: int) -> "Frames":
        halves = slice(2 * start, 2 * end)
        return Frames(self.sounds[..., start:end], self.pitch[halves], self.energy[halves])


class Kokoro:
    """A `style` has 256 numbers: the first half gives the timbre, and the second the prosody."""

    def __init__(self, model: str) -> None:
        self.vocabulary = json.loads(read_text(model_file(model, "tokenizer.json")))["model"][
            "vocab"
        ]
        network = Network(onnx.load(model_file(model, "onnx/model.onnx")))
        curves = _encoder("Reshape", "Reshape_1")
        self._read = network.part(
            ["input_ids", "style"],
            _encoder("predictor/ReduceSum", "Transpose", "text_encoder/Transpose_2"),
        )
        self._intone = network.part([*_encoder("MatMul"), "style"], curves)
        self._decode = network.part(
            [*_encoder("MatMul_1"), *curves, "style"],
            _generator("ups.0/ConvTranspose", "noise_convs.0/Conv", "noise_convs.1/Conv"),
        )
        self._upsample = [
            network.part(_generator("Div_2"), _generator("reflection_pad/Pad")),
            network.part(_generator("Div_4"), ["waveform"]),
        ]
        self._source_blocks = [SnakeBlock(network, f"noise_res.{at}") for at in range(2)]
        self._blocks = [SnakeBlock(network, f"resblocks.{at}") for at in range(6)]

    def read(self, phonemes: str, style: Floats) -> Symbols:
        """Return a symbol for each phoneme, and one for the silence at each end."""
        ids = np.array([[0, *(self.vocabulary[symbol] for symbol in phonemes), 0]], np.int64)
        durations, prosody, sounds = self._read(ids, style[None])
        return Symbols(durations[0], prosody, sounds)

    def intone(self, symbols: Symbols, durations: NDArray[np.int64], style: Floats) -> Frames:
        pitch, energy = self._intone(symbols.prosody.repeat(durations, 2), style[None])
        return Frames(symbols.sounds.repeat(durations, 2), pitch[0], energy[0])

    def vocode(self, frames: Frames, style: Floats) -> Floats:
        """Return samples at `NATIVE_RATE`."""
        signal, *sources = self._decode(
            frames.sounds, frames.pitch[None], frames.energy[None], style[None]
        )
        timbre = style[:128]
        for at, (source, upsample) in enumerate(zip(sources, self._upsample, strict=True)):
            mixed = self._source_blocks[at](source[0].T, timbre) + signal[0].T
            total = np.zeros_like(mixed)
            for block in self._blocks[3 * at : 3 * at + 3]:
                total += block(mixed, timbre)
            [signal] = upsample((total / np.float32(3)).T[None])
        return signal[0]


@cache
def kokoro() -> Kokoro:
    return Kokoro(MODEL)


def _encoder(*nodes: str) -> list[str]:
    return [f"/encoder/{node}_output_0" for node in nodes]


def _generator(*nodes: str) -> list[str]:
    return [f"/decoder/decoder/generator/{node}_output_0" for node in nodes]
