import shutil
import subprocess
from dataclasses import replace

import pytest

from csasr.errors import CsasrError
from csasr.lattice.confusion import mbr_path
from csasr.lattice.kaldi_in import read_kaldi_lattices
from csasr.lattice.kaldi_out import write_kaldi_lattices
from csasr.lattice.nbest import nbest
from tests.lattice.cases import all_paths, best_totals, random_lattice, sausage

needs_kaldi = pytest.mark.skipif(not shutil.which("lattice-copy"), reason="no Kaldi on PATH")

LATTICES = {f"u{seed}": random_lattice(seed) for seed in range(30)}
GOOD = "good\n0 1 pay 1,2,5_5\n1\n\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("kaldi")
    write_kaldi_lattices(path, LATTICES.items())
    return path


def kaldi(folder, program, *options):
    command = [program, *options, "ark,t:lat.txt", "ark,t:out.txt"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "out.txt"


def texts(path):
    words = (path.parent / "words.txt").read_text("utf-8").split()[::2]
    rows = map(str.split, path.read_text().splitlines())
    return {id: " ".join(words[int(label)] for label in labels) for id, *labels in rows}


def assert_same(read, times=True):
    assert list(read) == list(LATTICES)
    for id, lattice in LATTICES.items():
        assert best_totals(read[id]) == pytest.approx(best_totals(lattice), abs=1e-4)
        ours, theirs = (
            [replace(word, conf=1) for word in own.best_path().words] for own in (lattice, read[id])
        )
        assert not times or ours == theirs


def test_a_round_trip_keeps_scores_times_and_languages(folder):
    assert_same(dict(read_kaldi_lattices(folder / "lat.txt")))


@needs_kaldi
@pytest.mark.parametrize("compact", [True, False])
def test_what_kaldi_copies_reads_back(folder, compact):
    copy = kaldi(folder, "lattice-copy", f"--write-compact={str(compact).lower()}")
    assert_same(dict(read_kaldi_lattices(copy)), times=compact)


@needs_kaldi
def test_kaldi_finds_the_same_best_paths_and_consensus(folder):
    for program, ours in (
        ("lattice-best-path", lambda lattice: lattice.best_path()),
        ("lattice-mbr-decode", mbr_path),
    ):
        assert texts(kaldi(folder, program)) == {id: ours(own).text for id, own in LATTICES.items()}


@needs_kaldi
def test_kaldi_finds_the_same_best_few(folder):
    read = dict(read_kaldi_lattices(kaldi(folder, "lattice-to-nbest", "--n=3")))
    for id, lattice in LATTICES.items():
        for rank, (text, total, _) in enumerate(all_paths(lattice)[:3], 1):
            [theirs] = nbest(read[f"{id}-{rank}"])
            assert (theirs.text, theirs.total) == (text, pytest.approx(total, abs=1e-3))


def test_states_in_any_order_dead_ends_and_empty_lattices(tmp_path):
    lines = "7 2 pay 1,1,4_4", "2 9 dead 0,0,", "2 0 loan", "8 0 unreached", "0 0.5,0,4", "2 9,9,"
    (tmp_path / "lat").write_text("\r\n".join(["\ufeffa ", *lines, "", "", "empty", ""]), "utf-8")
    read = dict(read_kaldi_lattices(tmp_path / "lat"))
    assert best_totals(read["a"]) == {"pay loan": -2.5, "pay": -20}
    assert read["a"].best_path().words[0].end == 0.02
    assert read["empty"].best_path().words == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bad\n0 1 a 1,x,\n1", ":6: .* not a pair of costs"),
        ("bad\n0 1 a nan,0,\n1", ":6: .* not a pair of costs"),
        ("bad\n0 -1 a 0,0,\n1", ":6: .* not a state"),
        ("bad\n0 1 a 0,0,1_x\n1", ":6: .* not a transition id"),
        ("bad\n0 1 7 0,0,\n1", ":6: .* no table"),
        ("bad\n0 1\n1", ":6: .* neither"),
        ("bad\n0 1 a\n1 0 b\n1", ":5: .* cycle"),
        ("bad\n0 1 a 0,0,", ":5: .* cut short"),
        ("0 1 a 0,0,\n1", ":5: .* its id alone"),
        (GOOD, ":5: .* has this id"),
    ],
)
def test_a_broken_lattice_is_named_and_the_rest_are_read(tmp_path, text, message):
    (tmp_path / "lat").write_text(f"{GOOD}{text}\n\nlast\n0\n")
    with pytest.raises(CsasrError, match=message):
        list(read_kaldi_lattices(tmp_path / "lat"))
    faults = []
    read = dict(read_kaldi_lattices(tmp_path / "lat", on_error=faults.append))
    assert (list(read), len(faults)) == (["good", "last"], 1)


def test_a_binary_archive_says_how_to_convert_it(tmp_path):
    (tmp_path / "lat").write_bytes(b"utt \xd6\xfd\xb2~")
    with pytest.raises(CsasrError, match="lattice-copy"):
        list(read_kaldi_lattices(tmp_path / "lat"))


def test_spaces_in_ids_and_words_do_not_break_the_file(tmp_path):
    write_kaldi_lattices(tmp_path, [("my call", sausage({"MG Road": 0}))])
    [(id, lattice)] = read_kaldi_lattices(tmp_path / "lat.txt")
    assert (id, lattice.best_path().text) == ("my_call", "MG_Road")
