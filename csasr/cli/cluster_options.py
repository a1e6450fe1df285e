"""Options of the commands that can share their work out."""

import argparse

from csasr.cluster.config import ClusterConfig
from csasr.cluster.workers import Workers
from csasr.errors import CsasrError


def add_workers(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--workers", type=int, default=1, metavar="N", help="use N processes of one core each"
    )
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="use a Dask cluster, such as tcp://head:8786"
    )


def open_workers(args: argparse.Namespace) -> Workers:
    try:
        return Workers(ClusterConfig(workers=args.workers, scheduler=args.scheduler or None))
    except ValueError as error:
        raise CsasrError(f"--workers is from 1 to 1024, not {args.workers}.") from error
