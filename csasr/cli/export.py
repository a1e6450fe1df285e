"""`csasr export`."""

import argparse
from pathlib import Path

from pydantic import ValidationError

from csasr.cli import options
from csasr.errors import CsasrError
from csasr.runtime.named_models import open_model
from csasr.runtime.streaming_config import ExportConfig

_TIMES = {
    "chunk_ms": "the audio that each step of a live call takes",
    "look_ahead_ms": "the later audio that each chunk waits for",
    "history_ms": "the earlier audio that each block attends to",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    for name, meaning in _TIMES.items():
        default = ExportConfig.model_fields[name].default
        parser.add_argument(_option(name), type=int, metavar="MS", help=f"{meaning} ({default})")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write only the network for whole files, here"
    )


def run(args: argparse.Namespace) -> int:
    if not args.model and not args.out:
        raise CsasrError("Name a model folder with --model, or a file to write with --out.")
    folder, config = open_model(args.model), _config(args)

    from csasr.model.acoustic import AcousticModel
    from csasr.model.export import export_folder, export_onnx

    if args.out:
        export_onnx(AcousticModel.load(folder), folder.tuning.prior_scale, args.out)
        print(args.out)
    else:
        export_folder(folder, config)
        print(*folder.networks, sep="\n")
    return 0


def _config(args: argparse.Namespace) -> ExportConfig:
    given = {name: value for name in _TIMES if (value := getattr(args, name)) is not None}
    try:
        return ExportConfig(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise CsasrError(f"{_option(str(first['loc'][0]))}: {first['msg']}.") from error


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
