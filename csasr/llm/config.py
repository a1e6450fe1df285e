"""Settings of the LLM pass."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from csasr.runtime.config import EncoderConfig
from csasr.settings import Settings
from csasr.training.config import LoopConfig

LLM_METHODS = ("llm", "llm-hb")


class AdaptorConfig(Settings):
    """A mixture of experts, of which the `top` likeliest answer for each speech embedding."""

    experts: int = Field(2, ge=1, le=64)
    top: int = Field(2, ge=1)
    hidden: int = Field(512, ge=1, le=32768)
    # An embedding is made from this many consecutive stretches of the encoder's frames.
    parts: int = Field(3, ge=1, le=16)
    input_dropout: float = Field(0.3, ge=0, lt=1)

    @model_validator(mode="after")
    def _check_top(self) -> "AdaptorConfig":
        if self.top > self.experts:
            raise ValueError(f"top ({self.top}) cannot be more than experts ({self.experts})")
        return self


class LoraConfig(Settings):
    rank: int = Field(16, ge=1, le=1024)
    alpha: int = Field(32, gt=0)
    layers: tuple[str, ...] = Field(("q_proj", "v_proj", "o_proj", "down_proj"), min_length=1)


class LlmModelConfig(Settings):
    # A causal LM of the Llama or Qwen kind: its name on the Hugging Face hub, or its folder.
    name: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    encoder: EncoderConfig = EncoderConfig()
    fine_tune_encoder: bool = False
    # `frames` has an embedding for every `adaptor.parts` frames, as in the paper. `words` has one
    # for each token of the first pass's words, which starts from their posterior-weighted tokens.
    speech: Literal["words", "frames"] = "words"
    adaptor: AdaptorConfig = AdaptorConfig()
    lora: LoraConfig = LoraConfig()
    # For an LM that knows little Hindi: so many common words get tokens of their own, and the other
    # words in Devanagari are romanised.
    new_words: int = Field(4000, ge=0, le=100_000)
    romanise: bool = True


class LlmTrainConfig(LoopConfig):
    """Loss = ASR cross-entropy + bias_weight bias loss + language_weight language loss."""

    epochs: int = Field(3, ge=1)
    batches_per_update: int = Field(2, ge=1, le=1024)
    learning_rate: float = Field(2e-3, gt=0)
    warmup_share: float = Field(0.03, gt=0, lt=1)
    workers: int | None = Field(0, ge=0, le=256)
    bias_weight: float = Field(0.6, ge=0)
    language_weight: float = Field(0.3, ge=0)
    # The utterances of a batch share one list. Their speech counts as many words as their text.
    batch_words: int = Field(120, ge=1, le=10_000)
    copies: int = Field(1, ge=1)  # Augmented copies of each cut, which the epochs take in turn.
    # Domain text, which is learnt without speech. Unset, it is the corpus's `llm-*.txt`.
    text: list[Path] | None = None
    text_sentences: int = Field(7000, ge=0)  # In each epoch.
    # The rarest words, which together are this share of the running text, serve as hotwords.
    rare_share: float = Field(0.08, gt=0, le=1)
    distractors: int = Field(15, ge=0, le=1000)
    near_homophones: float = Field(0.4, ge=0, le=1)  # Their share of the distractors, at most.
    unspoken_prob: float = Field(0.3, ge=0, le=1)  # That none of an utterance's words is listed.
    no_list_prob: float = Field(0.3, ge=0, le=1)  # That a batch has no list.
    # That a word of the first pass is hidden, so that the encoder's frames have to tell it.
    word_dropout: float = Field(0.15, ge=0, le=1)


class LlmPassConfig(Settings):
    num_paths: int = Field(20, ge=2, le=1000)
    # An utterance skips the pass if its best path has this share of those paths' probability.
    confident: float = Field(0.98, gt=0, le=1)
    hotwords: int = Field(15, ge=0, le=200)  # The most in one prompt.


class LlmConfig(Settings):
    model: LlmModelConfig = LlmModelConfig()
    train: LlmTrainConfig = LlmTrainConfig()
    second_pass: LlmPassConfig = LlmPassConfig()
    # The recipe's methods generate freely, as in the paper, and do not choose among paths.
    generate: bool = False
