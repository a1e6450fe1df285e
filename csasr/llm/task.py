"""What the trainer needs to train the LLM: its batches and its three losses."""

from collections import Counter
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.llm.batches import Batch, Corpus, Epoch
from csasr.llm.config import LlmConfig
from csasr.llm.lists import ListMaker, rare_words
from csasr.llm.network import SpeechLlm
from csasr.text.scripts import LATIN, script_of
from csasr.text.spoken import spoken_words
from csasr.training.checkpoint import Progress
from csasr.training.task import Task


class LlmTask(Task[Batch]):
    """The language head is the task's own, so it is not saved with the network."""

    def __init__(self, corpus: Corpus, config: LlmConfig) -> None:
        super().__init__()
        self._corpus, self._config = corpus, config.train
        texts = dict.fromkeys(chain(corpus.recordings.texts, corpus.sentences))
        counts = Counter(word for text in texts for word, _ in spoken_words(text, corpus.spelling))
        self._lists, rare = (
            ListMaker(counts, config.train),
            rare_words(counts, config.train.rare_share),
        )
        common = (word for word, _ in counts.most_common() if word not in rare)
        new_words = [word for word in common if script_of(word) != LATIN][: config.model.new_words]
        torch.manual_seed(config.train.seed)
        self.network = SpeechLlm(config.model, new_words)
        self.language_head = nn.Linear(
            self.network.new_words.shape[1], len(corpus.languages) + 1, device=self.network.device
        )

    def batches(self, progress: Progress, per_update: int) -> Epoch:
        return Epoch(progress.epoch, self._corpus, self._lists, self.network, self._config)

    def matrices(self) -> list[Tensor]:
        """Under AdamW, the adaptor's output soon drowns the first pass's tokens."""
        lora = [own for own in self.network.lm.parameters() if own.requires_grad]
        return [*self.network.adaptor.matrices(), *lora]

    def forward(self, batch: Batch, rng: np.random.Generator) -> dict[str, Tensor]:
        """The bias loss is the mean cross-entropy of the tokens of the hotwords that are spoken."""
        log_probs, states = self.network(batch.prompt)
        languages, listed = (torch.from_numpy(own).to(states.device) for own in batch[1:])
        asr = -log_probs.mean()
        bias = -log_probs[listed].sum() / listed.sum().clamp(min=1)
        language = functional.cross_entropy(self.language_head(states.float()).float(), languages)
        loss = asr + self._config.bias_weight * bias + self._config.language_weight * language
        figures = {
            "loss": loss,
            "asr" if batch.prompt.speech else "text": asr,
            "language": language,
        }
        return figures | ({"bias": bias} if listed.any() else {})
