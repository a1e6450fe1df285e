"""`csasr doctor`. It needs only the standard library, so that it runs in a broken install."""

import argparse
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import NamedTuple

from csasr.fsa.install import REMEDY, installed_version

_REINSTALL = "Run `utils/setup.sh --repair` in the checkout, or `pip install --force-reinstall {}`."


class Check(NamedTuple):
    """Code that does a little real work with a library, and may print what it found."""

    distribution: str
    needed_for: str
    code: str
    remedy: str = _REINSTALL
    optional: bool = False


LIGHT = (
    Check("pydantic", "every command", "import csasr.settings"),
    Check("numba", "graphs, search and scoring", "import numba; numba.njit(lambda: 0)()"),
    Check("sentencepiece", "the tokenizer", "import csasr.text.tokenizer"),
    Check("onnxruntime", "transcribe", "import csasr.runtime.onnx_model"),
    Check("onnx", "converting and exporting models", "import csasr.runtime.whisper.convert"),
    Check("huggingface-hub", "fetching pretrained models", "import huggingface_hub"),
    Check(
        "silero-vad",
        "finding speech",
        "import numpy; from csasr.audio.segmenter import Segmenter\n"
        "Segmenter().push(numpy.zeros(800, 'float32'))",
    ),
    Check(
        "cmudict",
        "English words by sound",
        "from csasr.text.loanwords import english_in_devanagari as spell; spell('word')",
    ),
    Check("av", "audio files", "import csasr.audio.reading, av"),
    Check("aiohttp", "serve", "import csasr.server.serving"),
)
HEAVY = (
    Check(
        "av",
        "telephone codecs",
        "import typing, numpy; from csasr.data import codecs, config\n"
        "for codec in typing.get_args(config.Codec):\n"
        "    codecs.transcode(numpy.zeros(800, 'float32'), codec)",
    ),
    Check(
        "espeakng-loader",
        "synthetic speech",
        "from csasr.data.synthesis import espeak; espeak.phonemes('नमस्ते', 'hi')",
    ),
    Check(
        "torch",
        "training",
        "import torch; from csasr.model.device import best_device; torch.ones(1).numpy()\n"
        "unusable = torch.cuda.is_available() and best_device().type == 'cpu'\n"
        "print('on', best_device(), '(the GPU is too new for this torch)' * unusable)",
    ),
    Check("lhotse", "cuts", "import csasr.data.cuts"),
    Check("distributed", "Dask", "import csasr.cluster.connection, cryptography"),
    Check(
        "k2",
        "k2's loss and lattice decoding",
        "import torch; from csasr.fsa.ctc import ctc_loss\n"
        "ctc_loss(torch.zeros(1, 2, 2), torch.tensor([2]), [[1]])",
        REMEDY,
        optional=True,
    ),
    Check("transformers", "rescoring with its LMs", "import transformers", optional=True),
    Check("peft", "the LLM pass", "import peft", optional=True),
    Check("kaldifeat", "filterbanks in batches on a GPU", "import kaldifeat", optional=True),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--light", action="store_true", help="check only what recognition needs: no torch"
    )
    parser.epilog = "The exit status is 1 if anything that is needed does not work."


def run(args: argparse.Namespace) -> int:
    python = f"Python {platform.python_version()} ({sys.executable})"
    print(f"csasr {metadata.version('csasr')}, {python}, {platform.machine()}")
    healthy = True
    with ThreadPoolExecutor(2) as pool:
        for works, report in pool.map(_examine, LIGHT if args.light else LIGHT + HEAVY):
            print(report, flush=True)
            healthy &= works
    print("All is well." if healthy else "Mend what is marked FAILED, from the top.")
    return 0 if healthy else 1


def _examine(check: Check) -> tuple[bool, str]:
    version = installed_version(check.distribution)
    title = f"{check.distribution} {version or '(not installed)'}, for {check.needed_for}"
    if check.optional and not version:
        return True, f"optional  {title}"
    # A library built for another torch or Python can crash the process that loads it.
    done = subprocess.run([sys.executable, "-c", check.code], capture_output=True, text=True)
    if done.returncode == 0:
        return True, f"ok        {title} {done.stdout.strip()}".rstrip()
    errors = [line for line in done.stderr.splitlines() if "Error" in line.partition(":")[0]]
    cause = errors[-1] if errors else f"It crashed, with status {done.returncode}."
    remedy = check.remedy.format(check.distribution)
    return False, f"FAILED    {title}\n          {cause}\n          {remedy}"
