import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.lm.files import is_lm, read_lm, write_lm
from csasr.lm.kneser_ney import train_kneser_ney

MODEL = train_kneser_ney([["मेरा", "card", "खो", "गया"], ["मेरा", "card"], ["card"]], 3)


def test_arrays_load_exactly(tmp_path):
    write_lm(MODEL, tmp_path / "lm.npz")
    loaded = read_lm(tmp_path / "lm.npz")
    assert is_lm(tmp_path / "lm.npz") and loaded.words == MODEL.words
    np.testing.assert_equal(loaded.trie, MODEL.trie)


@pytest.mark.parametrize("name", ["children", "word", "words"])
def test_arrays_that_are_no_tree_are_refused(tmp_path, name):
    write_lm(MODEL, tmp_path / "lm.npz")
    arrays = dict(np.load(tmp_path / "lm.npz"))
    arrays[name].ravel()[3] += 100
    np.savez(tmp_path / "lm.npz", **arrays)
    with pytest.raises(CsasrError, match=r"lm\.npz is damaged"):
        read_lm(tmp_path / "lm.npz")


@pytest.mark.parametrize("size", [0, 100, -10])
def test_a_file_cut_short_is_named(tmp_path, size):
    path = tmp_path / "lm.npz"
    write_lm(MODEL, path)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(CsasrError, match=r"lm\.npz is damaged"):
        read_lm(path)
