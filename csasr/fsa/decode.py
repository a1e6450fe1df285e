"""Lattice decoding with k2, in batches, on a CPU or GPU."""

import logging
from collections.abc import Iterator, Sequence

import k2
import numpy as np
import torch
from numpy.typing import NDArray

from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph
from csasr.graph.lg import pair_keys
from csasr.graph.scales import Scales
from csasr.lattice.lattice import Lattice
from csasr.runtime.windows import LogProbs
from csasr.search.decoder import Decoder
from csasr.search.frames import checked, frames_to_search
from csasr.search.lattice_builder import BLOCK_FRAMES, LatticeBuilder
from csasr.search.trellis import END, LINK, Links, end_links
from csasr.text.tokens import TokenTable

logger = logging.getLogger(__name__)

_MID_WORD_COST = 1000.0
"""k2 returns nothing unless a path ends, so every state may end one: in mid-word at this cost."""

_CPU_BATCH, _GPU_BATCH = 4, 64
_BATCH_FRAMES = 30_000


class K2Decoder:
    """Searches a graph with `k2.intersect_dense_pruned`. The arguments are those of `Decoder`."""

    def __init__(
        self,
        graph: Graph,
        tokens: TokenTable,
        config: SearchConfig,
        frame_shift: float,
        device: torch.device | str = "cpu",
    ) -> None:
        graph.check_tokens(tokens)
        self.graph = graph
        self.tokens = tokens
        self.config = config
        self.frame_shift = frame_shift
        self.device = torch.device(device)
        self._hlg = _to_fsa(graph).to(self.device)
        self._scales: Scales | None = None

    def decode(self, log_probs: Sequence[LogProbs], scales: Scales | None = None) -> list[Lattice]:
        """Return a lattice for each utterance. Without scales, the graph's own are used."""
        scales = scales or self.graph.scales
        if scales != self._scales:
            origins = self._hlg.origins.cpu().numpy()
            scores = _scaled_scores(self.graph, scales)[origins]
            self._hlg.scores, self._scales = torch.from_numpy(scores).to(self.device), scales

        frames = [
            frames_to_search(checked(utterance, self.tokens), self.config.blank_threshold, False)[0]
            for utterance in log_probs
        ]
        lattices = {}
        for batch in self._batches(frames):
            searched = [checked(log_probs[i][frames[i]], self.tokens) for i in batch]
            for i, rows, trellis in zip(batch, searched, self._intersect(searched), strict=True):
                if (trellis.labels == END).any():
                    num_frames = len(log_probs[i])
                    lattices[i] = self._to_lattice(trellis, rows, frames[i], num_frames, scales)
                else:
                    # Among too many exact ties, k2 narrows its beam until nothing is left.
                    logger.warning("k2 lost every path of an utterance; using csasr's own search")
        ours = Decoder(self.graph, self.tokens, self.config, self.frame_shift)
        return [
            lattices[i] if i in lattices else ours.decode([utterance], scales)[0]
            for i, utterance in enumerate(log_probs)
        ]

    def _batches(self, frames: Sequence[NDArray[np.intp]]) -> Iterator[list[int]]:
        """Yield the utterances that have frames, longest first as k2 requires."""
        order = [i for i in np.argsort([-len(f) for f in frames]).tolist() if len(frames[i])]
        while order:
            fitting = max(1, _BATCH_FRAMES // len(frames[order[0]]))
            size = min(fitting, _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH)
            yield order[:size]
            order = order[size:]

    def _intersect(self, batch: Sequence[LogProbs]) -> list[k2.Fsa]:
        # Lifting each frame's best score to 0 keeps k2's float32 sums precise.
        rows = [torch.from_numpy(rows - rows.max(axis=1, keepdims=True)) for rows in batch]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.device)
        segments = torch.tensor([(i, 0, len(r)) for i, r in enumerate(rows)], dtype=torch.int32)
        trellises = k2.intersect_dense_pruned(
            self._hlg,
            k2.DenseFsaVec(padded, segments),
            search_beam=self.config.search_beam,
            output_beam=self.config.lattice_beam,
            min_active_states=min(self.config.min_active, self.config.max_active - 1),
            max_active_states=self.config.max_active,
            frame_idx_name="rows",
        )
        forward = trellises.get_forward_scores(use_double_scores=True, log_semiring=False).cpu()
        trellises = trellises.to("cpu")
        singles = [trellises[i] for i in range(len(batch))]
        for single, scores in zip(
            singles, forward.split([single.shape[0] for single in singles]), strict=True
        ):
            single.forward_scores = scores.numpy()
        return singles

    def _to_lattice(
        self,
        trellis: k2.Fsa,
        log_probs: LogProbs,
        frames: NDArray[np.intp],
        num_frames: int,
        scales: Scales,
    ) -> Lattice:
        """Read k2's result, whose states are numbered frame by frame, as our trellis."""
        forward = trellis.forward_scores
        table = trellis.arcs_as_tensor().numpy()
        # k2 prunes as it goes and never tidies up, so a state may have no way in or no way out.
        reached = np.flatnonzero(np.isfinite(forward[table[:, 0]]))
        src, dst, token = table[reached, :3].T
        rows, origins = trellis.rows.numpy()[reached], trellis.origins.numpy()[reached]
        through = forward[src] + trellis.scores.numpy()[reached]
        first_dst = np.minimum.reduceat(dst, np.searchsorted(rows, np.arange(len(frames) + 1)))
        src_node, dst_node = src - np.append(0, first_dst)[rows], dst - first_dst[rows]

        inner = slice(np.count_nonzero(token != END))
        arcs = self.graph.fst.arcs.take(origins[inner])
        links: Links = np.empty(len(arcs), dtype=LINK)
        links["frame"] = frames[rows[inner]]
        links["src"], links["dst"] = src_node[inner], dst_node[inner]
        links["token"], links["word"] = token[inner], arcs["olabel"]
        links["am"], links["lm"] = log_probs[rows[inner], token[inner]], -arcs["cost"]
        links["score"] = through[inner] - forward[dst[inner]]

        last = slice(inner.stop, None)
        states = origins[last] - self.graph.num_arcs
        ends = end_links(self.graph, states, forward[src[last]], scales, num_frames)
        ends["src"] = src_node[last][ends["src"]]
        width = int(dst_node.max()) + 1
        builder = LatticeBuilder(
            self.graph, self.tokens, self.config, self.frame_shift, scales, width
        )
        edges = np.searchsorted(links["frame"], np.arange(BLOCK_FRAMES, num_frames, BLOCK_FRAMES))
        for block in np.split(links, edges):
            builder.add(block)
        return builder.finish(ends)


def _to_fsa(graph: Graph) -> k2.Fsa:
    """Return the graph without scores, with each state's arcs sorted by token and then its end.

    The attribute `origins` numbers the graph's arcs, and after them the ends of its states.
    """
    states, arcs = graph.fst
    numbers = np.arange(len(states), dtype=np.int32)
    src = np.concatenate([np.repeat(numbers, states["num_arcs"]), numbers])
    labels = np.concatenate([arcs["ilabel"] - 1, np.full_like(numbers, END)])
    origins = np.argsort(pair_keys(src, labels.view(np.uint32)), kind="stable").astype(np.int32)
    table = np.zeros((len(src), 4), dtype=np.int32)
    table[:, 0], table[:, 2] = src[origins], labels[origins]
    table[:, 1] = np.concatenate([arcs["dst"], np.full_like(numbers, len(states))])[origins]
    fsa = k2.Fsa(torch.from_numpy(table))
    fsa.origins = torch.from_numpy(origins)
    return k2.create_fsa_vec([fsa])


def _scaled_scores(graph: Graph, scales: Scales) -> NDArray[np.float32]:
    """Return the scores of the graph's arcs, and after them those of its states' ends."""
    states, arcs = graph.fst
    lm_scale, word_bonus = np.float32(scales.lm_scale), np.float32(scales.word_bonus)
    ends = np.full(len(states), -_MID_WORD_COST, dtype=np.float32)
    ends[graph.boundary_states] = -lm_scale * states["final"][graph.boundary_states]
    return np.concatenate([word_bonus * (arcs["olabel"] != 0) - lm_scale * arcs["cost"], ends])
