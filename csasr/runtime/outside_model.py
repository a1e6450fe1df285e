"""Another toolkit's CTC model, of which we have the token list and saved outputs."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.runtime.model_folder import Tuning
from csasr.text.outside_tokenizer import OutsideTokenizer
from csasr.text.scripts import DEVANAGARI, script_of
from csasr.text.spelling import SpellingTable
from csasr.text.token_lists import read_sentencepiece, read_token_list
from csasr.text.tokens import BLANK

_BLANK_NAMES = "<blk>", "<blank>", "<ctc_blank>", "<ctc>", "<eps>", "<pad>", "[pad]"
_FRAMES_TO_JUDGE = 25
_FLOOR = np.float32(-1e4)


class OutsideModel:
    """What `make_graph`, a decoder and hotwords need of a model, as `ModelFolder` has it.

    Args:
        path: The token list, in a form that `read_token_list` takes.
        sentencepiece: The model that cut its training text into those tokens, if there is one.
        blank: A symbol, a column, or "last" for a column after the list's. By default, a symbol
            such as `<blk>` or `<pad>`, or without one, "last".
        frame_shift: Seconds per row. By default 0.02 for a model with `|`, and else 0.04.
    """

    def __init__(
        self,
        path: Path,
        sentencepiece: Path | None = None,
        blank: str | None = None,
        frame_shift: float | None = None,
    ) -> None:
        if frame_shift is not None and not 0.001 <= frame_shift <= 1:
            raise CsasrError(f"A frame shift is in seconds, such as 0.04, not {frame_shift}.")
        self.path = path
        self.symbols = read_token_list(path)
        self.blank = self._find_blank(blank)
        if self.blank == len(self.symbols):
            self.symbols.append("<blk>")
        self.frame_shift = frame_shift or (0.02 if "|" in self.symbols else 0.04)
        sentencepiece = sentencepiece or (path if path.suffix.lower() == ".model" else None)
        pieces = read_sentencepiece(sentencepiece) if sentencepiece else None
        try:
            self.tokenizer = OutsideTokenizer(self.symbols, self.blank, pieces)
        except CsasrError as error:
            raise CsasrError(f"{path}: {error}") from error
        self.tokens = self.tokenizer.tokens
        # Such networks are sure of themselves, so the path that the LM wants can lie far behind.
        search = SearchConfig(search_beam=20, lattice_beam=8)
        self.tuning = Tuning(lm_scale=1, word_bonus=0, search=search)

    @cached_property
    def spelling(self) -> SpellingTable:
        """Hindi goes to Devanagari if the model has that, and else to Latin letters."""
        has_devanagari = DEVANAGARI in map(script_of, self.tokens.symbols)
        return SpellingTable("devanagari" if has_devanagari else "latin")

    def log_probs(self, output: NDArray[Any]) -> NDArray[np.float32]:
        """Turn (frames, columns) logits, log-probabilities or probabilities into search scores."""
        self._check(output)
        scores = output.astype(np.float32).take(self.tokenizer.columns, axis=1)
        if scores.size and scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=0.02):
            scores = np.log(np.maximum(scores, 1e-30))
        scores = np.maximum(scores, _FLOOR)
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(np.maximum(scores, -80)).sum(axis=1, keepdims=True))
        for token, target in enumerate(self.tokenizer.folded):
            if token != target:
                scores[:, target] = np.logaddexp(scores[:, target], scores[:, token])
                scores[:, token] = _FLOOR
        delimiter = self.tokenizer.delimiter
        return scores if delimiter is None else _one_delimiter_a_word(scores, delimiter)

    def _find_blank(self, blank: str | None) -> int:
        if blank is None:
            lowered = [symbol.lower() for symbol in self.symbols]
            named = (lowered.index(name) for name in _BLANK_NAMES if name in lowered)
            return next(named, len(self.symbols))
        if blank == "last":
            return len(self.symbols) - (self.symbols[-1].lower() in _BLANK_NAMES)
        if blank.isdecimal() and int(blank) <= len(self.symbols):
            return int(blank)
        if blank in self.symbols:
            return self.symbols.index(blank)
        raise CsasrError(
            f"{self.path} has no token or id '{blank}'. Give one of its own, or 'last'."
        )

    def _check(self, output: NDArray[Any]) -> None:
        width = len(self.symbols)
        if output.shape[1] != width:
            remedy = "Give the tokens of the model that made them."
            if len(output) == width:
                remedy = "Save them with a row for each frame."
            elif output.shape[1] == width + 1 and self.blank < width - 1:
                remedy = "If the last column is blank, as in NeMo, give --blank last."
            elif output.shape[1] == width - 1 and self.blank == width - 1:
                remedy = "If one of the listed tokens is blank, name it with --blank."
            cause = f"it has {output.shape[1]} columns, but {self.path} has {width} with blank"
            raise CsasrError(f"{cause}. {remedy}")
        if not (output < np.inf).all():
            raise CsasrError("it holds NaN or infinity. Compute it again, in float32.")
        # A CTC model says blank more often than any token. If not, its columns are not the list's.
        wins = np.bincount(output.argmax(axis=1), minlength=width)
        top = int(wins.argmax())
        if len(output) >= _FRAMES_TO_JUDGE and wins[top] > max(
            len(output) / 4, 10 * wins[self.blank]
        ):
            raise CsasrError(
                f"column {top} wins {wins[top] / len(output):.0%} of the frames, as blank would, "
                f"but blank is column {self.blank} of {self.path}. Put the list in the order of "
                "the columns, or name blank with --blank."
            )


def _one_delimiter_a_word(scores: NDArray[np.float32], delimiter: int) -> NDArray[np.float32]:
    """The graph ends each word in one delimiter. Let spare ones be blank, and supply the last."""
    best = scores.argmax(axis=1)
    heard = np.flatnonzero(best != BLANK)
    before = np.append(delimiter, best[heard])[heard.searchsorted(np.arange(len(best)))]
    spare = before == delimiter
    scores[spare, BLANK] = np.logaddexp(scores[spare, BLANK], scores[spare, delimiter])
    if len(heard) and best[heard[-1]] != delimiter:
        if heard[-1] == len(best) - 1:
            scores = np.concatenate([scores, np.full_like(scores[:1], _FLOOR)])
        scores[heard[-1] + 1, [BLANK, delimiter]] = np.log(0.5)
    return scores
