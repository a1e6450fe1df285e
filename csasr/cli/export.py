"""`csasr export`."""

import argparse
from pathlib import Path

from csasr.cli import options
from csasr.model.acoustic import AcousticModel
from csasr.model.export import export_onnx
from csasr.runtime.named_models import open_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: model.onnx in DIR")


def run(args: argparse.Namespace) -> int:
    folder = open_model(args.model)
    path = args.out or folder.onnx_file
    export_onnx(AcousticModel.load(folder), folder.tuning.prior_scale, path)
    print(path)
    return 0
