"""The best path alone, traced back through the trellis without making a lattice."""

import numpy as np

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.runtime.windows import LogProbs
from csasr.search.frames import checked, frames_to_search
from csasr.search.lattice_builder import BLOCK_FRAMES
from csasr.search.token_passing import pass_tokens
from csasr.search.traceback import ancestors, words_on
from csasr.search.trellis import LINK, Links, end_links
from csasr.text.tokens import TokenTable

_BLOCKS_HELD = 4


def best_words(
    graph: Graph, tokens: TokenTable, config: SearchConfig, scales: Scales, log_probs: LogProbs
) -> list[tuple[str, str, int, int]]:
    """Return the best path's words, each with its language, first frame and end frame."""
    log_probs = checked(log_probs, tokens)
    frames, _ = frames_to_search(log_probs, config.blank_threshold, False)
    limit = config.max_active
    active, scores, num_active = np.zeros(limit, np.int32), np.zeros(limit, np.float32), 1
    blocks: list[Links] = [np.empty(0, LINK)]
    for first in range(0, len(frames), BLOCK_FRAMES):
        own = frames[first : first + BLOCK_FRAMES]
        links = np.empty(len(own) * limit, LINK)
        num_active, count, _ = pass_tokens(
            *(*graph.fst, log_probs[own], own, float(scales.lm_scale), float(scales.word_bonus)),
            *(config.search_beam, limit, active, scores, num_active, links),
        )
        blocks.append(links[:count])
        if len(blocks) > _BLOCKS_HELD:
            # All that the live hypotheses do not descend from can go.
            blocks = [ancestors(np.concatenate(blocks), np.arange(limit) < num_active)]
    ends = end_links(graph, active[:num_active], scores[:num_active], scales, len(log_probs))
    wanted = np.arange(limit) == ends["src"][ends["score"].argmax()]
    path = np.concatenate([ancestors(links, wanted) for links in reversed(blocks)][::-1])
    return [
        (graph.words[label], tokens.langs[token], start, end)
        for label, token, start, end in words_on(path).tolist()
    ]
