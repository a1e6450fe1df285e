"""`csasr export`."""

import argparse
from pathlib import Path

from csasr.cli import options
from csasr.errors import CsasrError
from csasr.model.acoustic import AcousticModel
from csasr.model.export import export_onnx
from csasr.runtime.named_models import open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: model.onnx in DIR")


def run(args: argparse.Namespace) -> int:
    if not args.model and not args.out:
        raise CsasrError("Name a model folder with --model, or a file to write with --out.")
    folder = open_model(args.model)
    path = args.out or folder.onnx_file
    export_onnx(AcousticModel.load(folder), folder.tuning.prior_scale, path)
    print(path)
    return 0
