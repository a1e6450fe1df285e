"""A corpus so easy that the recipe learns it in under a minute, and ways to run the program."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import soundfile

from csasr.data.synthesis import espeak

WORDS = {"मेरा": "hi", "खाता": "hi", "चाहिए": "hi", "जल्दी": "hi", "loan": "en", "branch": "en"}

CONFIG = """\
corpus: {source: corpus/calls.csv}
prepare: {dev_fraction: 0.15, test_fraction: 0.15}
augment: {noise_snr_db: [15, 30], reverb_prob: 0, spec_augment_prob: 0}
model:
  fbank: {num_bins: 24}
  subsampling_channels: 8
  dim: 64
  blocks: 2
  feed_forward: 128
  dropout: 0
  lid_blocks: [1]
train: {epochs: 10, align_after: 8, gentle_steps: 150, batch_seconds: 12, learning_rate: 0.004}
decode: {lm_scales: [0.5, 1.0], word_bonuses: [0, 2]}
"""


def csasr(*arguments, check=True, **options):
    command = [sys.executable, "-m", "csasr", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def say(text, pitch=50):
    """Return the samples and each word's start."""
    samples, starts = espeak.speak(text.split(), "hi", espeak.Voice("m1", pitch=pitch))
    return np.pad(0.5 * samples, 1200), [start + 0.15 for start in starts]


def write_speech(path, text):
    soundfile.write(path, say(text)[0], 8000)
    return path


@dataclass(frozen=True)
class TinyRun:
    folder: Path

    @property
    def config(self):
        return self.folder / "tiny.yaml"

    @property
    def work(self):
        return self.folder / "work"

    @property
    def model(self):
        return self.work / "exp" / "model"

    @property
    def graph(self):
        return self.work / "exp" / "graph"


def run_tiny_recipe(folder):
    run, rng = TinyRun(folder), Random(0)
    (folder / "corpus").mkdir()
    with (folder / "corpus" / "calls.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["audio", "text", "speaker"])
        for number in range(240):
            text, speaker = " ".join(rng.choices(list(WORDS), k=rng.randint(2, 5))), number % 20
            soundfile.write(folder / "corpus" / f"{number}.wav", say(text, 40 + speaker)[0], 8000)
            table.writerow([f"{number}.wav", text, f"speaker{speaker}"])
    run.config.write_text(CONFIG, encoding="utf-8")
    csasr("run", run.config, "--work-dir", run.work)
    return run
