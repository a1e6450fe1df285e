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
# Tokens this far below a frame's best are left out, and so are slots that offer less than this.
_TOKEN_BEAM, _FAINT = 6.0, 0.15
# How much of the cost that all sounds have in a blurred frame is forgiven.
_BLUR_FORGIVEN = np.float32(0.75)
_STAYING_SCALE = np.float32(1.5)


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
    ear: Ear, am: Floats, top: float, before: Floats, take: Floats, stay: Floats
) -> tuple[int, float, int]:
    """Work out one frame's costs.

    Args:
        ear: From `make_ear`.
        am: The frame's log-probabilities.
        top: The highest of them.
        before: Each sound's posterior in the frame before. It is updated.
        take: Filled with the cost of taking each said sound, by slot.
        stay: Filled with the cost of staying in it.

    Returns:
        How many slots there are, how many new sounds were heard, and the loudest token of sound.
    """
    tokens, weights = np.empty(len(am), np.uint32), np.empty(len(am), np.float32)
    count, total, loudest = 0, np.float32(0), 0
    for token in range(len(am)):
        if am[token] > top - _TOKEN_BEAM:
            tokens[count], weights[count] = token, np.exp(am[token] - top)
            total += weights[count]
            if ear.token_sounds[token, 0] != _NO_SOUND:
                count += 1
                loudest = token if loudest == 0 or am[token] > am[loudest] else loudest

    # A sound's posterior in this slot, the part of it that ends a token, and that in all slots.
    pooled = np.zeros((3, _NUM_SOUNDS), np.float32)
    mass, ending, now = pooled[0], pooled[1], pooled[2]
    num_slots, num_heard, slot = 0, 0.0, 0
    while count or not slot:
        for i in range(count):
            sound, weight = ear.token_sounds[tokens[i], slot], weights[i] / total
            mass[sound] += weight
            ending[sound] += weight * (ear.token_sounds[tokens[i], slot + 1] == _NO_SOUND)
        taken, stayed = take[num_slots], stay[num_slots]
        taken[:], stayed[:] = 0, 0
        offered, new, going_on = 0.0, 0.0, 0
        for i in range(count):
            sound = ear.token_sounds[tokens[i], slot]
            onset = max(mass[sound] - before[sound], np.float32(0))
            # Of a token that lingers, the last sound is still there to take, at half its posterior.
            fresh = onset + min(mass[sound] - onset, ending[sound]) * np.float32(0.5)
            if fresh:
                offered, new = offered + float(fresh), new + float(onset)
                for said in range(len(taken)):
                    taken[said] += fresh * ear.taking[sound, said]
                    stayed[said] += onset * ear.staying[sound, said]
            now[sound] += mass[sound]
            mass[sound] = ending[sound] = 0
            tokens[going_on], weights[going_on] = tokens[i], weights[i]
            going_on += ear.token_sounds[tokens[i], slot + 1] != _NO_SOUND
        if offered > _FAINT or not (going_on or num_slots):
            _to_costs(taken, stayed, ear.lost, np.float32(max(1 - new, 1e-6)))
            num_slots, num_heard = num_slots + 1, num_heard + new
        count, slot = going_on, slot + 1
    for sound in range(_NUM_SOUNDS):
        before[sound] = now[sound]
    return num_slots, num_heard, loudest


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _to_costs(taken: Floats, stayed: Floats, lost: Floats, quiet: np.float32) -> None:
    """Turn a slot's probabilities into costs, given that of hearing nothing new in it."""
    best = quiet
    for said in range(len(taken)):
        best = max(best, taken[said])
    blur = _BLUR_FORGIVEN * np.log(best)
    for said in range(len(taken)):
        taken[said] = blur - np.log(taken[said] + quiet * lost[said])
        stayed[said] = -_STAYING_SCALE * np.log(stayed[said] + quiet)
