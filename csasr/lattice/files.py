"""Saved lattices: a folder with a header, and NumPy archives that each hold many lattices."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from csasr.archives import read_arrays
from csasr.errors import CsasrError
from csasr.graph.folders import FolderFormat
from csasr.graph.scales import Scales
from csasr.lattice.lattice import NO_WORD, WORD_ARC, Lattice
from csasr.text.tokens import TokenTable

LATTICE_FOLDER = FolderFormat("lattices", 1, ("shard-*.npz",), "Make them with `csasr decode`.")
_MAX_FRAMES, _MAX_FRAME_SHIFT = 10_000_000, 1000
_DAMAGE = (CsasrError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


def write_lattices(
    path: Path | str,
    lattices: Iterable[tuple[str, Lattice]] | Mapping[str, Lattice],
    arcs_per_shard: int = 100_000,
) -> None:
    """Write one model's lattices to the folder `path`, whole or not at all, a shard at a time."""
    ids: set[str] = set()
    digest = ""
    shard: dict[str, Lattice] = {}
    num_shards = num_arcs = 0
    with LATTICE_FOLDER.writing(Path(path)) as partial:
        for utterance, lattice in lattices.items() if isinstance(lattices, Mapping) else lattices:
            digest = digest or lattice.token_digest
            if utterance in ids:
                raise CsasrError(f"{path}: two lattices have the id '{utterance}'. Rename one.")
            if lattice.token_digest != digest:
                raise CsasrError(f"{path}: '{utterance}' is another model's. Save it elsewhere.")
            ids.add(utterance)
            shard[utterance] = lattice
            num_arcs += lattice.num_arcs
            if num_arcs >= arcs_per_shard:
                _write_shard(_shard_path(partial, num_shards), shard)
                shard, num_shards, num_arcs = {}, num_shards + 1, 0
        if shard:
            _write_shard(_shard_path(partial, num_shards), shard)
            num_shards += 1
        fields = {"num_shards": num_shards, "num_lattices": len(ids)}
        LATTICE_FOLDER.write_header(partial, digest, fields)


def read_lattices(
    path: Path | str, tokens: TokenTable | None = None, only: Container[str] | None = None
) -> Iterator[tuple[str, Lattice]]:
    """Yield ids and lattices in the order written, all or `only` some.

    Given tokens, refuse another model's.
    """
    folder = Path(path)
    header = LATTICE_FOLDER.read_header(folder, {"num_shards": int, "num_lattices": int}, tokens)
    count = 0
    for number in range(header["num_shards"]):
        shard = _shard_path(folder, number)
        try:
            lattices, size = _read_shard(shard, header["token_digest"], only)
        except OSError as error:
            raise LATTICE_FOLDER.error(shard, f"cannot be read: {error.strerror}") from error
        except _DAMAGE as error:
            raise LATTICE_FOLDER.error(shard, f"is damaged: {error}") from error
        count += size
        yield from lattices.items()
    if count != header["num_lattices"]:
        raise LATTICE_FOLDER.error(folder, f"has {count} of its {header['num_lattices']} lattices")


def _shard_path(folder: Path, number: int) -> Path:
    return folder / f"shard-{number:05d}.npz"


def _write_shard(path: Path, lattices: dict[str, Lattice]) -> None:
    """Arcs lie end to end, and so do the score columns. The index says what belongs to whom."""
    index = [
        {
            "id": utterance,
            "num_arcs": lattice.num_arcs,
            "scores": list(lattice.scores),
            "words": lattice.words,
            "langs": lattice.langs,
            "num_frames": lattice.num_frames,
            "frame_shift": lattice.frame_shift,
            "of_pieces": lattice.of_pieces,
            "scales": lattice.scales.to_json(),
            "oversized": lattice.oversized,
        }
        for utterance, lattice in lattices.items()
    ]
    columns = [column for lattice in lattices.values() for column in lattice.scores.values()]
    np.savez(
        path,
        index=np.frombuffer(json.dumps(index, ensure_ascii=False).encode(), dtype=np.uint8),
        arcs=np.concatenate([lattice.arcs for lattice in lattices.values()]),
        scores=np.concatenate(columns, dtype=np.float32),
    )


def _read_shard(
    path: Path, token_digest: str, only: Container[str] | None
) -> tuple[dict[str, Lattice], int]:
    """Return the lattices that are wanted, and how many ids the shard has."""
    index, arcs, scores = read_arrays(path, "index", "arcs", "scores")
    if scores.dtype != np.float32:
        raise ValueError("its scores are not 32-bit floats")
    lattices, ids = {}, set()
    for entry in json.loads(index.tobytes()):
        size, names = entry["num_arcs"], entry["scores"]
        own_arcs, arcs = np.split(arcs, [size])
        own_scores, scores = np.split(scores, [size * len(names)])
        # This refuses whatever is not text, or cannot be printed.
        "".join([entry["id"], *names, *entry["words"], *entry["langs"]]).encode()
        ids.add(entry["id"])
        if only is not None and entry["id"] not in only:
            continue
        lattice = Lattice(
            arcs=own_arcs,
            scores=dict(zip(names, own_scores.reshape(len(names), size), strict=True)),
            words=tuple(entry["words"]),
            langs=tuple(entry["langs"]),
            num_frames=int(entry["num_frames"]),
            frame_shift=float(entry["frame_shift"]),
            token_digest=token_digest,
            of_pieces=bool(entry["of_pieces"]),
            scales=Scales.from_json(entry.get("scales", {})),
            oversized=bool(entry.get("oversized")),
        )
        if fault := _fault(lattice, size):
            raise ValueError(f"lattice '{entry['id']}' has {fault}")
        lattices[entry["id"]] = lattice
    return lattices, len(ids)


def _fault(lattice: Lattice, size: int) -> str | None:
    """Say what is wrong with a lattice from outside. The Numba code checks no index itself."""
    arcs = lattice.arcs
    if arcs.dtype != WORD_ARC or arcs.shape != (size,) or not size:
        return "missing arcs, or arcs of another type"
    if not (lattice.num_frames <= _MAX_FRAMES and 0 < lattice.frame_shift < _MAX_FRAME_SHIFT):
        return "an impossible length or frame shift"
    if not {"am", "lm"} <= lattice.scores.keys():
        return "no 'am' or no 'lm' score"
    if not all(np.isfinite(column).all() for column in lattice.scores.values()):
        return "a score that is not finite"
    steps = np.diff(arcs["dst"], prepend=0)
    if not ((steps == 0) | (steps == 1)).all():
        return "arcs out of order, or a node that no arc reaches"
    for name, limit in (
        ("src", arcs["dst"]),
        ("word", len(lattice.words)),
        ("lang", len(lattice.langs)),
        ("start", arcs["end"] + 1),
        ("end", lattice.num_frames + 1),
    ):
        if not ((arcs[name] >= 0) & (arcs[name] < limit)).all():
            return f"an arc whose '{name}' is out of range"
    if len(np.unique(arcs["src"])) < arcs["dst"][-1]:
        return "a node that no arc leaves"
    if (arcs["word"][arcs["dst"] == arcs["dst"][-1]] != NO_WORD).any():
        return "a word on an arc into its last node"
    return None
