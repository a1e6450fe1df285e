"""Free generation, as in the paper: the LLM writes the transcript, a token at a time."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import torch

from csasr.graph.scales import Calibration, Scales
from csasr.lattice.lattice import NO_WORD, WORD_ARC, Lattice
from csasr.lattice.rescorer import Turn
from csasr.llm.config import LlmPassConfig
from csasr.llm.hearing import Hearing
from csasr.llm.network import SpeechLlm
from csasr.llm.prompt import Prompt
from csasr.llm.speech import heard_words
from csasr.text.normalise import normalise
from csasr.text.tagger import tag_words

_Item = TypeVar("_Item")

# Fast speech in a script that the LM spells byte by byte has about half as many.
_TOKENS_A_SECOND, _SPARE_TOKENS = 40, 10
# A telephone number can say one digit five times running.
_MOST_REPEATS = 6
# A word's confidence follows from its probability. This is not fitted to data.
_SCALES = Scales(1, 0, calibration=Calibration(intercept=2, log_odds=0, lm=1))


class Generation:
    """A rescorer whose lattices have one path. Their score `lm` is the LLM's."""

    def __init__(self, hearing: Hearing, config: LlmPassConfig) -> None:
        self.hearing, self.prompt_hotwords = hearing, config.hotwords

    def __call__(self, turns: Sequence[Turn]) -> list[Lattice]:
        return self.hearing.over(turns, self._write)

    def _write(self, turn: Turn) -> Lattice:
        network, lattice = self.hearing.network, turn.lattice
        prompt = Prompt(network.vocabulary, turn.hotwords)
        prompt.open(self.hearing.speech(turn))
        limit = _SPARE_TOKENS + int(_TOKENS_A_SECOND * lattice.num_frames * lattice.frame_shift)
        tokens, log_probs = generate(network, prompt, limit)
        heard = [word.word for slot in heard_words(lattice) for word in reversed(slot)]
        words = network.vocabulary.decode(tokens, chain(heard, *map(str.split, turn.hotwords)))
        each = iter(log_probs)
        scored = [(word, sum(islice(each, size))) for word, size in words]
        return one_path([pair for pair in scored if pair[0]], lattice)


def generate(network: SpeechLlm, prompt: Prompt, limit: int) -> tuple[list[int], list[float]]:
    """Return the greedy tokens after a prompt of one branch, and their log-probabilities."""
    x, cache, tokens, scores = network.embed(prompt), None, list[int](), list[float]()
    while len(tokens) < limit:
        step = network.lm.get_decoder()(
            inputs_embeds=x[None], past_key_values=cache, use_cache=True
        )
        score, token = torch.max(network.log_probs(step.last_hidden_state[0, -1:]), dim=1)
        if token == network.vocabulary.end:
            break
        tokens.append(int(token))
        scores.append(float(score))
        if excess := runaway(tokens):
            return tokens[:-excess], scores[:-excess]
        x, cache = network.embed_tokens(token), step.past_key_values
    return tokens, scores


def runaway(items: Sequence[_Item]) -> int:
    """If the end is one stretch said too often, return the length of all its copies but one."""
    for period in range(1, len(items) // (_MOST_REPEATS + 1) + 1):
        excess = period * _MOST_REPEATS
        if items[-excess:] == items[-excess - period : -period]:
            return excess
    return 0


def one_path(scored: Sequence[tuple[str, float]], first: Lattice) -> Lattice:
    """Return these words and scores as a lattice.

    Where the first pass has the same word, it gives the times and language. Other words share out
    the time between those, and their languages come from the text.
    """
    words, known = [word for word, _ in scored], first.arcs[first.best_arcs()]
    known = known[known["word"] != NO_WORD]
    tags = tag_words(["".join(normalise(word)) or word for word in words])
    langs, arcs = list(dict.fromkeys([*first.langs, *tags])), np.zeros(len(words) + 1, WORD_ARC)
    arcs["lang"][:-1] = list(map(langs.index, tags))
    theirs = [first.words[word] for word in known["word"]]
    for kind, a, b, c, d in SequenceMatcher(None, theirs, words, False).get_opcodes():
        if kind == "equal":
            arcs[c:d] = known[a:b]
            continue
        start = known["start"][a] if a < b else known["end"][a - 1] if a else 0
        stop = known["start"][b] if b < len(known) else first.num_frames
        edges = np.linspace(start, known["end"][b - 1] if a < b else stop, d - c + 1).round()
        arcs["start"][c:d], arcs["end"][c:d] = edges[:-1], edges[1:]
    table = list(dict.fromkeys(["", *words]))
    arcs["word"][:-1] = list(map(table.index, words))
    arcs["src"], arcs["dst"] = np.arange(len(arcs)), np.arange(len(arcs)) + 1
    arcs["start"][-1] = arcs["end"][-1] = first.num_frames
    lm = np.array([*(score for _, score in scored), 0], np.float32)
    path = replace(first, arcs=arcs, words=tuple(table), langs=tuple(langs), scales=_SCALES)
    return replace(path, scores={"am": np.zeros_like(lm), "lm": lm})
