"""The command line of the scripts that have Kokoro speak the model-written text."""

import argparse
from pathlib import Path


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--written", type=Path, required=True, help="the model-written text")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--download", type=Path, required=True)
    return parser
