"""Copies of held-out sets in noise at given SNRs, through a codec."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from csasr.data.codecs import transcode
from csasr.data.config import ConditionsConfig
from csasr.data.noise import NoiseBank, add_noise
from csasr.data.store import Clip, write_samples
from csasr.errors import CsasrError


def noisy_sets(
    sets: Mapping[str, Sequence[Clip]],
    config: ConditionsConfig,
    folder: Path,
    numbers: Iterator[int],
) -> dict[str, list[Clip]]:
    """Write a set such as `test-snr5` for each SNR. A cut has the same noise in all of them."""
    noises, made = NoiseBank(config.noise_dir), dict[str, list[Clip]]()
    for name in dict.fromkeys(config.sets):
        if name not in sets:
            raise CsasrError(f"prepare.conditions.sets: '{name}' is not one of {', '.join(sets)}.")
        copies: dict[float, list[Clip]] = {snr_db: [] for snr_db in config.snr_db}
        for clip in sets[name]:
            samples = soundfile.read(clip.path(folder), dtype="float32")[0]
            rng = np.random.default_rng(zlib.crc32(clip.entry.id.encode()))
            noise = noises.draw(len(samples), rng)
            for snr_db, clips in copies.items():
                entry = replace(clip.entry, conditions={"snr_db": snr_db, "codec": config.codec})
                clips.append(clip._replace(entry=entry, number=next(numbers)))
                noisy = add_noise(samples, noise, snr_db)
                # Clipping would be a second distortion, which the set's name does not give.
                noisy = noisy / max(1.0, float(np.abs(noisy).max()))
                write_samples(clips[-1].path(folder), transcode(noisy, config.codec))
        made |= {f"{name}-snr{snr_db:g}": clips for snr_db, clips in copies.items()}
    if taken := sorted(made.keys() & sets.keys()):
        raise CsasrError(f"prepare.conditions would replace the set '{taken[0]}'. Rename that one.")
    return made
