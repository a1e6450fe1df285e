from typing import get_args

import numpy as np
import pytest
from scipy.signal import correlate

from csasr.data.codecs import transcode
from csasr.data.config import Codec
from csasr.errors import CsasrError

every_codec = pytest.mark.parametrize("codec", get_args(Codec))


def snr_db(clean, coded):
    return 10 * np.log10(np.sum(clean**2) / np.sum((coded - clean) ** 2))


@every_codec
def test_the_delay_is_taken_out(voice, codec):
    coded = transcode(voice, codec)
    lag = correlate(coded, voice).argmax() - (len(voice) - 1)
    # Opus is decoded at 48 kHz, and its delay is no whole number of our samples.
    assert abs(lag) <= (1 if codec == "opus" else 0)
    assert 2 < snr_db(voice, coded) < 45


@every_codec
def test_the_end_of_the_signal_comes_through(voice, codec):
    assert transcode(voice, codec)[-40:].std() > 0.4 * voice[-40:].std()


@every_codec
@pytest.mark.parametrize("length", [0, 1, 159, 160, 1001])
def test_any_length_is_kept(voice, codec, length):
    coded = transcode(voice[:length], codec)
    assert (coded.shape, coded.dtype) == ((length,), np.float32)


@every_codec
def test_no_state_is_left_between_calls(voice, codec):
    first = transcode(voice[:2000], codec)
    transcode(voice[5000:6000], codec)
    np.testing.assert_array_equal(transcode(voice[:2000], codec), first)


@pytest.mark.parametrize(("codec", "levels", "peak"), [("ulaw", 255, 32124), ("alaw", 256, 32256)])
def test_g711_has_the_standards_levels_and_clips(codec, levels, peak):
    coded = transcode(np.linspace(-2, 2, 100_000, dtype=np.float32), f"g711-{codec}")
    assert len(np.unique(coded)) == levels
    assert coded[-1] == -coded[0] == peak / 32768
    assert (np.diff(coded) >= 0).all()


def test_an_unknown_codec_lists_the_known_ones(voice):
    with pytest.raises(CsasrError, match=r"g729.*amr-nb"):
        transcode(voice, "g729")
