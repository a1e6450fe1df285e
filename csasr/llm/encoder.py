"""Whisper's encoder in torch, for fine-tuning. A frozen one runs in ONNX Runtime."""

import torch
from torch import Tensor, nn

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.llm.pretrained import load_whisper_encoder
from csasr.runtime.config import EncoderConfig
from csasr.runtime.whisper.mel import FRAME_RATE, MAX_FRAMES, log_mel


class TunedEncoder(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.whisper = load_whisper_encoder(config.name)
        self.whisper.layers = self.whisper.layers[: config.layers]
        self.whisper.embed_positions.requires_grad_(False)
        # In torch 1.13, the next GELU has a wrong gradient unless it has the layers' own layout.
        self.whisper.conv2.register_forward_hook(lambda _, __, out: out.mT.contiguous().mT)

    def forward(self, samples: Samples) -> Tensor:
        """Map up to 30 s of 8 kHz audio to (frames, width). It always costs as much as 30 s."""
        mel = log_mel(samples, self.whisper.config.num_mel_bins, MAX_FRAMES)
        frames = self.whisper(torch.from_numpy(mel).to(self.whisper.device)).last_hidden_state
        return frames[0, : len(samples) * FRAME_RATE // SAMPLE_RATE]
