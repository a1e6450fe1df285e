from dataclasses import replace

import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.lattice.files import read_lattices, write_lattices
from tests.graph.cases import FEW_TOKENS, TOKENS, noise, random_case


@pytest.fixture(scope="module")
def lattices():
    case = random_case(1)
    found = {f"कॉल {n}": case.lattice(noise(case.rng, n, FEW_TOKENS)) for n in (5, 0, 8, 3)}
    last = found["कॉल 3"]
    found["more"] = replace(last, scores={**last.scores, "llm": last.scores["am"] / 2})
    return found


@pytest.mark.parametrize(("arcs_per_shard", "num_shards"), [(1, 5), (10**6, 1)])
def test_round_trip(tmp_path, lattices, arcs_per_shard, num_shards):
    write_lattices(tmp_path, lattices.items(), arcs_per_shard=2)
    write_lattices(tmp_path, lattices.items(), arcs_per_shard)
    assert len(list(tmp_path.glob("*.npz"))) == num_shards
    read = dict(read_lattices(tmp_path, FEW_TOKENS))
    assert list(read) == list(lattices)
    for utterance, lattice in lattices.items():
        np.testing.assert_equal(vars(read[utterance]), vars(lattice))


def test_no_lattices(tmp_path):
    write_lattices(tmp_path, [])
    assert list(read_lattices(tmp_path)) == []


def test_a_failed_write_leaves_the_old_lattices(tmp_path, lattices):
    write_lattices(tmp_path, lattices.items())
    lattice = lattices["more"]
    with pytest.raises(CsasrError, match="two lattices have the id 'a'"):
        write_lattices(tmp_path, [("a", lattice), ("a", lattice)], arcs_per_shard=1)
    with pytest.raises(CsasrError, match="'b' is another model's"):
        write_lattices(tmp_path, [("a", lattice), ("b", replace(lattice, token_digest="other"))])
    assert list(dict(read_lattices(tmp_path))) == list(lattices)


def test_another_models_lattices_are_refused(tmp_path, lattices):
    write_lattices(tmp_path, lattices.items())
    with pytest.raises(CsasrError, match="another model's tokens"):
        list(read_lattices(tmp_path, TOKENS))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: data[:2000] + b"!?" + data[2002:]],
)
def test_a_damaged_shard_is_named(tmp_path, lattices, damage):
    write_lattices(tmp_path, lattices.items())
    shard = tmp_path / "shard-00000.npz"
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(CsasrError, match=r"shard-00000\.npz: is damaged"):
        list(read_lattices(tmp_path))
    shard.unlink()
    with pytest.raises(CsasrError, match=r"shard-00000\.npz: cannot be read"):
        list(read_lattices(tmp_path))


@pytest.mark.parametrize("column", ["src", "dst", "word", "lang", "start", "end"])
@pytest.mark.parametrize("value", [-1, 10**6])
def test_an_index_out_of_range_is_caught_on_reading(tmp_path, lattices, column, value):
    arcs = lattices["more"].arcs.copy()
    arcs[column][1] = value
    write_lattices(tmp_path, [("bad", replace(lattices["more"], arcs=arcs))])
    with pytest.raises(CsasrError, match="lattice 'bad' has"):
        list(read_lattices(tmp_path))
