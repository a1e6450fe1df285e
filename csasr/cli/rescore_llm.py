"""The LLM pass of `csasr rescore`, which needs the lattices' audio again."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from csasr.cli import options
from csasr.cli.llm_options import add_llm, llm_loader
from csasr.errors import CsasrError
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import Rescorer
from csasr.scoring.pairing import sample


def add_llm_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the LLM pass, which runs last")
    add_llm(group)
    group.add_argument("--audio", type=Path, metavar="SOURCE", help="what `csasr decode` was given")
    group.add_argument("--set", metavar="NAME", help="which of its sets, if it has several")
    options.add_hotwords(group)


def check_llm_options(args: argparse.Namespace) -> None:
    if args.llm and not args.audio:
        raise CsasrError("--llm listens. Add --audio SOURCE, as it was given to `csasr decode`.")
    for name in "audio", "set", "hotwords", "llm_generate":
        if getattr(args, name) and not args.llm:
            raise CsasrError(f"--{name.replace('_', '-')} is for the LLM pass. Add --llm DIR.")


@contextmanager
def open_llm(
    args: argparse.Namespace, lattices: Sequence[tuple[str, Lattice]]
) -> Iterator[Rescorer]:
    """Yield the pass, once every lattice is known to have its audio."""
    from csasr.data.cuts import load_samples
    from csasr.data.opening import open_cuts
    from csasr.rescoring.hearing import WithAudio

    load = llm_loader(args)
    assert load
    llm = WithAudio(load(None), lambda id: load_samples(cuts[id]), args.hotwords, args.model)
    with open_cuts(args.audio, args.set, needs_text=False) as opened:
        cuts = {cut.id: cut for cut in opened}
        if lacking := [id for id, _ in lattices if id not in cuts]:
            raise CsasrError(
                f"{args.audio} has no usable audio for {len(lacking)} lattices: {sample(lacking)}. "
                f"It has {sample(list(cuts))}. Name what `csasr decode` was given."
            )
        for id, lattice in lattices:
            llm.check(id, lattice, cuts[id].duration)
        yield llm
