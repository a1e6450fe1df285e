"""The network as ONNX. docs/export.md describes its inputs and outputs."""

from pathlib import Path

import torch
from torch import Tensor, nn

from csasr.files import replacing
from csasr.model.acoustic import AcousticModel
from csasr.model.network import ConformerCtc
from csasr.model.onnx_writer import write_onnx
from csasr.model.streaming_export import export_streaming
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.streaming_config import ExportConfig


class _ForSearch(nn.Module):
    def __init__(self, network: ConformerCtc, prior_scale: float) -> None:
        super().__init__()
        self.network, self.prior_scale = network, prior_scale

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        output = self.network(features, lengths)
        return self.network.search_scores(output.tokens, self.prior_scale), output.lengths


def export_folder(folder: ModelFolder, config: ExportConfig) -> None:
    """Write all of `folder.networks`."""
    model = AcousticModel.load(folder)
    export_onnx(model, folder.tuning.prior_scale, folder.onnx_file)
    if not folder.info.config.encoder:
        export_streaming(model.network, folder, config)


def export_onnx(model: AcousticModel, prior_scale: float, path: Path) -> None:
    features = torch.zeros(2, 100, model.info.feature_width, device=model.device)
    inputs = {
        "features": (features, {0: "batch", 1: "feature_frames"}),
        "lengths": (torch.tensor([100, 80], device=model.device), {0: "batch"}),
    }
    outputs = {"log_probs": {0: "batch", 1: "frames"}, "frame_lengths": {0: "batch"}}
    with replacing(path) as new:
        write_onnx(_ForSearch(model.network, prior_scale), inputs, outputs, new)
