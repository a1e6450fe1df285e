"""The best path alone, traced back through the trellis without making a lattice."""

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.scales import Scales
from csasr.runtime.windows import LogProbs
from csasr.search.frames import checked, frames_to_search
from csasr.search.lattice_builder import BLOCK_FRAMES
from csasr.search.token_passing import pass_tokens
from csasr.search.trellis import LINK, Links, end_links
from csasr.text.tokens import BLANK, TokenTable

_BLOCKS_HELD = 4


def best_words(
    graph: Graph, tokens: TokenTable, config: SearchConfig, scales: Scales, log_probs: LogProbs
) -> list[tuple[str, str, int, int]]:
    """Return the best path's words, each with its language, first frame and end frame."""
    log_probs = checked(log_probs, tokens)
    frames, _ = frames_to_search(log_probs, config.blank_threshold)
    limit = config.max_active
    active, scores, num_active = np.zeros(limit, np.int32), np.zeros(limit, np.float32), 1
    blocks: list[Links] = []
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
            blocks = [_ancestors(np.concatenate(blocks), np.arange(limit) < num_active)]
    ends = end_links(graph, active[:num_active], scores[:num_active], scales, len(log_probs))
    wanted = np.arange(limit) == ends["src"][ends["score"].argmax()]
    path = [_ancestors(links, wanted).tolist() for links in reversed(blocks)]

    words: list[tuple[str, str, int, int]] = []
    lang, start, last_token = "", 0, BLANK
    for frame, _, _, token, word, *_ in (link for links in reversed(path) for link in links):
        if token != BLANK and not lang:
            if token == last_token:
                words[-1] = *words[-1][:3], frame + 1
                continue
            lang, start = tokens.langs[token], frame
        if word:
            words.append((graph.words[word], lang, start, frame + 1))
            lang = ""
        last_token = token
    return words


@numba.njit(cache=True, nogil=True)
def _ancestors(links: Links, wanted: NDArray[np.bool_]) -> Links:
    """Return the best links that lead to the wanted nodes, which become those before the links."""
    kept = np.empty(len(links), np.int32)
    winner = np.full(len(wanted), -1, np.int32)
    count, stop = 0, len(links)
    while stop:
        first, before = stop, count
        while first and links[first - 1]["frame"] == links[stop - 1]["frame"]:
            first -= 1
            node = np.uint32(links[first]["dst"])
            if wanted[node]:
                if winner[node] < 0:
                    winner[node], kept[count] = count, first
                    count += 1
                elif links[first]["score"] >= links[kept[winner[node]]]["score"]:
                    kept[winner[node]] = first
        for i in range(before, count):
            wanted[links[kept[i]]["dst"]], winner[links[kept[i]]["dst"]] = False, -1
        for i in range(before, count):
            wanted[links[kept[i]]["src"]] = True
        stop = first
    path = np.empty(count, LINK)
    for i in range(count):
        path[i] = links[kept[count - 1 - i]]
    return path
