"""The residual blocks of Kokoro's vocoder, which are nine tenths of its work, in 8-bit integers.

A layer is an adaptive instance norm, the Snake activation and a dilated convolution. Numba does the
first two in one pass and ONNX Runtime the third, a tile of frames at a time. A tile stays in the
CPU's cache and has its own scale, so nothing needs calibrating and quiet sounds keep their detail.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from csasr.data.synthesis.onnx_parts import (
    Floats,
    Network,
    Part,
    Weights,
    as_matrix,
)
from csasr.runtime.graph_writer import MICROSOFT, quantise

_TILE = 384  # Frames.
_ZERO = 128


class SnakeBlock:
    """The block of this name, such as `resblocks.0`. Signals are (frames, channels)."""

    def __init__(self, network: Network, name: str) -> None:
        self._pairs = [[_Layer(network, name, half, at) for half in (1, 2)] for at in range(3)]

    def __call__(self, signal: Floats, style: Floats) -> Floats:
        signal = signal.copy()
        for first, second in self._pairs:
            hidden = np.zeros_like(signal)
            first.add_to(hidden, signal, style)
            second.add_to(signal, hidden, style)
        return signal


class _Layer:
    def __init__(self, network: Network, block: str, half: int, at: int) -> None:
        prefix = f"decoder.decoder.generator.{block}"
        self._alpha = network.weights[f"{prefix}.alpha{half}.{at}"].ravel().copy()
        self._style_weight = network.weights[f"{prefix}.adain{half}.{at}.fc.weight"]
        self._style_bias = network.weights[f"{prefix}.adain{half}.{at}.fc.bias"]
        node = network.node(f"/decoder/decoder/generator/{block}/convs{half}.{at}/Conv_output_0")
        kernel, bias = (network.weights[name] for name in node.input[1:])
        self._taps = kernel.shape[2]
        [self._dilation] = helper.get_node_attr_value(node, "dilations")
        matrix, scales = quantise(as_matrix(kernel))
        zero = np.array(_ZERO, np.uint8)
        weights: Weights = {"w": matrix, "scales": scales, "zero": zero, "bias": bias}
        operands = ["x", "w", "step", "scales", "zero", "", "bias"]
        product = helper.make_node("MatMulIntegerToFloat", operands, ["y"], domain=MICROSOFT)
        inputs = {"x": TensorProto.UINT8, "step": TensorProto.FLOAT}
        self._convolve = Part([product], weights, inputs, ["y"])

    def add_to(self, total: Floats, signal: Floats, style: Floats) -> None:
        gamma, beta = (self._style_weight @ style + self._style_bias).reshape(2, -1)
        mean, variance = _moments(signal)
        gain = (1 + gamma) / np.sqrt(variance + np.float32(1e-5))
        shift = beta - mean * gain
        for start in range(0, len(signal), _TILE):
            taps, step = _taps(signal, start, gain, shift, self._alpha, self._taps, self._dilation)
            total[start : start + _TILE] += self._convolve(taps, np.array([step], np.float32))[0]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _moments(signal: Floats) -> tuple[Floats, Floats]:
    frames, channels = signal.shape
    sums, squares = np.zeros(channels), np.zeros(channels)
    for frame in range(frames):
        for c in range(channels):
            sums[c] += signal[frame, c]
            squares[c] += np.float64(signal[frame, c]) ** 2
    mean, variance = np.empty(channels, np.float32), np.empty(channels, np.float32)
    for c in range(channels):
        mean[c] = sums[c] / frames
        variance[c] = squares[c] / frames - (sums[c] / frames) ** 2
    return mean, variance


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _taps(
    signal: Floats, start: int, gain: Floats, shift: Floats, alpha: Floats, taps: int, dilation: int
) -> tuple[NDArray[np.uint8], float]:
    """Return the activations under the kernel at each frame of a tile, and the size of one step."""
    f32 = np.float32
    frames, channels = signal.shape
    count, reach = min(_TILE, frames - start), taps // 2 * dilation
    values = np.zeros((count + 2 * reach, channels), np.float32)
    peaks = np.zeros(channels, np.float32)
    for frame in range(max(start - reach, 0), min(start + count + reach, frames)):
        source, row = signal[frame], values[frame - start + reach]
        for c in range(channels):
            x = source[c] * gain[c] + shift[c]
            turns = x * alpha[c] * f32(1 / np.pi)
            t = turns - np.floor(turns + f32(0.5))
            # sin(pi t) within 1e-4. Unlike a call of `sin`, it runs on whole vectors.
            sine = t * (f32(3.14064) + t * t * (f32(-5.136905) + t * t * f32(2.299173)))
            row[c] = x + sine * sine / alpha[c]
            peaks[c] = max(peaks[c], abs(row[c]))
    step = f32(1e-9)
    for c in range(channels):
        step = max(step, peaks[c] / f32(127))
    flat, levels = values.ravel(), np.empty(values.size, np.uint8)
    for at in range(len(flat)):
        levels[at] = np.int32(flat[at] / step + f32(_ZERO + 0.5))
    # Copy eight levels at a time.
    words, width = levels.view(np.uint64), channels // 8
    result = np.empty((count, taps * width), np.uint64)
    for frame in range(count):
        for tap in range(taps):
            old, new = words[(frame + tap * dilation) * width :], result[frame, tap * width :]
            for at in range(width):
                new[at] = old[at]
    return result.view(np.uint8), float(step)
