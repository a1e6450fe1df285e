"""Writing an ONNX graph node by node, with its weights in a file beside it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import NodeProto, TensorProto, external_data_helper, helper, numpy_helper

MICROSOFT = "com.microsoft"  # The domain of ONNX Runtime's own operators.
# Seven-bit weights can't overflow on CPUs without VNNI, so every CPU gives the same results.
LARGEST_SAFE_WEIGHT = 63
_WEIGHTS, _PAGE = "weights.bin", 4096


def quantise(
    matrix: NDArray[np.float32], largest: int = 127
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return a matrix in 8 bits, and the scale of each column."""
    scales = np.abs(matrix).max(axis=0).clip(1e-12) / np.float32(largest)
    return np.rint(matrix / scales).astype(np.int8), scales


class GraphWriter:
    """Weights go to disk as they come, so a model never has to fit in memory twice."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(
        self, operator: str, *inputs: str | ArrayLike, name: str = "", **attributes: Any
    ) -> str:
        """Return the output's name. An input is a tensor's name, or else a constant."""
        names = [x if isinstance(x, str) else self._constant(np.asarray(x)) for x in inputs]
        output = name or f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def save(self, name: str, inputs: Iterable[str], outputs: Iterable[str]) -> Path:
        sources, results = (
            [helper.make_tensor_value_info(end, TensorProto.FLOAT, None) for end in names]
            for names in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, name, sources, results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), self._folder / name)
        return self._folder / name

    def _constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"constant{len(self._constants)}")
        if array.nbytes > _PAGE:
            with (self._folder / _WEIGHTS).open("ab") as file:
                external_data_helper.set_external_data(tensor, _WEIGHTS, file.tell(), array.nbytes)
                file.write(tensor.raw_data + bytes(-array.nbytes % _PAGE))
            tensor.ClearField("raw_data")
        # A copy, as a cleared message keeps its memory.
        self._constants.append(TensorProto.FromString(tensor.SerializeToString()))
        return tensor.name
