"""OpenFst's `const` file format, whose two tables are the arrays that the search runs on."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
"""A structured array. NumPy's annotations cannot give the types of its fields."""

STATE = np.dtype(
    [
        ("final", "<f4"),
        ("first_arc", "<i4"),
        ("num_arcs", "<i4"),
        ("num_input_epsilons", "<i4"),
        ("num_output_epsilons", "<i4"),
    ]
)
ARC = np.dtype([("ilabel", "<i4"), ("olabel", "<i4"), ("cost", "<f4"), ("dst", "<i4")])

_MOST_COST = 1e9

_ALIGNMENT = 16
_MAGIC, _ALIGNED_VERSION, _IS_ALIGNED, _IS_EXPANDED, _START = 2125659606, 1, 4, 1, 0
_PREAMBLE = struct.pack(
    "<ii5si8siiQq",
    *(_MAGIC, 5, b"const", 8, b"standard", _ALIGNED_VERSION, _IS_ALIGNED, _IS_EXPANDED, _START),
)
_SIZES = struct.Struct("<qq")


class Fst(NamedTuple):
    """A transducer that starts in state 0. Costs are negated natural logs; `inf` is not final."""

    states: Records
    arcs: Records


def rescaled(fst: Fst, lm_scale: float, word_bonus: float) -> Fst:
    """Return a copy whose costs include the scales, for a decoder that has none."""
    states, arcs = fst.states.copy(), fst.arcs.copy()
    states["final"][np.isfinite(states["final"])] *= lm_scale
    arcs["cost"] = lm_scale * arcs["cost"] - word_bonus * (arcs["olabel"] != 0)
    return Fst(states, arcs)


def write_fst(fst: Fst, path: Path) -> None:
    with path.open("wb") as file:
        file.write(_PREAMBLE + _SIZES.pack(len(fst.states), len(fst.arcs)))
        for table in fst:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(table.data)


def parse_fst(contents: NDArray[np.uint8]) -> Fst:
    """Return views of the tables in the bytes of a file that `write_fst` wrote."""
    sizes = _SIZES.unpack_from(contents.data, len(_PREAMBLE))
    offset = len(_PREAMBLE) + _SIZES.size
    tables = []
    for size, dtype in zip(sizes, (STATE, ARC), strict=True):
        offset += -offset % _ALIGNMENT
        tables.append(np.frombuffer(contents.data, dtype, size, offset))
        offset += size * dtype.itemsize
    return Fst(*tables)


def check_fst(
    fst: Fst, num_inputs: int, num_outputs: int, state_lists: Iterable[NDArray[np.int32]]
) -> None:
    """Raise `ValueError` unless every label and state exists and no score can become NaN.

    Compiled code checks no index, and makes some from scores.
    """
    states, arcs = fst
    limits = {"ilabel": num_inputs, "olabel": num_outputs, "dst": len(states)}
    # In blocks, so that the fields are read while their records are in the processor's cache.
    for block in np.array_split(arcs, 1 + len(arcs) // 16_000):
        highest = {name: block[name].view(np.uint32).max() for name in limits}
        if any(highest[name] >= limits[name] for name in limits) or not block["ilabel"].all():
            raise ValueError("an arc is out of range")
        if not np.abs(block["cost"]).max() < _MOST_COST:
            raise ValueError("an arc's cost is out of range")
    if not ((np.abs(states["final"]) < _MOST_COST) | (states["final"] == np.inf)).all():
        raise ValueError("a final cost is out of range")
    counts = states["num_arcs"].astype(np.int64)
    if (
        counts.min() < 1
        or counts.sum() != len(arcs)
        or (counts.cumsum() - counts != states["first_arc"]).any()
    ):
        raise ValueError("a state's arcs are out of range")
    for own in state_lists:
        if own.dtype != np.int32 or own.ndim != 1 or own.min() < 0 or own.max() >= len(states):
            raise ValueError("a listed state is out of range")
