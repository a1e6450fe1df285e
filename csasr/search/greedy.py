"""Greedy search: the likeliest token of each frame, with no lexicon or LM."""

import numpy as np

from csasr.lattice.pieces import join_pieces
from csasr.results import Transcript, Word
from csasr.runtime.windows import LogProbs
from csasr.search.frames import checked
from csasr.text.tokens import TokenTable


def greedy_search(log_probs: LogProbs, tokens: TokenTable, frame_shift: float) -> Transcript:
    """Return the words. Each one's confidence is the peak posterior of its weakest piece."""
    log_probs = checked(log_probs, tokens)
    best = log_probs.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    ends = starts + np.diff(starts, append=len(best))
    # Denormal numbers are slow to compute with.
    odds = np.exp(np.maximum(log_probs - log_probs.max(axis=1, keepdims=True), -80))
    peaks = np.maximum.reduceat(1 / odds.sum(axis=1), starts)
    runs = zip(best[starts].tolist(), starts.tolist(), ends.tolist(), peaks.tolist(), strict=True)
    pieces = [
        Word(tokens.symbols[token], tokens.langs[token], start * frame_shift, end * frame_shift, p)
        for token, start, end, p in runs
        if tokens.langs[token]
    ]
    return join_pieces(pieces)
