"""The trained network, one chunk at a time.

The layers that look back are swapped for twins that read caches. All else, the network's own
`forward` included, is the code that training runs.
"""

import copy

import torch
from torch import Tensor, nn

from csasr.model.chunking import Chunking, attention_mask
from csasr.model.conformer import ConformerBlock, Past, SelfAttention
from csasr.model.network import ConformerCtc


class StreamingNetwork(nn.Module):
    """Maps a chunk of several calls, and their caches, to search scores and the caches' updates.

    Attributes:
        window: The feature frames of a chunk and its look-ahead.
        ring_shape: One call's keys, or values, in one block: (heads, frames, head dim). It holds
            whole chunks, and chunk `n` of the call replaces the one at `n % ring_chunks`.
        lag: The scores come this many frames late. Until then, they are blank.
        past_sizes: How many numbers each convolution keeps of one call.
    """

    def __init__(self, network: ConformerCtc, prior_scale: float, chunking: Chunking) -> None:
        super().__init__()
        self.network, self.prior_scale = copy.deepcopy(network).cpu().eval(), prior_scale
        self.lag, self.network.lag = network.lag, 0
        self.chunking = chunk, history, look_ahead = chunking
        self.window = (chunk + look_ahead) * network.stride
        self.ring_chunks = max(1, -(-history // chunk))
        self._pasts = self._cache_pasts()
        self._attentions: list[_CachedAttention] = []
        blocks = self.network.blocks
        for number, block in enumerate(blocks):
            own = chunking._replace(look_ahead=0) if number else chunking
            block.attention = _CachedAttention(block.attention, own, self.ring_chunks)
            self._attentions.append(block.attention)
        if look_ahead:
            blocks[0] = _LookingAhead(blocks[0], chunk)
        attention = self._attentions[0].attention
        self.ring_shape = (attention.heads, self.ring_chunks * chunk, attention.head_dim)
        self.num_rings = 2 * len(blocks)
        self.past_sizes = [past.shape.numel() for past in self._pasts]

    def forward(
        self, features: Tensor, rings: list[Tensor], pasts: list[Tensor], steps: Tensor
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Return the scores, the chunk to put in each ring, and the next `pasts`.

        Args:
            features: (calls, window, width).
            rings: Each block's keys and then its values, (calls, *ring_shape). Zeros at first.
            pasts: Each (calls, 1, size). Zeros at first.
            steps: (calls,) how many chunks each call has had.
        """
        phases = torch.minimum(steps, self.ring_chunks + steps % self.ring_chunks)
        for attention, key, value in zip(self._attentions, rings[::2], rings[1::2], strict=True):
            attention.old = key, value, phases
        for past, old in zip(self._pasts, pasts, strict=True):
            past.old = old
        # The lengths only make masks, which the twins do without.
        log_probs = self.network(features, lengths=steps).tokens
        scores = self.network.search_scores(log_probs, self.prior_scale)
        return (
            self._blank_at_first(scores, steps) if self.lag else scores,
            [part for attention in self._attentions for part in attention.new],
            [past.new for past in self._pasts],
        )

    def _blank_at_first(self, scores: Tensor, steps: Tensor) -> Tensor:
        """Training never sees the frames before the lag is over, so they could hold anything."""
        chunk = self.chunking.chunk
        early = steps[:, None] * chunk + torch.arange(chunk) < self.lag
        blank = -1e4 * (torch.arange(len(self.network.priors)) > 0)
        return torch.where(early[..., None], blank, scores)

    @torch.no_grad()
    def _cache_pasts(self) -> list["_CachedPast"]:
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
        chunk, _, look_ahead = self.chunking
        twins = []
        for parent, name, past in pasts:
            _, frames, *rest = shapes[past]
            # Before the subsampling, a chunk has more frames.
            shift = frames * chunk // (chunk + look_ahead)
            twins.append(_CachedPast(torch.Size([past.frames, *rest]), shift))
            setattr(parent, name, twins[-1])
        return twins


class _CachedPast(nn.Module):
    old: Tensor
    new: Tensor

    def __init__(self, shape: torch.Size, shift: int) -> None:
        super().__init__()
        self.shape, self.shift = shape, shift

    def forward(self, x: Tensor) -> Tensor:
        x = torch.cat([self.old.view(-1, *self.shape), x], 1)
        self.new = x[:, self.shift : self.shift + self.shape[0]].reshape(-1, 1, self.shape.numel())
        return x


class _CachedAttention(nn.Module):
    """Attends to the rings as they lie. Only the bias knows in what order their chunks came."""

    old: tuple[Tensor, Tensor, Tensor]  # The keys, the values and each call's phase.
    new: list[Tensor]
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
        old_key, old_value, phases = self.old
        query, key, value = self.attention.split_heads(x)
        looks_ahead = self.parts[1] > self.chunk
        self.new = [new[:, :, : self.chunk] if looks_ahead else new for new in (key, value)]
        # Joining the scores, and not the keys, saves a copy of the cache.
        scores = torch.cat([query @ part.transpose(2, 3) for part in (old_key, key)], -1)
        shares = (scores + self.biases.index_select(0, phases)).softmax(-1)
        old, new = shares.split(self.parts, -1)
        return self.attention.join_heads(old @ old_value + new @ value)


class _LookingAhead(nn.Module):
    """The first block, which drops the look-ahead's frames once they have been attended to."""

    def __init__(self, block: ConformerBlock, chunk: int) -> None:
        super().__init__()
        self.block, self.chunk = block, chunk

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.block.refine(self.block.attend(x, mask)[:, : self.chunk])
