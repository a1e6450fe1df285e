"""The caches of live calls, kept where the network can read them without their being stacked."""

import heapq

import numpy as np

SLOTS = 256


class CachePool:
    """Room for `SLOTS` calls. A slot takes no memory until it is first used."""

    def __init__(self, key_shape: list[int], recent_shape: list[int]) -> None:
        self.keys = np.zeros((SLOTS, *key_shape), np.float32)
        self.recent = np.zeros((SLOTS, *recent_shape), np.float32)
        self._free = list(range(SLOTS))

    def claim(self) -> int | None:
        """Return the lowest free slot, cleared, if there is one. Any thread may call this."""
        try:
            slot = heapq.heappop(self._free)
        except IndexError:
            return None
        self.keys[slot], self.recent[slot] = 0, 0
        return slot

    def release(self, slot: int) -> None:
        heapq.heappush(self._free, slot)
