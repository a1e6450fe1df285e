"""Time our training update against a plain icefall-style one, for a model of the same size.

Usage: python benchmarks/training_step.py [--seconds 120] [--rounds 3] [--set dim=144]...

Both get the same random batch. Ours is the real trainer with every head, loss and optimiser. On a
CPU each has one thread and CPU time is measured; on a GPU, wall time.
"""

# ruff: noqa: E402

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from csasr.cli.cpu import tune_for_training

tune_for_training()  # For both sides.
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import numpy as np
import torch
import yaml
from plain_conformer import PlainConformer

from csasr.data.augment import Augmenter
from csasr.data.config import AugmentConfig
from csasr.model.acoustic import AcousticModel
from csasr.model.device import best_device
from csasr.model.front_end import FrontEnd
from csasr.runtime.config import ModelConfig
from csasr.runtime.model_folder import ModelInfo
from csasr.runtime.named_models import open_model
from csasr.training.batches import Batch
from csasr.training.config import TrainConfig
from csasr.training.ctc_task import CtcTask
from csasr.training.features import FreshFeatures
from csasr.training.trainer import Trainer

CUT_FRAMES = 592
TOKENS_A_SECOND = 6


def our_step(config: ModelConfig, batch: Batch, precision: str) -> Callable[[], object]:
    tokenizer, front_end = open_model().tokenizer, FrontEnd(config)
    info = ModelInfo(
        config=config,
        token_digest="",
        frame_rate=25,
        feature_width=config.fbank.num_bins,
        prior_scale=0.3,
    )
    settings = TrainConfig(precision=precision)
    features = FreshFeatures(front_end, Augmenter(AugmentConfig()))
    task = CtcTask(AcousticModel(info, tokenizer, front_end), features, [], settings)
    trainer = Trainer(task, settings, Path(tempfile.mkdtemp(), "unused"))
    return lambda: trainer.update([batch], share_done=0.01)


def seconds_of(step: Callable[[], object], device: torch.device) -> float:
    clock = time.perf_counter if device.type == "cuda" else time.process_time
    start = clock()
    step()
    if device.type == "cuda":
        torch.cuda.synchronize()
    return clock() - start


def random_batch(config: ModelConfig, seconds: float) -> Batch:
    rng, rows = np.random.default_rng(0), round(100 * seconds / CUT_FRAMES)
    langs = np.array(open_model().tokens.langs)
    hindi, english = (np.flatnonzero(langs == lang) for lang in ("hi", "en"))
    run = TOKENS_A_SECOND * CUT_FRAMES // 400
    targets = [
        np.concatenate([rng.choice(pieces, run) for pieces in (hindi, english) * 2]).tolist()
        for _ in range(rows)
    ]
    features = torch.randn(rows, CUT_FRAMES, config.fbank.num_bins)
    return Batch(features, torch.full((rows,), CUT_FRAMES), targets, gentle=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=TrainConfig().batch_seconds)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], help="a setting of the model")
    args = parser.parse_args()
    config = ModelConfig(**yaml.safe_load("\n".join(args.set).replace("=", ": ")) or {})
    batch, device = random_batch(config, args.seconds), best_device()

    def plain_step(channels: int, bfloat16: bool) -> Callable[[], object]:
        model = PlainConformer(config, len(open_model().tokens), channels, bfloat16).to(device)
        return lambda: model.step(*batch[:3])

    steps = {
        "Plain": plain_step(config.dim, False),
        "Plain, bfloat16": plain_step(config.dim, True),
        "Plain, bfloat16, our subsampling's width": plain_step(config.subsampling_channels, True),
        "Ours, float32": our_step(config, batch, "float32"),
        "Ours": our_step(config, batch, "auto"),
    }
    rounds = [[seconds_of(s, device) for s in steps.values()] for _ in range(1 + args.rounds)]
    speeds = [batch.lengths.sum() / 100 / median(own[1:]) for own in zip(*rounds, strict=True)]
    print("| Step | Seconds of audio a second | Against plain |\n| --- | --- | --- |")
    for name, speed in zip(steps, speeds, strict=True):
        print(f"| {name} | {speed:.0f} | {speed / speeds[0]:.1f}x |")


if __name__ == "__main__":
    main()
