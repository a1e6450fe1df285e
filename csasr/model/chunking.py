"""What each frame may attend to: the whole utterance, or what a live call has heard so far."""

from typing import NamedTuple

import torch
from torch import Tensor


class Chunking(NamedTuple):
    """Limits on attention, in output frames.

    Attributes:
        chunk: The frames of a chunk all see each other.
        history: They see this many frames before the chunk's start.
        look_ahead: In the first block they also see this many after its end. In every block,
            the wait for future audio would add up with depth.
    """

    chunk: int
    history: int
    look_ahead: int = 0


def attention_masks(
    lengths: Tensor, frames: int, chunking: Chunking | None
) -> tuple[Tensor, Tensor]:
    """Return the mask of the first block, and that of the others."""
    mask = attention_mask(lengths, frames, chunking)
    if chunking is None or not chunking.look_ahead:
        return mask, mask
    return mask, attention_mask(lengths, frames, chunking._replace(look_ahead=0))


def attention_mask(lengths: Tensor, frames: int, chunking: Chunking | None = None) -> Tensor:
    """Return (batch, 1, 1 or frames, frames): 0 where a frame may attend, very low elsewhere."""
    time = torch.arange(frames, device=lengths.device)
    hidden = (time >= lengths[:, None])[:, None, None, :]
    if chunking is not None:
        chunk, history, look_ahead = chunking
        start = (time - time % chunk)[:, None]
        hidden = hidden | (time < start - history) | (time >= start + chunk + look_ahead)
    return hidden * -1e4
