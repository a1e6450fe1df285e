"""A trained model in torch: its front end and network together, and their files."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from csasr.audio.reading import SAMPLE_RATE, Samples
from csasr.errors import CsasrError
from csasr.model.chunking import Chunking
from csasr.model.device import best_device
from csasr.model.front_end import FrontEnd
from csasr.model.network import ConformerCtc
from csasr.runtime.model_folder import ModelFolder, ModelInfo
from csasr.runtime.windows import LogProbs, run_in_windows
from csasr.text.tokenizer import Tokenizer

_BATCH_SECONDS = 100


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
        run = partial(self._run, chunking=chunking)
        return run_in_windows(run, waves, self.info.frame_rate, len(self.tokenizer.tokens))

    def search_scores(self, log_probs: LogProbs, prior_scale: float) -> LogProbs:
        posteriors = torch.tensor(log_probs, device=self.device)
        return self.network.search_scores(posteriors, prior_scale).cpu().numpy()

    @torch.no_grad()
    def _run(self, waves: Sequence[Samples], chunking: Chunking | None) -> list[LogProbs]:
        self.network.eval()
        results: dict[int, Tensor] = {}
        for batch in _similar_lengths(waves):
            features = self.front_end([waves[index] for index in batch], self.device)
            lengths = torch.tensor([len(one) for one in features], device=self.device)
            output = self.network(pad_sequence(features, batch_first=True), lengths, chunking)
            for index, scores, length in zip(batch, output.tokens, output.lengths, strict=True):
                results[index] = scores[:length]
        return [results[index].cpu().numpy() for index in range(len(waves))]


def _similar_lengths(waves: Sequence[Samples]) -> Iterator[list[int]]:
    order = sorted(range(len(waves)), key=lambda index: -len(waves[index]))
    while order:
        size = _BATCH_SECONDS * SAMPLE_RATE // len(waves[order[0]])
        yield order[:size]
        order = order[size:]
