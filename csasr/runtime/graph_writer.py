"""Writing an ONNX graph node by node, with its weights in a file beside it."""

from abc import ABC, abstractmethod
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


class Nodes(ABC):
    """A run of nodes, whose outputs and constants get names that start with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._nodes: list[NodeProto] = []

    def add(
        self, operator: str, *inputs: str | ArrayLike, name: str = "", **attributes: Any
    ) -> str:
        """Return the output's name. An input is a tensor's name, or else a constant."""
        output = name or f"{self._prefix}/{len(self._nodes)}"
        names = [x if isinstance(x, str) else f"{output}/{at}" for at, x in enumerate(inputs)]
        for own, value in zip(names, inputs, strict=True):
            if not isinstance(value, str):
                self._keep(own, np.asarray(value))
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    @abstractmethod
    def _keep(self, name: str, constant: NDArray[Any]) -> None: ...


class GraphWriter(Nodes):
    """Weights go to disk as they come, so a model never has to fit in memory twice."""

    def __init__(self, folder: Path) -> None:
        super().__init__("node")
        self._folder = folder
        self._constants: list[TensorProto] = []

    def save(self, name: str, inputs: Iterable[str], outputs: Iterable[str]) -> Path:
        sources, results = (
            [helper.make_tensor_value_info(end, TensorProto.FLOAT, None) for end in names]
            for names in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, name, sources, results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), self._folder / name)
        return self._folder / name

    def _keep(self, name: str, constant: NDArray[Any]) -> None:
        tensor, size = numpy_helper.from_array(constant, name), constant.nbytes
        if size > _PAGE:
            with (self._folder / _WEIGHTS).open("ab") as file:
                external_data_helper.set_external_data(tensor, _WEIGHTS, file.tell(), size)
                file.write(tensor.raw_data + bytes(-size % _PAGE))
            tensor.ClearField("raw_data")
        # A copy, as a cleared message keeps its memory.
        self._constants.append(TensorProto.FromString(tensor.SerializeToString()))
