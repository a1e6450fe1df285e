"""Eight-bit matrices for a streaming network, with a scale for each frame.

ONNX Runtime's dynamic quantisation has one scale for a whole batch, which would make a call's
scores depend on the other calls.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from csasr.runtime.graph_writer import LARGEST_SAFE_WEIGHT, MICROSOFT, quantise

_NARROWEST = 32  # Smaller layers, such as the language heads, stay in float.
_ZERO, _STEP = np.uint8(128), np.float32(1 / 127)


def quantise_linears(model: ModelProto) -> None:
    """Replace each product with a constant matrix to which a constant bias is added."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    biased: set[str] = set()
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
        if node.op_type == "Add" and node.input[0] in constants:
            biased.add(node.input[1])
    nodes: list[NodeProto] = []
    for node in graph.node:
        is_linear = node.op_type == "MatMul" and node.output[0] in biased
        if is_linear and min(constants[node.input[1]].dims) >= _NARROWEST:
            matrix = numpy_helper.to_array(constants[node.input[1]])
            own_nodes, own_constants = _int8_product(node.input[0], matrix, node.output[0])
            nodes += own_nodes
            constants |= {tensor.name: tensor for tensor in own_constants}
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name == tensor.name and name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid(MICROSOFT, 1))


def _int8_product(
    x: str, matrix: NDArray[np.float32], y: str
) -> tuple[list[NodeProto], list[TensorProto]]:
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def constant(value: ArrayLike) -> str:
        constants.append(numpy_helper.from_array(np.asarray(value), f"{y}.c{len(constants)}"))
        return constants[-1].name

    def op(kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        names = [source if isinstance(source, str) else constant(source) for source in inputs]
        nodes.append(helper.make_node(kind, names, [f"{y}.{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    # A frame of zeros is divided by 0, but its integers, whatever they are, are multiplied by 0.
    peaks = op("ReduceMax", op("Abs", x), axes=[-1])
    frames = op("QuantizeLinear", op("Div", x, peaks), _STEP, _ZERO)
    weights, scales = quantise(matrix, LARGEST_SAFE_WEIGHT)
    product = op("MatMulIntegerToFloat", frames, weights, _STEP, scales, _ZERO, domain=MICROSOFT)
    nodes.append(helper.make_node("Mul", [product, peaks], [y]))
    return nodes, constants
