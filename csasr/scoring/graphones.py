"""Cut a Latin word into one chunk for each sound of a Devanagari word: k|ya is k|y|a for क्या.

A sound with its chunk of up to three letters, perhaps none, is a graphone. Its code is
`sound * CHUNKS + chunk`, where a chunk is its letters as digits in base 27.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np

from csasr.scoring.jit import Kernel
from csasr.scoring.ragged import Ints, Ragged

INHERENT_VOWEL = "ə"
CONSONANTS = "कखगघचछजझटठडढणतथदधनपफबभमयरलवशषसह़"
VOWELS = INHERENT_VOWEL + "अआइईउऊऋएऐऑओऔािीुूृेैॉोौ"
# Sound 0 stands for any other character, and has no graphones.
SOUNDS = "?" + CONSONANTS + VOWELS + "ंः"
CHUNKS = 27**3
IMPOSSIBLE = 1 << 20

_RARE_LETTERS = str.maketrans("ळङञऍॅऎॆऒॊ", "लननऐैएेओो")
_BARE_CONSONANT = re.compile("([क-ह]़?)(?![़ा-्])")
_VIRAMA = re.compile("(?<=[क-ह़])्(?![ँ-ःा-्])")
_NOT_LETTER = re.compile("[^a-z]")
_SOUND_IDS = defaultdict(int, {sound: i for i, sound in enumerate(SOUNDS)})
_LETTER_IDS = {letter: i for i, letter in enumerate(ascii_lowercase, 1)}


def encode_sounds(words: Sequence[str]) -> Ragged:
    """Return each word's indices in `SOUNDS`, with inherent vowels written out and no viramas."""
    text = "\n".join(words).translate(_RARE_LETTERS)
    text = _VIRAMA.sub("", _BARE_CONSONANT.sub(rf"\1{INHERENT_VOWEL}", text))
    return Ragged.encode(text.split("\n") if words else [], _SOUND_IDS)


def encode_letters(words: Sequence[str]) -> Ragged:
    """Return each word's letters from a to z as 1 to 26."""
    return Ragged.encode([_NOT_LETTER.sub("", word) for word in words], _LETTER_IDS)


def cheapest_graphones(sounds: Ragged, letters: Ragged, costs: Ints) -> tuple[Ragged, Ints]:
    """Return the graphone codes of each pair of rows, and their summed `costs`.

    A total of `IMPOSSIBLE` or more means that the letters can't spell the sounds.
    """
    kernel = _cheapest_graphones.for_steps(int(sounds.lengths @ letters.lengths))
    codes, totals = kernel(sounds.values, sounds.bounds, letters.values, letters.bounds, costs)
    return Ragged(codes, sounds.bounds), totals


@Kernel
def _cheapest_graphones(
    sounds: Ints, sound_bounds: Ints, letters: Ints, letter_bounds: Ints, costs: Ints
) -> tuple[Ints, Ints]:
    codes = np.zeros(len(sounds), np.int64)
    totals = np.empty(len(sound_bounds) - 1, np.int64)
    for row in range(len(totals)):
        sound, letter = sound_bounds[row], letter_bounds[row]
        n, m = sound_bounds[row + 1] - sound, letter_bounds[row + 1] - letter
        best = np.full((n + 1, m + 1), IMPOSSIBLE, np.int64)
        chunks = np.empty((n + 1, m + 1), np.int64)
        best[0, 0] = 0
        for i in range(n):
            for start in range(m + 1):
                if best[i, start] == IMPOSSIBLE:
                    continue
                chunk = 0
                for end in range(start, min(start + 3, m) + 1):
                    if end > start:
                        chunk = chunk * 27 + letters[letter + end - 1]
                    cost = best[i, start] + costs[sounds[sound + i] * CHUNKS + chunk]
                    if cost < best[i + 1, end]:
                        best[i + 1, end], chunks[i + 1, end] = cost, chunk
        totals[row] = best[n, m]
        if totals[row] < IMPOSSIBLE:
            for i in range(n, 0, -1):
                chunk = chunks[i, m]
                codes[sound + i - 1] = sounds[sound + i - 1] * CHUNKS + chunk
                while chunk:
                    chunk, m = chunk // 27, m - 1
    return codes, totals
