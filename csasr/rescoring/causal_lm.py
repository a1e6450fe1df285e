"""Scores from a Hugging Face causal LM. Torch is imported only once a score is needed."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from csasr.errors import CsasrError
from csasr.rescoring.function import Candidate, FunctionRescorer
from csasr.rescoring.score_cache import digest
from csasr.runtime.hub import model_file

_TOKENS_AT_ONCE = 1024


def causal_lm_rescorer(model: str, n: int = 100, cached: bool = True) -> FunctionRescorer:
    """Return a rescorer that adds the score `causal_lm`, for a hub name or a folder."""
    # A hub model's folder is named for its revision.
    folder = model_file(model, "config.json").parent.resolve()
    files = sorted(Path(model).glob("*.*"))
    version = digest(folder, [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])
    return FunctionRescorer(CausalLm(model), "causal_lm", n, version if cached else None)


class _Window(NamedTuple):
    """Tokens of the candidate `owner`, of which those from `first` on are scored."""

    owner: int
    tokens: list[int]
    first: int


class CausalLm:
    """The log-probability of each text as a line, after its context's lines."""

    def __init__(self, model: str) -> None:
        self._name = model

    def __call__(self, batch: list[Candidate]) -> list[float]:
        windows = [window for pair in enumerate(batch) for window in self._windows(*pair)]
        windows.sort(key=lambda window: -len(window.tokens))
        scores = [0.0] * len(batch)
        while windows:
            size = max(1, _TOKENS_AT_ONCE // len(windows[0].tokens))
            group, windows = windows[:size], windows[size:]
            for window, score in zip(group, self._score(group), strict=True):
                scores[window.owner] += score
        return scores

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer
        except ImportError as error:
            raise CsasrError("A causal LM needs `pip install torch transformers`.") from error
        try:
            tokenizer = AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
            network = AutoModelForCausalLM.from_pretrained(
                self._name, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise CsasrError(
                f"{self._name} does not load as a causal LM with safetensors weights: {cause}"
            ) from error
        return tokenizer, network.eval().to("cuda" if torch.cuda.is_available() else "cpu")

    def _windows(self, owner: int, candidate: Candidate) -> Iterator[_Window]:
        """A text too long for the model is scored in parts, each after what fits before it."""
        tokenizer, network = self._parts
        before, own = (
            tokenizer.encode("".join(f"{line}\n" for line in lines), add_special_tokens=False)
            for lines in (candidate.context, [candidate.text])
        )
        start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        tokens = [start, *before, *own]
        longest = min(getattr(network.config, "max_position_embeddings", 1024), _TOKENS_AT_ONCE)
        for first in range(1 + len(before), len(tokens), longest // 2):
            stop = min(first + longest // 2, len(tokens))
            low = max(0, stop - longest)
            yield _Window(owner, tokens[low:stop], first - low)

    def _score(self, windows: list[_Window]) -> list[float]:
        import torch

        network = self._parts[1]
        rows = [torch.tensor(window.tokens, device=network.device) for window in windows]
        # The padding comes last, where no token of a causal model sees it.
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        with torch.inference_mode():
            logits = network(padded, attention_mask=torch.ones_like(padded), use_cache=False).logits
            return [
                -torch.nn.functional.cross_entropy(
                    own[first - 1 : len(row) - 1].float(), row[first:], reduction="sum"
                ).item()
                for own, row, (_, _, first) in zip(logits, rows, windows, strict=True)
            ]
