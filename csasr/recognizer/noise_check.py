"""Telling speech from the sounds that the detector took for it.

The segmenter lets doubtful sounds through, as lost speech is worse than wasted work. A search
finds some word in nearly any sound, so a doubtful one counts only if something else vouches for it.
"""

import numpy as np

from csasr.audio.activity import FRAME, second_opinion
from csasr.audio.clipping import is_clipped
from csasr.audio.reading import SAMPLE_RATE
from csasr.audio.segmenter import Segment
from csasr.results import Transcript

# Probabilities of speech, by the detector and by its second opinion.
_CERTAIN, _LIKELY, _POSSIBLE, _CONFIRMED = 0.998, 0.7, 0.5, 0.97
# Clipping keeps both networks from being certain of any speech.
_CERTAIN_IF_CLIPPED = 0.75
# Words of this confidence need less of the second opinion.
_CLEAR, _CONFIRMED_IF_CLEAR = 0.9, 0.9
# Fluent speech has about 14 letters and spaces a second. In babble the search finds under 5.
_FLUENT_WORDS, _FLUENT_SECONDS, _FLUENT_LETTERS_A_SECOND = 3, 0.5, 6
# The detector is unsure all through a whisper, unlike music or barks. Then more words must keep
# that rate over the whole segment.
_UNSURE, _WHISPERED_WORDS = 0.2, 5
_STEADY_ENERGY_RATIO = 1.5


def is_steady(segment: Segment) -> bool:
    """Tell whether it keeps one level, as hum does and speech never does."""
    energies = segment.samples[: len(segment.activity) * FRAME].reshape(-1, FRAME).var(axis=1)
    return bool(energies.max() <= _STEADY_ENERGY_RATIO * energies.min())


def is_speech(segment: Segment, transcript: Transcript) -> bool:
    """Tell whether to believe the words that were found in a segment."""
    peak = segment.activity.max()
    centred = segment.samples - segment.samples.mean()
    certain = _CERTAIN_IF_CLIPPED if is_clipped(centred) else _CERTAIN
    if peak >= certain or _is_fluent(segment, transcript):
        return True
    is_clear = all(word.conf >= _CLEAR for word in transcript.words)
    needed = _CONFIRMED_IF_CLEAR if is_clear else _CONFIRMED
    return bool(peak >= _LIKELY and second_opinion(segment.samples) >= needed)


def _is_fluent(segment: Segment, transcript: Transcript) -> bool:
    seconds = int((segment.activity > _POSSIBLE).sum()) * FRAME / SAMPLE_RATE
    is_long = len(transcript.words) >= _FLUENT_WORDS
    if seconds < _FLUENT_SECONDS:
        seconds = len(segment.samples) / SAMPLE_RATE
        is_unsure = bool(np.median(segment.activity) >= _UNSURE)
        is_long = is_unsure and len(transcript.words) >= _WHISPERED_WORDS
    return is_long and len(transcript.text) >= _FLUENT_LETTERS_A_SECOND * seconds
