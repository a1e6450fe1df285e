"""The encoder's ONNX graph, written straight from its safetensors file."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.runtime.graph_writer import LARGEST_SAFE_WEIGHT, MICROSOFT, GraphWriter, quantise

Floats = NDArray[np.float32]

PADDING_PARTS = ("keys", "values", "weights")


class WhisperNetwork:
    """Maps `mel` (1, bins, 2 * frames) to `features` (frames, width).

    Each layer also takes `padding.summarise`'s three arrays, named as in `PADDING_PARTS` with the
    layer's number after them, and has tensors `own_keys` and `own_values` numbered likewise.
    """

    def __init__(self, graph: GraphWriter, weight: Callable[[str], Floats], heads: int) -> None:
        self._op, self._weight, self._heads = graph.add, weight, heads

    def embed(self) -> str:
        op, x = self._op, "mel"
        for name, stride in ("conv1", 1), ("conv2", 2):
            x = op("Conv", x, *self._affine(name), pads=[1, 1], strides=[stride])
            x = op("Gelu", x, domain=MICROSOFT)
        positions = op(
            "Slice", self._weight("embed_positions.weight"), [0], op("Shape", x, start=2)
        )
        return op("Add", op("Transpose", op("Squeeze", x, [0])), positions)

    def layer(self, x: str, number: int) -> str:
        op, name = self._op, f"layers.{number}"
        x = op("Add", x, self._attention(self._norm(x, f"{name}.self_attn_layer_norm"), number))
        y = self._linear(self._norm(x, f"{name}.final_layer_norm"), *self._affine(f"{name}.fc1"))
        y = op("Gelu", y, domain=MICROSOFT)
        # ONNX Runtime gives a whole input one scale, and here a few frames dwarf the others.
        peaks = op("Max", op("ReduceMax", op("Abs", y), axes=[-1]), np.float32(1e-6))
        matrix, bias = self._affine(f"{name}.fc2")
        y = op("Mul", self._linear(op("Div", y, peaks), matrix), peaks)
        return op("Add", x, op("Add", y, bias))

    def finish(self, x: str) -> None:
        self._op("Identity", self._norm(x, "layer_norm"), name="features")

    def _attention(self, x: str, number: int) -> str:
        op, name = self._op, f"layers.{number}.self_attn"
        keys, values, weights = (f"{part}{number}" for part in PADDING_PARTS)
        matrix, bias = self._affine(f"{name}.q_proj")
        scale = np.float32(len(bias) / self._heads) ** np.float32(-0.5)
        query = self._by_head(x, scale * matrix, scale * bias)
        own_keys = self._by_head(x, self._weight(f"{name}.k_proj.weight"), name=f"own_{keys}")
        own_values = self._by_head(x, *self._affine(f"{name}.v_proj"), name=f"own_{values}")
        own, padding = (
            op("FusedMatMul", query, part, transB=1, domain=MICROSOFT) for part in (own_keys, keys)
        )
        shares = op("Softmax", op("Concat", own, op("Add", padding, weights), axis=2))
        mixed = op("MatMul", shares, op("Concat", own_values, values, axis=1))
        joined = op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [0, -1])
        return self._linear(joined, *self._affine(f"{name}.out_proj"))

    def _by_head(self, x: str, matrix: Floats, *bias: Floats, **options: Any) -> str:
        split = self._op("Reshape", self._linear(x, matrix, *bias), [0, self._heads, -1])
        return self._op("Transpose", split, perm=[1, 0, 2], **options)

    def _linear(self, x: str, matrix: Floats, *bias: Floats) -> str:
        integers = quantise(matrix.T, LARGEST_SAFE_WEIGHT)
        return self._op("DynamicQuantizeMatMul", x, *integers, "", *bias, domain=MICROSOFT)

    def _norm(self, x: str, name: str) -> str:
        return self._op("LayerNormalization", x, *self._affine(name))

    def _affine(self, name: str) -> tuple[Floats, Floats]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
