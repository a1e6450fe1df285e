"""The second pass: the LLM chooses among a lattice's best paths, so it cannot invent speech."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from csasr.lattice.lattice import Lattice
from csasr.lattice.nbest import Hypothesis, nbest, nbest_lattice
from csasr.lattice.paths import Floats
from csasr.lattice.rescorer import Turn
from csasr.llm.config import LlmPassConfig
from csasr.llm.folder import SCORES, TunedScales
from csasr.llm.hearing import Hearing
from csasr.llm.network import SpeechLlm
from csasr.llm.prompt import Prompt
from csasr.llm.speech import Speech

# Attention grows with the square of this. A long utterance gets fewer paths.
_MOST_NODES = 1500


class LlmPass:
    """A rescorer. Without `scales`, its lattices keep the first pass's, to be tuned."""

    def __init__(
        self, hearing: Hearing, config: LlmPassConfig, scales: TunedScales | None = None
    ) -> None:
        self.hearing, self.config, self.scales = hearing, config, scales

    @property
    def prompt_hotwords(self) -> int:
        return self.config.hotwords

    def __call__(self, turns: Sequence[Turn]) -> list[Lattice]:
        return self.hearing.over(turns, self._rescore)

    def rivals(self, lattice: Lattice) -> list[Hypothesis]:
        """Return the paths to choose among, or none if the first pass is sure."""
        paths = nbest(lattice, n=self.config.num_paths)
        totals = np.array([path.total for path in paths])
        share = softmax(lattice.scales.calibration.posterior_scale * totals)[0]
        return [] if share >= self.config.confident else paths

    def _rescore(self, turn: Turn) -> Lattice:
        if not (paths := self.rivals(turn.lattice)):
            return turn.lattice
        speech, texts = self.hearing.speech(turn), [path.text for path in paths]
        scores = score_texts(self.hearing.network, speech, turn.hotwords, texts)
        tree = nbest_lattice(paths[: len(scores)])
        for name, own in zip(SCORES, scores.T, strict=True):
            tree = tree.with_score(name, np.pad(own, (tree.num_arcs - len(own), 0)))
        return replace(tree, scales=self.scales.following(tree.scales)) if self.scales else tree


def score_texts(
    network: SpeechLlm, speech: Speech, hotwords: Sequence[str], texts: Sequence[str]
) -> Floats:
    """Return a row of `SCORES` for each of the first texts: all, unless they are very long."""
    prompt = Prompt(network.vocabulary, hotwords)
    starts = prompt.open(speech), prompt.open(None)
    own_from = len(prompt.tokens)
    for text in texts:
        for start in starts:
            prompt.add_text(start, text.split())
        if len(prompt.tokens) - own_from > _MOST_NODES:
            break
    log_probs = network(prompt)[0].cpu().numpy().astype(np.float64)
    return np.add.reduceat(log_probs, np.cumsum([0, *prompt.lengths[:-1]])).reshape(-1, len(SCORES))
