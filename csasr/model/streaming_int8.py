"""Eight-bit matrices for a streaming network, with scales that no two calls share."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from csasr.runtime.graph_writer import MICROSOFT, quantise

_SMALLEST = 32
_BLOCK = 128


def quantise_linears(model: onnx.ModelProto) -> None:
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
    biased = {
        name
        for node in graph.node
        if node.op_type == "Add" and set(node.input) & constants.keys()
        for name in node.input
    }
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in constants and node.output[0] in biased:
            matrix = numpy_helper.to_array(constants[node.input[1]])
            if min(matrix.shape) < _SMALLEST:
                continue
            rows, columns = matrix.shape
            blocks = np.pad(matrix.T, ((0, 0), (0, -rows % _BLOCK))).reshape(-1, _BLOCK)
            integers, scales = quantise(blocks.T)
            names = [f"{node.output[0]}.{part}" for part in ("weights", "scales")]
            weights = (integers.T.view(np.uint8) ^ 128).reshape(columns, -1, _BLOCK)
            graph.initializer.extend(map(numpy_helper.from_array, (weights, scales), names))
            node.CopyFrom(
                helper.make_node(
                    "MatMulNBits",
                    [node.input[0], *names],
                    list(node.output),
                    domain=MICROSOFT,
                    K=rows,
                    N=columns,
                    bits=8,
                    block_size=_BLOCK,
                    accuracy_level=4,
                )
            )
    used = {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    model.opset_import.append(helper.make_opsetid(MICROSOFT, 1))
