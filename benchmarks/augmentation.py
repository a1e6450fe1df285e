"""Time the training input on one core: reading cuts, each effect, and filterbanks.

Usage: python benchmarks/augmentation.py CUTS [--set train], with CUTS from `csasr prepare`.
"""

import argparse
import os
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any, get_args

# BLAS reads this when it is imported.
os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from csasr.audio.config import FbankConfig
from csasr.audio.fbank import compute_fbank
from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig, Codec
from csasr.data.cuts import load_samples, read_cuts
from csasr.data.features import fbank_batch
from csasr.data.spec_augment import spec_augment

EFFECTS = ["speed", "equalise", "reverb", "noise", "band_limit", "switch_noise", "packet_loss"]
SWITCH_POINTS = (0.7, 1.4, 2.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuts", type=Path)
    parser.add_argument("--set", default="train")
    args = parser.parse_args()
    cuts = list(islice(read_cuts(args.cuts, args.set), 1000))
    waves = {cut.id: load_samples(cut) for cut in cuts}
    rng, fbank, defaults = np.random.default_rng(0), FbankConfig(), AugmentConfig()
    augment = Augmenter(defaults)

    def measure(name: str, step: Callable[[Any], object], count: int = 200) -> None:
        chosen = list(islice(cycle(cuts), count))
        start = time.process_time()
        for cut in chosen:
            step(cut)
        speed = sum(cut.duration for cut in chosen) / (time.process_time() - start)
        print(f"| {name} | {speed:,.0f} |")

    def whole(cut: Any) -> object:
        samples = augment(load_samples(cut), rng, SWITCH_POINTS)
        return spec_augment(fbank_batch([samples], fbank)[0], defaults, rng)

    def alone(effect: str, **settings: Any) -> Callable[[Any], object]:
        off = {name: 0 for name in AugmentConfig.model_fields if name.endswith("_prob")}
        only = Augmenter(AugmentConfig.model_validate(off | {f"{effect}_prob": 1} | settings))
        return lambda cut: only(waves[cut.id], rng, SWITCH_POINTS)

    print("| Step | Times real time |\n| --- | --- |")
    measure("Reading, default effects, filterbanks and SpecAugment", whole, 1000)
    measure("Reading", load_samples)
    measure("Filterbanks, light", lambda cut: compute_fbank(waves[cut.id], fbank))
    measure("Filterbanks, through Lhotse", lambda cut: fbank_batch([waves[cut.id]], fbank))
    for effect in EFFECTS:
        measure(effect, alone(effect))
    for codec in get_args(Codec):
        measure(codec, alone("codec", codecs={codec: 1}), 30)


if __name__ == "__main__":
    main()
