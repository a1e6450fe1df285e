"""Causal LMs with random weights, and speech for them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csasr.llm.speech import make_speech
from tests.lattice.cases import sausage

SPECIAL = "<|im_end|>"


def write_lm(folder, kind, seed=0):
    """Save a tiny model of a kind such as `Llama`, and a byte-level tokenizer, as the hub would."""
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    bpe = ByteLevelBPETokenizer()
    text = ["Hotwords: mera khata, loan branch card\nSpeech:\nText: chahiye jaldi"] * 5
    bpe.train_from_iterator(text, 330, show_progress=False, special_tokens=[SPECIAL])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token=SPECIAL)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "head_dim": 16}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 336}
    shape = getattr(transformers, f"{kind}Config")(
        **sizes, tie_word_embeddings=True, initializer_range=0.1
    )
    torch.manual_seed(seed)
    transformers.AutoModelForCausalLM.from_config(shape).save_pretrained(folder)
    return folder


def some_speech(network, seed=0):
    lattice = sausage({"मेरा": 0, "card": -1}, {"branch": 0, "loan": -2})
    frames = np.random.default_rng(seed).standard_normal((50, 48), np.float32)
    return make_speech(frames, lattice, network.vocabulary, network.config)


@dataclass(frozen=True)
class LlmRun:
    folder: Path
    arguments: list

    @property
    def exp(self):
        return self.folder / "work" / "exp"

    @property
    def llm(self):
        return self.exp / "llm"

    @property
    def hotwords(self):
        return self.folder / "hotwords.txt"
