"""`csasr export`."""

import argparse
from pathlib import Path

from pydantic import ValidationError

from csasr.cli import options
from csasr.errors import CsasrError
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.named_models import open_model
from csasr.runtime.streaming_config import ExportConfig, option

_TIMES = {
    "chunk_ms": "the audio that each step of a live call takes",
    "look_ahead_ms": "the later audio that each chunk waits for",
    "history_ms": "the earlier audio that each block attends to",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    for name, meaning in _TIMES.items():
        default = ExportConfig.model_fields[name].default
        parser.add_argument(option(name), type=int, metavar="MS", help=f"{meaning} ({default})")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--out", type=Path, metavar="FILE", help="write only the network for whole files, here"
    )
    instead.add_argument(
        "--sherpa", type=Path, metavar="DIR", help="write only a folder for sherpa-onnx, here"
    )
    options.add_graph(parser)


def run(args: argparse.Namespace) -> int:
    if not args.model and not args.out:
        raise CsasrError("Name a model folder with --model.")
    if args.graph and not args.sherpa:
        raise CsasrError("Only sherpa-onnx's folder holds a graph. Add --sherpa, or drop --graph.")
    folder, config = open_model(args.model), _config(args)
    if config.model_fields_set and not args.sherpa and (folder.info.config.encoder or args.out):
        cause = "--out" if args.out else "A model with a pretrained front end"
        given = ", ".join(map(option, sorted(config.model_fields_set)))
        raise CsasrError(f"{cause} gives no streaming file. Drop {given}.")
    print(*_export(folder, config, args), sep="\n")
    return 0


def _export(folder: ModelFolder, config: ExportConfig, args: argparse.Namespace) -> list[Path]:
    from csasr.model.acoustic import AcousticModel
    from csasr.model.export import export_folder, export_onnx
    from csasr.model.streaming_sherpa import export_sherpa
    from csasr.recognizer.graphs import open_graph

    if args.sherpa:
        beam = folder.tuning.search.search_beam
        export_sherpa(folder, open_graph(folder, args.graph), config, args.sherpa, beam)
        return [args.sherpa]
    if args.out:
        export_onnx(AcousticModel.load(folder), folder.tuning.prior_scale, args.out)
        return [args.out]
    export_folder(folder, config)
    return folder.networks


def _config(args: argparse.Namespace) -> ExportConfig:
    given = {name: value for name in _TIMES if (value := getattr(args, name)) is not None}
    try:
        return ExportConfig(**given)
    except ValidationError as error:
        first = error.errors()[0]
        raise CsasrError(f"{option(str(first['loc'][0]))}: {first['msg']}.") from error
