"""The streaming network as ONNX. docs/export.md describes its inputs and outputs."""

from collections.abc import Mapping
from pathlib import Path

import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.files import replacing
from csasr.model.chunking import Chunking
from csasr.model.network import ConformerCtc
from csasr.model.onnx_writer import write_onnx
from csasr.model.streaming import StreamingNetwork
from csasr.model.streaming_int8 import quantise_linears
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig


class _PoolLayout(nn.Module):
    """Reads each call's caches from its slot in two pools, and returns only what is new.

    A cache is thus copied once, just before its use, and is then in the processor's cache.
    """

    def __init__(self, streaming: StreamingNetwork) -> None:
        super().__init__()
        self.streaming = streaming
        heads, frames, head_dim = streaming.ring_shape
        self.key_shape = (streaming.num_rings * heads, frames, head_dim)
        self.recent_shape = (len(streaming.past_sizes), max(streaming.past_sizes))

    def forward(
        self, features: Tensor, keys: Tensor, recent: Tensor, slots: Tensor, steps: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        streaming, (count, width) = self.streaming, self.recent_shape
        rings = _of_slots(keys.view(-1, *streaming.ring_shape), slots, streaming.num_rings)
        rows = _of_slots(recent.view(-1, 1, width), slots, count)
        scores, new_keys, pasts = streaming(
            features, rings, list(map(_fitted, rows, streaming.past_sizes)), steps
        )
        return scores, torch.cat(new_keys, 1), torch.cat([_fitted(p, width) for p in pasts], 1)


def _of_slots(pool: Tensor, slots: Tensor, rows: int) -> list[Tensor]:
    """Return each of the `rows` rows that a slot has, for all calls."""
    first = slots * rows
    return [pool.index_select(0, first + row) for row in range(rows)]


def _fitted(x: Tensor, width: int) -> Tensor:
    spare = width - int(x.shape[-1])
    return functional.pad(x, (0, spare)) if spare else x


def streaming_network(
    network: ConformerCtc, folder: ModelFolder, config: ExportConfig
) -> StreamingNetwork:
    chunking = Chunking(*config.frames(folder.info.frame_rate))
    return StreamingNetwork(network, folder.tuning.prior_scale, chunking)


def export_streaming(network: ConformerCtc, folder: ModelFolder, config: ExportConfig) -> None:
    """Write the folder's float and int8 streaming files."""
    streaming = streaming_network(network, folder, config)
    pooled = _PoolLayout(streaming)
    calls, slots = {0: "calls"}, {0: "slots"}
    inputs = {
        "features": (torch.zeros(2, streaming.window, folder.info.feature_width), calls),
        "keys": (torch.zeros(3, *pooled.key_shape), slots),
        "recent": (torch.zeros(3, *pooled.recent_shape), slots),
        "slots": (torch.arange(2), calls),
        "steps": (torch.arange(2), calls),
    }
    outputs = dict.fromkeys(["log_probs", "new_keys", "new_recent"], calls)
    metadata = folder.export_stamp() | {"config": config.model_dump_json()}
    with replacing(folder.streaming_files["float"]) as new:
        write_onnx(pooled, inputs, outputs, new)
        with replacing(folder.streaming_files["int8"]) as new_int8:
            add_int8(new, new_int8, metadata)


def add_int8(path: Path, int8_path: Path, metadata: Mapping[str, object]) -> None:
    """Give a float file its metadata, and write its int8 twin."""
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    quantise_linears(model)
    # Fusing operators now halves the time to load. This level does not depend on the processor.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(int8_path)
    onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    # It also declares every operator set that it knows, which an older runtime would refuse.
    model.graph.CopyFrom(onnx.load(int8_path).graph)
    onnx.save(model, int8_path)
