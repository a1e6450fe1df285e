"""The pretrained causal LM: fetched, checked against the memory at hand, and loaded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import psutil
import torch
from safetensors import SafetensorError

from csasr.errors import CsasrError
from csasr.llm.config import LlmModelConfig
from csasr.model.device import best_device, has_fast_bfloat16
from csasr.runtime.hub import fetch_model, model_file, model_source

# Bytes for each trained weight: itself, its gradient and Adam's two moments.
_TRAINED_BYTES = 16
# What the activations add, as a share of the weights, and then at least.
_WORKING_SHARE, _WORKING_BYTES = 0.3, 5e8


def weights_dtype() -> torch.dtype:
    return torch.bfloat16 if has_fast_bfloat16(best_device()) else torch.float32


def check_models(config: LlmModelConfig, training: bool) -> None:
    """Refuse models that do not fit, before their weights are fetched. For training, fetch them."""
    if not (find_spec("transformers") and find_spec("peft")):
        raise CsasrError("The LLM pass needs more libraries: pip install 'csasr[llm]'")
    lm, whisper = _shape(config.name), _shape(config.encoder.name)
    if lm.is_encoder_decoder or not hasattr(lm, "intermediate_size"):
        raise CsasrError(f"{config.name} is not a causal LM of the Llama or Qwen kind. Name one.")
    if whisper.model_type != "whisper":
        raise CsasrError(f"{config.encoder.name} is not a Whisper model. Try openai/whisper-small.")
    each = 1 if not config.fine_tune_encoder else _TRAINED_BYTES if training else 4
    needed = torch.finfo(weights_dtype()).bits / 8 * count_weights(lm)
    needed += each * whisper.encoder_layers * 12 * whisper.d_model**2
    needed += _WORKING_SHARE * needed + _WORKING_BYTES
    if needed > (free := free_memory()):
        raise CsasrError(
            f"{config.name} with {config.encoder.name} needs about {needed / 1e9:.1f} GB, and "
            f"{free / 1e9:.1f} GB are free on the {best_device().type.upper()}. "
            "Use a larger machine, or name smaller models in llm.model."
        )
    if training:
        fetch_model(config.name)
        load_tokenizer(config.name)
        model_file(config.encoder.name, "model.safetensors")


def count_weights(shape: Any) -> int:
    """Count an LM's matrices from its config. The locked torch cannot build one without memory."""
    heads, dim = shape.num_attention_heads, shape.hidden_size
    head_dim = getattr(shape, "head_dim", None) or dim // heads
    attention = 2 * head_dim * (heads + getattr(shape, "num_key_value_heads", heads))
    layers = shape.num_hidden_layers * (attention + 3 * shape.intermediate_size)
    return dim * (layers + shape.vocab_size * (1 if shape.tie_word_embeddings else 2))


def free_memory() -> int:
    if best_device().type == "cuda":
        return torch.cuda.mem_get_info()[0]
    from distributed.system import MEMORY_LIMIT  # It knows a container's limit.

    return min(psutil.virtual_memory().available, MEMORY_LIMIT)


def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Or each forked loader complains.
    with _explaining(name):
        # Text that spells a special token stays text.
        return AutoTokenizer.from_pretrained(
            model_source(name), trust_remote_code=False, split_special_tokens=True
        )


def load_lm(name: str) -> Any:
    from transformers import AutoModelForCausalLM

    with _explaining(name):
        return AutoModelForCausalLM.from_pretrained(
            model_source(name),
            torch_dtype=weights_dtype(),
            use_safetensors=True,
            trust_remote_code=False,
            low_cpu_mem_usage=True,
        )


def load_whisper_encoder(name: str) -> Any:
    from transformers import WhisperModel

    with _explaining(name):
        folder = model_file(name, "model.safetensors").parent
        return WhisperModel.from_pretrained(folder, use_safetensors=True).encoder


def encoder_width(name: str) -> int:
    return _shape(name).d_model


def _shape(name: str) -> Any:
    from transformers import AutoConfig

    with _explaining(name):
        return AutoConfig.from_pretrained(
            model_file(name, "config.json").parent, trust_remote_code=False
        )


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        remedy = "If it is newer than transformers, run again with CSASR_ENV=current."
        cause = str(error).split(". ")[0].splitlines()[0]
        raise CsasrError(f"{name} does not load: {cause}. {remedy}") from error
