"""Pick the command, import only its module, and turn users' errors into one message.

A command's module has `add_arguments(parser)` and `run(args)`, which returns the exit status.
"""

import argparse
import io
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from csasr.errors import CsasrError, InterruptionError
from csasr.files import DISK_FULL

COMMANDS = {
    "run": "Run the recipe's stages; without a config, the demo.",
    "finetune": "Adapt a model, by default the starter, to your own corpus.",
    "study": "Run variants of a recipe, and compare them.",
    "prepare": "Turn a corpus into validated 8 kHz cuts.",
    "segment": "Cut long recordings into training segments by their untimed transcripts.",
    "label": "Label untranscribed calls with a model, and keep the confident parts.",
    "synth": "Speak a text in many voices, as a training corpus.",
    "mix": "Make code-switched text from monolingual or parallel text.",
    "lm": "Train, mix, prune and measure n-gram language models.",
    "graph": "Build an HLG decoding graph from an LM or from domain text.",
    "decode": "Decode cuts or saved log-probabilities to words and lattices.",
    "rescore": "Rescore saved lattices, tune their scales, and export them.",
    "align": "Find the word times and switch points of transcribed cuts.",
    "export": "Write a model's ONNX files, for batch and live use.",
    "transcribe": "Recognise audio files.",
    "serve": "Recognise live calls over the network.",
    "tag": "Print the language of each word of a text.",
    "score": "Score hypotheses against references.",
    "report": "Write an HTML page of the errors of one or two runs.",
    "doctor": "Check the install, and say how to mend it.",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # In any locale.
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("csasr").setLevel(logging.INFO)
    try:
        args = _parser(argv[0] if argv else "").parse_args(argv)
        return int(args.run(args))
    except BrokenPipeError:
        return 1
    except (CsasrError, OSError) as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            sys.unraisablehook = lambda _: None  # NumPy 1's archives fail again as they are freed.
            cause = f"{error.filename or 'The output'} cannot be written: {error.strerror}"
            error = InterruptionError(f"{cause}. Make room.")
        print(f"csasr: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        remedy = "`csasr doctor` tells what else is missing, and how to mend it"
        print(f"csasr: this needs {error.name}, which is not installed. {remedy}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="csasr", description="Speech recognition for code-switched telephone calls."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"csasr.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
