import io
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csasr.audio.packets import PacketQueue
from csasr.audio.reading import to_pcm16
from csasr.errors import CsasrError


def drain(queue, step):
    taken = []
    while queue.may_fill(step) and queue.fill(step):
        taken.append(queue.take(step))
    return taken


def tone(hertz, rate):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(rate) / rate)).astype(np.float32)


@given(st.lists(st.integers(0, 600), max_size=12), st.integers(1, 50))
def test_every_whole_sample_is_there_as_soon_as_its_last_byte_is(cuts, step):
    values = np.random.default_rng(0).integers(-32768, 32768, 300).astype("<i2")
    queue, taken = PacketQueue(), [np.empty(0)]
    for start, end in pairwise([0, *sorted(cuts), 600]):
        queue.put(values.tobytes()[start:end])
        taken += drain(queue, step)
        assert np.array_equal(np.concatenate(taken), values[: end // 2 // step * step] / 32768)


@pytest.mark.parametrize("law", ["mulaw", "alaw"])
def test_g711_is_read_as_ffmpeg_reads_it(law):
    codes = bytes(range(256))
    with av.open(io.BytesIO(codes), format=law, options={"sample_rate": "8000"}) as file:
        expected = np.concatenate([frame.to_ndarray()[0] for frame in file.decode()])
    queue = PacketQueue(encoding=law)
    queue.put(codes)
    assert np.array_equal(drain(queue, 256)[0], expected / 32768)


@pytest.mark.parametrize("rate", [11025, 16000, 24000, 44100.0, 48000])
def test_other_rates_keep_speech_in_time_lose_the_rest_and_are_not_held_back(rate):
    queue, taken, size = PacketQueue(rate), [], int(rate) // 25
    samples = to_pcm16(tone(440, int(rate)) + 0.5 * tone(5000, int(rate)))
    for number, packet in enumerate(samples.reshape(-1, size), start=1):
        queue.put(packet.tobytes())
        taken += drain(queue, 8)
        assert 8 * len(taken) >= 320 * number - 32
    assert np.concatenate(taken)[100:7900] == pytest.approx(tone(440, 8000)[100:7900], abs=0.005)


def test_an_array_is_copied_and_a_mark_keeps_audio_apart():
    queue, buffer = PacketQueue(), np.full((5, 1), 0.25)
    queue.put(buffer)
    buffer[:] = 0
    queue.mark()
    queue.put(np.full(9, 16384, np.int16))
    queue.mark(last=True)
    assert (queue.fill(8), queue.take(8).tolist(), queue.is_drained) == (False, [0.25] * 5, False)
    assert (queue.fill(8), queue.take(8).tolist(), queue.is_drained) == (True, [0.5] * 8, False)
    assert (queue.fill(8), queue.take(8).tolist(), queue.is_drained) == (False, [0.5], True)


@pytest.mark.parametrize(
    "packet", ["text", np.zeros((80, 2)), np.array([np.nan]), np.array([3e4]), np.zeros(4, int)]
)
def test_what_is_not_one_channel_of_audio_is_refused(packet):
    with pytest.raises(CsasrError):
        PacketQueue().put(packet)


@pytest.mark.parametrize("arguments", [(8, "pcm16"), (10**7, "pcm16"), (8000, "mp3")])
def test_an_impossible_format_is_refused(arguments):
    with pytest.raises(CsasrError, match=r"rate must|encodings are"):
        PacketQueue(*arguments)
