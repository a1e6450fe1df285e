"""A trained model in torch: its front end and network together, and their files."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from csasr.audio.reading import Samples
from csasr.errors import CsasrError
from csasr.model.chunking import Chunking
from csasr.model.device import best_device
from csasr.model.front_end import FrontEnd
from csasr.model.network import ConformerCtc
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.runtime.windows import LogProbs, run_in_windows
from csasr.text.tokenizer import Tokenizer

_WAVES_AT_ONCE = 64  # Their features are held together.
_BATCH_FRAMES = 1200  # Of output.


class Posteriors(NamedTuple):
    """Natural-log posteriors of one cut."""

    tokens: LogProbs  # (frames, tokens)
    languages: LogProbs  # (frames, heads, 1 + languages). Class 0 is "no speech".


class AcousticModel:
    def __init__(self, info: ModelInfo, tokenizer: Tokenizer, front_end: FrontEnd) -> None:
        self.info, self.tokenizer, self.front_end = info, tokenizer, front_end
        self.device = best_device()
        self.network = ConformerCtc(info, tokenizer.tokens).to(self.device)

    @classmethod
    def load(cls, folder: ModelFolder) -> "AcousticModel":
        model = cls(folder.info, folder.tokenizer, FrontEnd(folder.info.config))
        try:
            model.network.load_state_dict(load_file(folder.weights_file))
        except (SafetensorError, RuntimeError) as error:
            raise CsasrError(f"{folder.weights_file} is damaged or another model's.") from error
        return model

    def save(self, path: Path) -> None:
        folder = ModelFolder(path)
        folder.info_file.write_text(self.info.model_dump_json(indent=1), encoding="utf-8")
        save_file(self.network.state_dict(), folder.weights_file)
        self.tokenizer.save(path)

    def log_probs(
        self, waves: Sequence[Samples], chunking: Chunking | None = None
    ) -> list[LogProbs]:
        """Return each wave's (frames, tokens) log-posteriors, tags included and without priors."""
        return [own.tokens for own in self.posteriors(waves, chunking)]

    def posteriors(
        self, waves: Sequence[Samples], chunking: Chunking | None = None
    ) -> list[Posteriors]:
        def run(windows: Sequence[Samples]) -> list[LogProbs]:
            features = (self.front_end(group, self.device) for group in _groups(windows))
            return [own for group in features for own in self._run(group, chunking)]

        columns = len(self.tokenizer.tokens) + math.prod(self._heads_shape)
        rate = self.info.config.fbank.sample_rate
        outputs = run_in_windows(run, waves, self.info.frame_rate, columns, rate)
        return list(map(self._split, outputs))

    def log_probs_of(
        self, features: Sequence[Tensor], chunking: Chunking | None = None
    ) -> list[LogProbs]:
        """Return `log_probs` from the front end's output, each cut in one piece."""
        return [self._split(own).tokens for own in self._run(features, chunking)]

    def search_scores(self, log_probs: LogProbs, prior_scale: float) -> LogProbs:
        posteriors = torch.tensor(log_probs, device=self.device)
        return self.network.search_scores(posteriors, prior_scale).cpu().numpy()

    @torch.no_grad()
    def _run(self, features: Sequence[Tensor], chunking: Chunking | None) -> list[LogProbs]:
        """Return the tokens' and the heads' columns side by side."""
        self.network.eval()
        results: dict[int, Tensor] = {}
        lengths = [len(one) for one in features]
        for batch in _similar_lengths(lengths, _BATCH_FRAMES * self.info.stride):
            padded = pad_sequence([features[index] for index in batch], batch_first=True)
            sizes = torch.tensor([lengths[index] for index in batch], device=self.device)
            output = self.network(padded.to(self.device), sizes, chunking)
            columns = torch.cat([output.tokens, *output.languages], dim=-1)
            for index, own, length in zip(batch, columns, output.lengths, strict=True):
                results[index] = own[:length]
        return [results[index].cpu().numpy() for index in range(len(features))]

    @property
    def _heads_shape(self) -> tuple[int, int]:
        return len(self.network.language_heads), 1 + len(self.tokenizer.tokens.languages)

    def _split(self, columns: LogProbs) -> Posteriors:
        tokens, heads = np.hsplit(columns, [len(self.tokenizer.tokens)])
        return Posteriors(tokens.copy(), heads.reshape(len(heads), *self._heads_shape).copy())


def _groups(waves: Sequence[Samples]) -> Iterator[Sequence[Samples]]:
    return (waves[start : start + _WAVES_AT_ONCE] for start in range(0, len(waves), _WAVES_AT_ONCE))


def _similar_lengths(lengths: Sequence[int], total: int) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, total // lengths[order[0]])
        yield order[:size]
        order = order[size:]
