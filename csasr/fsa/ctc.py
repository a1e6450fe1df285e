"""k2's CTC loss, whose gradient is right for scores that are not normalised."""

from collections.abc import Sequence

import k2
import torch
from torch import Tensor

_BEAM = 20.0


def ctc_loss(scores: Tensor, lengths: Tensor, targets: Sequence[Sequence[int]]) -> Tensor:
    """Return each utterance's negative log total score, for (batch, frames, tokens) log `scores`.

    Blank is 0. A target that needs more frames than it has gives an infinite loss.
    """
    lengths, order = lengths.cpu().sort(descending=True)  # k2 wants the longest first.
    segments = torch.stack([order, torch.zeros_like(order), lengths], dim=1).int()
    graphs = k2.ctc_graph([list(targets[index]) for index in order.tolist()], device=scores.device)
    lattices = k2.intersect_dense(graphs, k2.DenseFsaVec(scores, segments), _BEAM)
    totals = lattices.get_tot_scores(use_double_scores=True, log_semiring=True)
    return -totals.float()[order.argsort()]
