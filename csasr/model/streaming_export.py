"""The streaming network as ONNX. docs/export.md describes its inputs and outputs."""

from collections.abc import Mapping
from pathlib import Path

import onnx
import torch

from csasr.files import replacing
from csasr.model.chunking import Chunking
from csasr.model.network import ConformerCtc
from csasr.model.onnx_writer import write_onnx
from csasr.model.streaming import StreamingNetwork
from csasr.model.streaming_int8 import quantise_linears
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig


def streaming_network(
    network: ConformerCtc, folder: ModelFolder, config: ExportConfig
) -> StreamingNetwork:
    times = config.chunk_ms, config.history_ms, config.look_ahead_ms
    chunking = Chunking(*(-(-time * folder.info.frame_rate // 1000) for time in times))
    return StreamingNetwork(network, folder.tuning.prior_scale, chunking)


def export_streaming(network: ConformerCtc, folder: ModelFolder, config: ExportConfig) -> None:
    """Write the folder's float and int8 streaming files."""
    streaming = streaming_network(network, folder, config)
    calls, slots = {0: "calls"}, {0: "slots"}
    inputs = {
        "features": (torch.zeros(2, streaming.window, folder.info.feature_width), calls),
        "keys": (torch.zeros(3, *streaming.key_shape), slots),
        "recent": (torch.zeros(3, *streaming.recent_shape), slots),
        "slots": (torch.arange(2), calls),
        "steps": (torch.arange(2), calls),
    }
    outputs = dict.fromkeys(["log_probs", "new_keys", "new_recent"], calls)
    with replacing(folder.streaming_files["float"]) as new:
        write_onnx(streaming, inputs, outputs, new)
        with replacing(folder.streaming_files["int8"]) as new_int8:
            add_int8(new, new_int8, folder.export_stamp() | streaming.chunking._asdict())


def add_int8(path: Path, int8_path: Path, metadata: Mapping[str, object]) -> None:
    """Give a float file its metadata, and write its int8 twin."""
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    quantise_linears(model)
    onnx.save(model, int8_path)
