"""The trained network, one chunk at a time.

The layers that look back are swapped for twins that read caches. All else, the network's own
`forward` included, is the code that training runs.
"""

import copy
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

from csasr.model.chunking import Chunking, attention_mask
from csasr.model.conformer import ConformerBlock, Past, SelfAttention
from csasr.model.network import ConformerCtc


@dataclass
class _Step:
    """The caches that the twins read during one step, and what they leave for the next."""

    keys: Tensor
    recent: Tensor
    key_rows: Tensor
    recent_rows: Tensor
    phases: Tensor
    new_keys: list[Tensor] = field(default_factory=list)
    new_recent: list[Tensor] = field(default_factory=list)


class StreamingNetwork(nn.Module):
    """Maps a chunk of several calls to search scores. Each call has a slot in two pools.

    Attributes:
        key_shape: A slot of keys and values: (2 * blocks * heads, ring frames, head dim). The
            ring is whole chunks, and a call's chunk `n` replaces the one at `n % ring_chunks`.
        recent_shape: A slot of the convolutions' last inputs: (convolutions, values).
    """

    def __init__(self, network: ConformerCtc, prior_scale: float, chunking: Chunking) -> None:
        super().__init__()
        self.network, self.prior_scale = copy.deepcopy(network).cpu().eval(), prior_scale
        self.chunking = chunk, history, look_ahead = chunking
        self.ring_chunks = max(1, -(-history // chunk))
        self.window = (chunk + look_ahead) * network.stride
        self._twins: list[_CachedPast | _CachedAttention] = []
        self._cache_pasts()
        blocks = self.network.blocks
        for number, block in enumerate(blocks):
            own = chunking._replace(look_ahead=0) if number else chunking
            block.attention = _CachedAttention(block.attention, own, self.ring_chunks)
            self._twins.append(block.attention)
        if look_ahead:
            blocks[0] = _LookingAhead(blocks[0], chunk)
        attention = network.blocks[0].attention
        self._heads, ring = attention.heads, self.ring_chunks * chunk
        self.key_shape = (2 * len(blocks) * self._heads, ring, attention.head_dim)

    def forward(
        self, features: Tensor, keys: Tensor, recent: Tensor, slots: Tensor, steps: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the scores, the chunk's keys and values, and the next `recent` of each call.

        Args:
            features: (calls, window, width).
            keys: (slots, *key_shape), with any finite values in a new call's slot.
            recent: (slots, *recent_shape), with zeros in a new call's slot.
            slots: (calls,) where each call is in the pools.
            steps: (calls,) how many chunks each call has had.
        """
        step = _Step(
            keys.view(-1, self._heads, *self.key_shape[1:]),
            recent.view(-1, 1, self.recent_shape[1]),
            slots * (self.key_shape[0] // self._heads),
            slots * self.recent_shape[0],
            torch.minimum(steps, self.ring_chunks + steps % self.ring_chunks),
        )
        for twin in self._twins:
            twin.step = step
        scores = self.network.search_scores(self.network(features, steps).tokens, self.prior_scale)
        return scores, torch.cat(step.new_keys, 1), torch.cat(step.new_recent, 1)

    @torch.no_grad()
    def _cache_pasts(self) -> None:
        pasts = [
            (parent, name, child)
            for parent in self.network.modules()
            for name, child in parent.named_children()
            if isinstance(child, Past) and child.frames
        ]
        shapes: dict[nn.Module, torch.Size] = {}
        for _, _, past in pasts:
            past.register_forward_pre_hook(lambda past, x: shapes.update({past: x[0].shape}))
        features = torch.zeros(1, self.window, len(self.network.feature_mean))
        self.network(features, torch.tensor([self.window]))
        size = max(past.frames * shapes[past][2:].numel() for _, _, past in pasts)
        self.recent_shape = (len(pasts), size)
        chunk, _, look_ahead = self.chunking
        for parent, name, past in pasts:
            # Some layers come before the subsampling, and have more frames in a chunk.
            shift = chunk * shapes[past][1] // (chunk + look_ahead)
            self._twins.append(_CachedPast(past.frames, shift))
            setattr(parent, name, self._twins[-1])


class _CachedPast(nn.Module):
    step: _Step

    def __init__(self, frames: int, shift: int) -> None:
        super().__init__()
        self.frames, self.shift = frames, shift

    def forward(self, x: Tensor) -> Tensor:
        step, shape = self.step, torch.Size([self.frames, *map(int, x.shape[2:])])
        row = step.recent.index_select(0, step.recent_rows + len(step.new_recent))
        spare = int(row.shape[2]) - shape.numel()
        x = torch.cat([(row[:, :, :-spare] if spare else row).view(-1, *shape), x], 1)
        row = x[:, self.shift : self.shift + self.frames].reshape(-1, 1, shape.numel())
        step.new_recent.append(functional.pad(row, (0, spare)) if spare else row)
        return x


class _CachedAttention(nn.Module):
    """Attends to the ring as it lies. Only the bias knows in what order its chunks came."""

    step: _Step
    biases: Tensor  # (phases, heads, frames, ring + frames)

    def __init__(self, attention: SelfAttention, chunking: Chunking, ring_chunks: int) -> None:
        super().__init__()
        self.attention, self.chunk = attention, chunking.chunk
        ring, frames = ring_chunks * self.chunk, self.chunk + chunking.look_ahead
        self.parts = [ring, frames]
        own = ring + torch.arange(frames)
        mask = attention_mask(torch.tensor([ring + frames]), ring + frames, chunking)[0, 0, ring]
        biases = []
        # While the ring fills, and then for each place that the oldest chunk can have.
        for heard in range(0, 2 * ring, self.chunk):
            times = torch.cat([torch.arange(ring).roll(heard), own])
            unheard = times < ring - heard
            biases.append(attention.bias(own, times).detach() + mask[times] - 1e4 * unheard)
        self.register_buffer("biases", torch.stack(biases))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        step = self.step
        query, key, value = self.attention.split_heads(x)
        old_key, old_value = (
            step.keys.index_select(0, step.key_rows + (len(step.new_keys) + i)) for i in range(2)
        )
        looks_ahead = self.parts[1] > self.chunk
        step.new_keys += [new[:, :, : self.chunk] if looks_ahead else new for new in (key, value)]
        # Joining the scores, and not the keys, saves a copy of the cache.
        scores = torch.cat([query @ part.transpose(2, 3) for part in (old_key, key)], -1)
        shares = (scores + self.biases.index_select(0, step.phases)).softmax(-1)
        old, new = shares.split(self.parts, -1)
        return self.attention.join_heads(old @ old_value + new @ value)


class _LookingAhead(nn.Module):
    """The first block, which drops the look-ahead's frames once they have been attended to."""

    def __init__(self, block: ConformerBlock, chunk: int) -> None:
        super().__init__()
        self.block, self.chunk = block, chunk

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.block.refine(self.block.attend(x, mask)[:, : self.chunk])
