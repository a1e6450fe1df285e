"""Non-peaky CTC, and the two losses of the language heads."""

from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from csasr.fsa.install import k2_problem
from csasr.model.network import NetworkOutput
from csasr.text.tokens import BLANK, TokenTable
from csasr.training.config import LossConfig
from csasr.training.viterbi import best_path

_PADDING = -100  # What torch's losses ignore.


def torch_ctc_loss(scores: Tensor, lengths: Tensor, targets: Sequence[Sequence[int]]) -> Tensor:
    """The same as `csasr.fsa.ctc.ctc_loss`, without k2.

    torch's gradient holds only for normalised scores, so each frame's total is taken out first.
    """
    totals = scores.logsumexp(-1)
    flat = torch.tensor(list(chain.from_iterable(targets)), dtype=torch.long, device=scores.device)
    sizes = torch.tensor([len(target) for target in targets])
    log_probs = (scores - totals[..., None]).transpose(0, 1)
    losses = functional.ctc_loss(log_probs, flat, lengths, sizes, reduction="none")
    return losses - (totals * valid_frames(lengths, scores.shape[1])).sum(1)


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def frame_languages(positions: NDArray[np.int64], classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Turn an alignment into a language class for each frame.

    `positions` indexes `classes`, which holds 0 for a tag, and is -1 for blank. A piece's language
    lasts until the next piece. Frames before the first piece and after the last get 0.
    """
    labels = np.where(positions >= 0, classes[positions], 0)
    spoken = np.flatnonzero(labels)
    if len(spoken):
        labels[spoken[0] : spoken[-1]] = np.repeat(labels[spoken[:-1]], np.diff(spoken))
    return labels


class Objective:
    def __init__(self, config: LossConfig, tokens: TokenTable, frame_rate: int) -> None:
        self.config = config
        self._classes = np.array([("", *tokens.languages).index(lang) for lang in tokens.langs])
        self._reach = round(config.confidence_window * frame_rate)
        self._ctc_loss = torch_ctc_loss
        if not k2_problem():
            from csasr.fsa.ctc import ctc_loss

            self._ctc_loss = ctc_loss

    def __call__(
        self,
        output: NetworkOutput,
        targets: Sequence[Sequence[int]],
        log_priors: Tensor,
        teacher: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Return `loss` and its unweighted terms, each per frame. Every target must fit.

        `teacher` has the token log-posteriors of another pass. The frames' languages then come
        from its alignment.
        """
        config, frames = self.config, output.lengths.sum()
        scores = output.tokens.sub(log_priors, alpha=config.prior_scale)
        aligned = scores if teacher is None else teacher.sub(log_priors, alpha=config.prior_scale)
        labels = self._align(aligned, output.lengths, targets)
        # Priors add to every path's score. Taking that out keeps the figure comparable.
        offset = (scores.detach().logsumexp(-1) * (labels != _PADDING)).sum()
        terms = {
            "ctc": (self._ctc_loss(scores, output.lengths, targets).sum() + offset) / frames,
            "confidence": self._confidence(output.tokens, labels) / frames,
        }
        loss = terms["ctc"] + config.confidence_weight * terms["confidence"]
        if teacher is not None and config.distil_weight:
            divergence = (teacher.exp() * (teacher - output.tokens)).sum(-1)
            terms["distil"] = divergence[labels != _PADDING].sum() / frames
            loss = loss + config.distil_weight * terms["distil"]
        if heads := output.languages:
            runs = [self._language_runs(target) for target in targets]
            lid = [torch_ctc_loss(head, output.lengths, runs).sum() / frames for head in heads]
            terms["lid"] = torch.stack(lid).mean()
            terms["lal"] = torch.stack([_balanced_loss(head, labels) for head in heads]).mean()
            loss = loss + config.lid_weight * terms["lid"] + config.lal_weight * terms["lal"]
        return {"loss": loss, **terms}

    def _language_runs(self, target: Sequence[int]) -> list[int]:
        return [int(run) for run, _ in groupby(filter(None, self._classes[list(target)]))]

    def _align(self, scores: Tensor, lengths: Tensor, targets: Sequence[Sequence[int]]) -> Tensor:
        """Return the (batch, frames) language classes of the forced alignment."""
        labels = np.full(scores.shape[:2], _PADDING)
        # Only the batch's own tokens leave the GPU, which with 17,000 pieces is a small share.
        used = np.unique([BLANK, *chain.from_iterable(targets)])
        columns = scores.detach()[..., torch.from_numpy(used)].cpu().numpy()
        rows = zip(labels, columns, lengths.tolist(), targets, strict=True)
        for row, frames, length, target in rows:
            _, positions = best_path(frames[:length], used.searchsorted(target).tolist())
            row[:length] = frame_languages(positions, self._classes[list(target)])
        return torch.from_numpy(labels).to(scores.device)

    def _confidence(self, log_probs: Tensor, labels: Tensor) -> Tensor:
        """Return the summed negative entropy of the frames near a switch."""
        before, after = labels[:, :-1], labels[:, 1:]
        switches = functional.pad((before != after) & (before > 0) & (after > 0), (1, 0)).float()
        near = functional.max_pool1d(switches[:, None], 2 * self._reach + 1, 1, self._reach)[:, 0]
        chosen = log_probs[(near > 0) & (labels != _PADDING)]
        return (chosen.exp() * chosen).sum()


def _balanced_loss(log_probs: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy in which each class of the batch weighs the same, however few its frames."""
    counts = torch.bincount(labels[labels != _PADDING], minlength=log_probs.shape[-1])
    return functional.nll_loss(log_probs.flatten(0, 1), labels.flatten(), 1 / counts.clamp(min=1))
