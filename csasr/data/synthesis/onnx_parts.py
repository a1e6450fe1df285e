"""Running a part of an ONNX graph, with its large products in 8-bit integers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from csasr.runtime.graph_writer import MICROSOFT, Nodes, quantise

Floats = NDArray[np.float32]
Weights = dict[str, NDArray[Any]]

_LARGE = 200_000  # Weights. Smaller layers cost little.


class Part:
    """A graph on one thread, called with its inputs in order."""

    def __init__(
        self,
        nodes: Sequence[NodeProto],
        weights: Weights,
        inputs: Mapping[str, int],
        outputs: Sequence[str],
    ) -> None:
        used = {name for node in nodes for name in node.input}
        graph = helper.make_graph(
            nodes,
            "part",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [numpy_helper.from_array(weights[name], name) for name in weights if name in used],
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # Each of many parts would keep its own peak.
        self._inputs = list(inputs)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def __call__(self, *inputs: NDArray[Any]) -> list[Floats]:
        return self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))


class Network:
    """A whole model's nodes and weights, to cut parts from."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.nodes = list(model.graph.node)
        self.weights: Weights = {w.name: numpy_helper.to_array(w) for w in model.graph.initializer}
        self._kinds = {value.name: value.type.tensor_type.elem_type for value in model.graph.input}

    def node(self, output: str) -> NodeProto:
        return next(node for node in self.nodes if output in node.output)

    def part(self, inputs: Sequence[str], outputs: Sequence[str]) -> Part:
        """Return all that lies between the tensors of these names."""
        needed, nodes = set(outputs), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output).difference(inputs):
                nodes.append(node)
                needed.update(node.input)
        weights = dict(self.weights)
        nodes = [new for node in reversed(nodes) for new in _faster(node, weights)]
        kinds = {name: self._kinds.get(name, TensorProto.FLOAT) for name in inputs}
        return Part(nodes, weights, kinds, outputs)


def as_matrix(kernel: Floats) -> Floats:
    """Turn a convolution's (outputs, inputs, taps) into (taps * inputs, outputs)."""
    return kernel.transpose(2, 1, 0).reshape(-1, len(kernel))


def _faster(node: NodeProto, weights: Weights) -> list[NodeProto]:
    """Return nodes that do the same work sooner: large products and convolutions in 8 bits."""
    products = ("MatMul", "Conv", "ConvTranspose")
    kernel = weights.get(node.input[1]) if node.op_type in products else None
    if kernel is None or kernel.size < _LARGE or kernel.shape[2:] == (1,):
        return [node]
    (source, name, *biases), chain = node.input, _Chain(node, weights)
    if node.op_type == "MatMul":
        return chain.end(chain.multiply(source, name, kernel))
    # ONNX Runtime's integer convolution is slow, so multiply shifted copies of the input instead.
    bias, taps = weights[biases[0]], kernel.shape[2]
    if node.op_type == "Conv":  # Its stride and dilation are 1.
        pads = [(taps // 2 - tap, tap - taps // 2) for tap in range(taps)]
        matrix = as_matrix(kernel)
    else:  # Its kernel is two strides long, and half a stride is cut from each end.
        pads, bias = [(0, 1), (1, 0)], np.tile(bias, taps // 2)
        matrix = np.concatenate(np.split(kernel.transpose(0, 2, 1), 2, 1)).reshape(-1, len(bias))
    copies = [chain.add("Pad", source, [0, 0, left, 0, 0, right]) for left, right in pads]
    rows = chain.add("Transpose", chain.add("Concat", *copies, axis=1), perm=[0, 2, 1])
    product = chain.multiply(rows, name, matrix, bias)
    if node.op_type == "ConvTranspose":
        product = chain.add("Reshape", product, [1, -1, kernel.shape[1]])
        product = chain.add("Slice", product, [taps // 4], [-(taps // 4)], [1])
    return chain.end(chain.add("Transpose", product, perm=[0, 2, 1]))


class _Chain(Nodes):
    """The nodes that replace one node."""

    def __init__(self, old: NodeProto, weights: Weights) -> None:
        super().__init__(old.output[0])
        self._weights = weights

    def _keep(self, name: str, constant: NDArray[Any]) -> None:
        self._weights[name] = constant

    def multiply(self, rows: str, name: str, matrix: Floats, *bias: Floats) -> str:
        integers = f"{name}/int8", f"{name}/scales"
        if integers[0] not in self._weights:  # Layers may share a matrix.
            self._weights.update(zip(integers, quantise(matrix), strict=True))
        return self.add("DynamicQuantizeMatMul", rows, *integers, "", *bias, domain=MICROSOFT)

    def end(self, result: str) -> list[NodeProto]:
        return [*self._nodes, helper.make_node("Identity", [result], [self._prefix])]
