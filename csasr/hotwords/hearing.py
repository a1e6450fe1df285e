"""What a frame's posteriors say about sounds, whichever tokens and inventories they come in.

A frame has a slot for the first sounds of its tokens, one for their second sounds, and so on. In
each slot a match either takes its next sound or stays in its last. A sound counts as heard where
its posterior rises, so the costs hardly depend on the frame rate or on how peaky the model is.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from csasr.hotwords.sounds import SOUNDS, confusions, encode, letter_sounds
from csasr.text.tokens import TokenTable

Floats = NDArray[np.float32]

MAX_SLOTS = 16
_NUM_SOUNDS = len(SOUNDS)
_NO_SOUND = 255
# Tokens this far below a frame's best are left out, and so are later slots with less mass.
_TOKEN_BEAM, _FAINT = 6.0, 0.15
# How much of the cost that all sounds have in a blurred frame is forgiven.
_BLUR_FORGIVEN = 0.5


class Ear(NamedTuple):
    """The tables for one model and one list. Said sounds are only those up to the list's last.

    Attributes:
        token_sounds: The sounds of each token, padded.
        taking: By the sound heard and then the sound said, the chance of that confusion.
        staying: The same, or that of a stray sound if it is higher.
        lost: The chance that a said sound is not heard.
    """

    token_sounds: NDArray[np.uint8]
    taking: Floats
    staying: Floats
    lost: Floats


def make_ear(tokens: TokenTable, num_said: int) -> Ear:
    token_sounds = np.full((len(tokens), MAX_SLOTS + 1), _NO_SOUND, dtype=np.uint8)
    for token, lang in enumerate(tokens.langs):
        sounds = encode(letter_sounds(tokens.spell([token]) if lang else ""))[:MAX_SLOTS]
        token_sounds[token, : len(sounds)] = sounds
    heard_for, lost, stray, _ = confusions()
    taking = heard_for[:, :num_said].copy()
    return Ear(token_sounds, taking, np.maximum(taking, stray[:, None]), lost[:num_said].copy())


@numba.njit(cache=True, nogil=True, fastmath=True)
def hear(
    ear: Ear, am: Floats, before: Floats, take: Floats, stay: Floats
) -> tuple[int, float, int]:
    """Work out one frame's costs.

    Args:
        ear: From `make_ear`.
        am: The frame's log-probabilities.
        before: Each sound's posterior in the frame before. It is updated.
        take: Filled with the cost of taking each said sound, by slot.
        stay: Filled with the cost of staying in it.

    Returns:
        How many slots there are, how many new sounds were heard, and the loudest token of sound.
    """
    top = am.max()
    mass = np.zeros((MAX_SLOTS, _NUM_SOUNDS), np.float32)
    total, longest, loudest = 0.0, 1, 0
    for token in range(len(am)):
        if am[token] > top - _TOKEN_BEAM:
            weight, slot = np.exp(am[token] - top), 0
            total += weight
            while ear.token_sounds[token, slot] != _NO_SOUND:
                mass[slot, ear.token_sounds[token, slot]] += weight
                slot += 1
            longest = max(longest, slot)
            if slot and (loudest == 0 or am[token] > am[loudest]):
                loudest = token

    num_slots, num_heard = 0, 0.0
    for slot in range(longest):
        taken, stayed = take[num_slots], stay[num_slots]
        taken[:], stayed[:] = 0, 0
        sounding, new = 0.0, 0.0
        for heard in range(_NUM_SOUNDS):
            if mass[slot, heard]:
                mass[slot, heard] /= total
                onset = max(mass[slot, heard] - before[heard], np.float32(0))
                sounding, new = sounding + mass[slot, heard], new + onset
                # What lingers from the frame before counts half.
                fresh = (mass[slot, heard] + onset) * np.float32(0.5)
                for said in range(len(taken)):
                    taken[said] += fresh * ear.taking[heard, said]
                    stayed[said] += onset * ear.staying[heard, said]
        if slot == 0 or sounding > _FAINT:
            quiet = np.float32(max(1 - new, 1e-6))
            blur = np.float32(_BLUR_FORGIVEN * np.log(max(taken.max(), 1 - sounding, 1e-2)))
            for said in range(len(taken)):
                taken[said] = blur - np.log(taken[said] + quiet * ear.lost[said])
                stayed[said] = -np.log(stayed[said] + quiet)
            num_slots, num_heard = num_slots + 1, num_heard + new
    before[:] = 0
    for slot in range(longest):
        for heard in range(_NUM_SOUNDS):
            before[heard] += mass[slot, heard]
    return num_slots, num_heard, loudest
