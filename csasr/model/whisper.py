"""Convert a Whisper model's encoder to int8 ONNX that takes samples of any length up to 30 s."""

import logging
import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional
from transformers import WhisperConfig, WhisperFeatureExtractor
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.model.onnx_writer import write_onnx
from csasr.runtime.config import EncoderConfig
from csasr.runtime.hub import model_file

_WINDOW, _HOP = 400, 160
_PREFIX = "model.encoder."


class FrameScaledLinear(nn.Module):
    """The same function as `linear`, arranged to survive quantisation.

    ONNX Runtime gives a whole input one scale, and a few of Whisper's frames dwarf the others.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, x: Tensor) -> Tensor:
        scale = x.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        product = functional.linear(x / scale, self.linear.weight) * scale
        return product if self.linear.bias is None else product + self.linear.bias


class UnpaddedEncoder(nn.Module):
    """Whisper's log-mel features and encoder, on the clip's own length instead of 30 s."""

    fourier: Tensor
    mel_filters: Tensor

    def __init__(self, encoder: WhisperEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        basis = torch.fft.rfft(torch.eye(_WINDOW)).T * torch.hann_window(_WINDOW)
        self.register_buffer("fourier", torch.cat([basis.real, basis.imag])[:, None])
        filters = WhisperFeatureExtractor(encoder.config.num_mel_bins).mel_filters
        self.register_buffer("mel_filters", torch.tensor(filters.T[..., None]).float())

    def forward(self, samples: Tensor) -> Tensor:
        """Map (1, samples) at 16 kHz to (1, frames, width) at 50 frames a second."""
        # Convolutions, unlike matrix products, stay in float when the rest is quantised.
        spectrum = functional.conv1d(samples[:, None], self.fourier, None, _HOP, _WINDOW // 2)
        real, imaginary = spectrum[..., :-1].square().split(_WINDOW // 2 + 1, dim=1)
        mel = functional.conv1d(real + imaginary, self.mel_filters).clamp(min=1e-10).log10()
        x = (torch.maximum(mel, mel.max() - 8) + 4) / 4
        x = functional.gelu(self.encoder.conv2(functional.gelu(self.encoder.conv1(x))))
        x = x.transpose(1, 2) + self.encoder.embed_positions.weight[: x.shape[2]]
        for layer in self.encoder.layers:
            x = layer(x, None, None)[0]
        return self.encoder.layer_norm(x)


def load_encoder(config: EncoderConfig) -> UnpaddedEncoder:
    shape = WhisperConfig.from_json_file(model_file(config.name, "config.json"))
    if shape.model_type != "whisper":
        raise CsasrError(f"{config.name} is not a Whisper model. Try openai/whisper-small.")
    shape.encoder_layers = min(config.layers or shape.encoder_layers, shape.encoder_layers)
    shape._attn_implementation = "eager"
    encoder = WhisperEncoder(shape)
    with safe_open(model_file(config.name, "model.safetensors"), "pt") as weights:
        names = encoder.state_dict()
        encoder.load_state_dict({name: weights.get_tensor(_PREFIX + name) for name in names})
    for layer in encoder.layers:
        layer.fc2 = FrameScaledLinear(layer.fc2)
    return UnpaddedEncoder(encoder).eval()


def convert_encoder(config: EncoderConfig, path: Path) -> None:
    with replacing(path) as new, tempfile.TemporaryDirectory(dir=new.parent) as scratch:
        full = Path(scratch, "float.onnx")
        inputs = {"samples": (torch.zeros(1, 16000), {1: "samples"})}
        write_onnx(load_encoder(config), inputs, {"features": {1: "frames"}}, full)
        logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())
        # Seven-bit weights can't overflow on CPUs without VNNI, so every CPU gives these features.
        quantize_dynamic(
            full, new, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
        )
