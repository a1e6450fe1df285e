"""`csasr serve`."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from csasr.cli import options
from csasr.cli.llm_options import add_llm, llm_loader
from csasr.errors import CsasrError
from csasr.files import read_text
from csasr.server.config import Limits, ServerConfig
from csasr.server.refusal import validated

_NAMED = re.compile(r"([A-Za-z0-9_-]+)=(.*)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.add_model(parser)
    add(
        "--graph",
        action="append",
        default=[],
        metavar="[NAME=]DIR",
        help="a graph that calls choose by its name; repeatable. The one without a name is the "
        "default (default: the model's own LM)",
    )
    options.add_hotwords(parser)
    add_llm(parser)
    add("--host", help="default: 127.0.0.1. Any but loopback needs a token")
    add("--port", type=int, metavar="N", help="default: 2700. With 0, any that is free")
    add("--token-file", type=Path, metavar="FILE", help="holds the token (default: $CSASR_TOKEN)")
    add("--tls-cert", type=Path, metavar="FILE", help="a PEM certificate chain, to serve TLS")
    add("--tls-key", type=Path, metavar="FILE", help="its key, unless that file holds it too")
    add("--allow-origin", action="append", metavar="URL", help="a site whose pages may connect")
    add("--audiosocket-port", type=int, metavar="N", help="also listen for Asterisk's AudioSocket")
    add(
        "--audiosocket-allow",
        action="append",
        metavar="NETWORK",
        help="an address or network that may use it; repeatable (default: loopback)",
    )
    add("--jsonl", type=Path, metavar="FILE", help="append events as JSON lines; - is stdout")
    add(
        "--threads",
        type=int,
        metavar="N",
        help="cores to use (default: all; a filterbank model, 4)",
    )
    add("--max-calls", type=int, metavar="N", help="fewer are admitted if the load demands it")
    add(
        "--set",
        action="append",
        default=[],
        metavar="LIMIT=VALUE",
        help=f"change a limit: {', '.join(Limits.model_fields)}",
    )


def run(args: argparse.Namespace) -> int:
    limits = dict(setting.partition("=")[::2] for setting in args.set)
    if args.max_calls is not None:
        limits["max_calls"] = args.max_calls
    values = {key: vars(args).get(key) for key in ServerConfig.model_fields} | {
        "graphs": _graphs(args.graph),
        "token": _token(args.token_file),
        "limits": limits,
    }
    config = validated(ServerConfig, {k: value for k, value in values.items() if value is not None})
    gc.disable()  # Until the server is ready, as loading makes little garbage.
    import uvloop

    from csasr.server.serving import serve

    # Standard output then holds nothing but JSON lines.
    announce = partial(print, file=sys.stderr if args.jsonl == Path("-") else None, flush=True)
    return 0 if uvloop.run(serve(config, announce, llm_loader(args))) else 1


def _graphs(arguments: Sequence[str]) -> dict[str, Path | None]:
    graphs: dict[str, Path | None] = {}
    for argument in arguments:
        named = _NAMED.fullmatch(argument) if not Path(argument).is_dir() else None
        name, folder = named.groups() if named else ("default", argument)
        if name in graphs:
            raise CsasrError(f"Two graphs are called '{name}'. Write --graph NAME=DIR for each.")
        graphs[name] = Path(folder).expanduser()
    return {"default": None} | graphs


def _token(file: Path | None) -> str | None:
    """It is never an argument, which other users could see in the list of processes."""
    return read_text(file).strip() if file else os.environ.get("CSASR_TOKEN", "").strip() or None
