import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter


@pytest.fixture(scope="session")
def voice():
    """Two seconds of a vowel whose pitch glides, so that it matches itself at one lag only."""
    pitch = np.linspace(100, 220, 16000)
    pulses = np.diff(np.floor(np.cumsum(pitch) / 8000), prepend=0)
    for hertz in (600, 1400):
        pulses = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * hertz / 8000), 0.9025], pulses)
    samples = (0.3 * pulses / np.abs(pulses).max()).astype(np.float32)
    samples.flags.writeable = False
    return samples


@pytest.fixture
def record(tmp_path):
    """Write an 8 kHz file of noise under `tmp_path`, and return its (channels, samples)."""
    rng = np.random.default_rng(0)

    def write(name, seconds=1.0, channels=1):
        pcm = rng.integers(-9000, 9000, (round(seconds * 8000), channels), dtype=np.int16)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, pcm, 8000)
        return pcm.T / np.float32(32768)

    return write


@pytest.fixture
def write(tmp_path):
    """Write lines to a file under `tmp_path`, and return its path."""

    def write(name, *lines):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return tmp_path / name

    return write
