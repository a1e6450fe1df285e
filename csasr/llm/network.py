"""The causal LM with its adaptor, its LoRA weights and the embeddings of its new words."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.errors import CsasrError
from csasr.llm.adaptor import Adaptor
from csasr.llm.config import LlmModelConfig
from csasr.llm.encoder import TunedEncoder
from csasr.llm.pretrained import encoder_width, load_lm, load_tokenizer
from csasr.llm.prompt import Prompt
from csasr.llm.speech import Speech
from csasr.llm.vocabulary import Vocabulary
from csasr.model.device import best_device
from csasr.model.quick_layers import SiLU

# CPU kernels are compiled for each shape, so sizes are rounded up to make few of them.
_PAD_TO = 16
_LOGITS_AT_ONCE = 256
# The new words have all to learn. Their parameters are kept this much smaller, so steps go further.
_WORD_GAIN, _BIAS_GAIN = 6, 20


class SpeechLlm(nn.Module):
    """Only the trained parameters require a gradient. They are float32, whatever the LM's are."""

    def __init__(self, config: LlmModelConfig, new_words: Sequence[str]) -> None:
        super().__init__()
        self.config, lm = config, load_lm(config.name)
        table = lm.get_input_embeddings().weight.detach()
        self.vocabulary = Vocabulary(
            load_tokenizer(config.name), len(table), new_words, config.romanise
        )
        self._spread = table[:: max(1, len(table) // 1000)].float().std().item()
        means = [table[tokens].float().mean(0) for tokens in self.vocabulary.spell(new_words)]
        start = torch.stack(means) if means else table[:0].float()
        # The noise parts words that are romanised alike.
        self.new_words = nn.Parameter(
            (start / self._spread + 0.3 * torch.randn_like(start)) / _WORD_GAIN
        )
        self.new_word_biases = nn.Parameter(torch.zeros(len(start)))
        self.adaptor = Adaptor(config.adaptor, encoder_width(config.encoder.name), table.shape[1])
        self.encoder = TunedEncoder(config.encoder) if config.fine_tune_encoder else None
        self._lora = [_with_lora(lm, config)]  # In a list, or its weights would have two names.
        self.lm = lm
        self.to(best_device())

    @property
    def device(self) -> torch.device:
        return self.new_words.device

    def merge_lora(self) -> None:
        """Fold LoRA into the LM, which is then quicker, and can be neither trained nor saved."""
        self._lora.pop().merge_and_unload()

    def forward(self, prompt: Prompt) -> tuple[Tensor, Tensor]:
        """Return the log-probability of each of the prompt's targets, and the state before it."""
        x = self.embed(prompt)
        size = -(-len(x) // _PAD_TO) * _PAD_TO
        sees = torch.from_numpy(prompt.visibility(size)).to(self.device)
        mask = x.new_zeros(size, size).masked_fill(~sees, torch.finfo(x.dtype).min)
        states = self.lm.get_decoder()(
            inputs_embeds=functional.pad(x, (0, 0, 0, size - len(x)))[None],
            attention_mask=mask[None, None],
            position_ids=sees.sum(1)[None] - 1,
            use_cache=False,
        ).last_hidden_state[0]
        askers, targets = torch.tensor([prompt.askers, prompt.targets], device=self.device)
        distinct, rows = askers.unique(return_inverse=True)
        scores = torch.zeros(len(targets), device=self.device)
        for first in range(0, len(distinct), _LOGITS_AT_ONCE):
            log_probs = self.log_probs(states[distinct[first : first + _LOGITS_AT_ONCE]])
            own = (rows >= first) & (rows < first + _LOGITS_AT_ONCE)
            scores[own] = log_probs[rows[own] - first, targets[own]]
        return scores, states[askers]

    def embed(self, prompt: Prompt) -> Tensor:
        """Return (nodes, dim)."""
        x = self.embed_tokens(torch.tensor(prompt.tokens, device=self.device))
        for first, speech in prompt.speech.items():
            x[first : first + len(speech.spans)] = self._embed_speech(speech).to(x.dtype)
        return x

    def embed_tokens(self, tokens: Tensor) -> Tensor:
        is_new = tokens >= self.vocabulary.size
        x = self.lm.get_input_embeddings()(tokens * ~is_new)
        new = self.new_words[tokens[is_new] - self.vocabulary.size]
        x[is_new] = (_WORD_GAIN * self._spread * new).to(x.dtype)
        return x

    def log_probs(self, states: Tensor) -> Tensor:
        """Return (states, tokens), with the new words last."""
        logits = [self.lm.get_output_embeddings()(states).float()]
        if len(self.new_words):  # In bfloat16, an empty product has garbage for its gradient.
            new = functional.linear(states, self.new_words.to(states.dtype)).float()
            logits.append(_WORD_GAIN * self._spread * new + _BIAS_GAIN * self.new_word_biases)
        return torch.cat(logits, 1).log_softmax(1)

    def _embed_speech(self, speech: Speech) -> Tensor:
        heard, spans, tokens, weights, cues = (torch.from_numpy(a).to(self.device) for a in speech)
        frames = self.encoder(speech.heard) if self.encoder else heard
        first_pass = (weights[..., None] * self.embed_tokens(tokens)).sum(1)
        return first_pass + self._spread * self.adaptor(frames, spans, cues)


def _with_lora(lm: Any, config: LlmModelConfig) -> Any:
    import peft

    rank, alpha, layers = config.lora.rank, config.lora.alpha, list(config.lora.layers)
    for module in lm.modules():
        if isinstance(getattr(module, "act_fn", None), nn.SiLU):
            module.act_fn = SiLU()
    try:
        return peft.get_peft_model(
            lm, peft.LoraConfig(r=rank, lora_alpha=alpha, target_modules=layers)
        )
    except ValueError as error:
        raise CsasrError(
            f"{config.name} has no linear layers named {', '.join(layers)}. "
            "Name a model of the Llama or Qwen kind, or set llm.model.lora.layers."
        ) from error
