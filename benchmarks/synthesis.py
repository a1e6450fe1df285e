"""CPU time of `csasr synth`'s engine beside Kokoro's published ONNX model, on one thread.

Both say the same phonemes in the same voice. The published model is given the speed at which its
speech, without the silent ends, is about as long as ours.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from csasr.data.synthesis.kokoro import KokoroPrompt
from csasr.data.synthesis.kokoro_model import FRAME_RATE, MODEL, kokoro
from csasr.data.synthesis.speakers import Speaker
from csasr.data.synthesis.voices import fetch_voices, read_voices
from csasr.runtime.hub import model_file
from csasr.runtime.session import open_session

TEXTS = [
    "मेरा debit card कल शाम से काम नहीं कर रहा है, ज़रा देख लीजिए।",
    "bhaiya station ke paas wali gali mein aa jao",
    "Could you tell me when the refund will reach my account?",
    "हाँ जी, 2500 रुपये की EMI कट गई थी।",
    "आपका order अभी रास्ते में है और आधे घंटे में पहुँच जाएगा।",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voices", type=Path, help="default: fetched once")
    folder = parser.parse_args().voices or fetch_voices()
    voices, rng = read_voices(folder), np.random.default_rng(0)
    published = open_session(model_file(MODEL, "onnx/model.onnx"), threads=1)
    KokoroPrompt("हाँ", folder).speak(rng)  # Loads and compiles.
    ours = theirs = seconds = 0.0
    for text in TEXTS:
        start = time.process_time()
        row = KokoroPrompt(text, folder).speak(rng).row
        ours += time.process_time() - start
        seconds += row["seconds"]
        speaker = Speaker.numbered(int(row["speaker"][-4:]), list(voices))
        style = speaker.style(voices, len(row["phonemes"]))
        own_seconds = kokoro().read(row["phonemes"], style).durations[1:-1].sum() / FRAME_RATE
        inputs = {
            "input_ids": np.array([[0, *map(kokoro().vocabulary.get, row["phonemes"]), 0]]),
            "style": style[None],
            "speed": np.array([own_seconds / row["seconds"]], np.float32),
        }
        start = time.process_time()
        published.run(None, inputs)
        theirs += time.process_time() - start
    print(f"{len(TEXTS)} sentences, {seconds:.1f} s of speech")
    print(f"CPU seconds: published {theirs:.2f}, csasr {ours:.2f} ({theirs / ours:.1f}x)")


if __name__ == "__main__":
    main()
