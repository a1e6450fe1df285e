import json
import shutil
import subprocess
from dataclasses import replace

import kaldifst
import numpy as np
import pytest

from csasr.errors import CsasrError
from csasr.graph.config import SearchConfig
from csasr.graph.graph import Graph, save_scales
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.search.decoder import Decoder
from tests.graph.cases import FEW_TOKENS, LEXICON, SHIFT, TOKENS, WIDE, noise, say, small_graph


@pytest.fixture
def folder(tmp_path):
    small_graph().save(tmp_path / "graph")
    return tmp_path / "graph"


def contents(folder):
    return {path: path.read_bytes() for path in folder.parent.rglob("*") if path.is_file()}


def test_a_saved_graph_loads_as_it_was(folder):
    built, loaded = small_graph(), Graph.load(folder, TOKENS)
    for name, value in vars(built).items():
        np.testing.assert_equal(getattr(loaded, name), value)
    assert Lexicon.read(folder / "lexicon.txt", TOKENS) == LEXICON


def test_openfst_reads_the_graph_and_finds_the_same_path(folder):
    hlg = kaldifst.StdVectorFst(kaldifst.StdConstFst.read(str(folder / "HLG.fst")))
    frames = "▁ma ▁ma in _ ▁do _ ▁do"
    labels = [1 + TOKENS.ids.get(symbol, 0) for symbol in frames.split()]
    heard = kaldifst.make_linear_acceptor(labels)
    kaldifst.arcsort(heard, sort_type="olabel")
    _, _, words, weight = kaldifst.get_linear_symbol_sequence(
        kaldifst.shortest_path(kaldifst.compose(heard, hlg))
    )
    table = kaldifst.SymbolTable.read_text(str(folder / "words.txt"))
    assert [table.find(word) for word in words] == ["main", "do", "do"]

    decoder = Decoder(Graph.load(folder, TOKENS), TOKENS, SearchConfig(), SHIFT)
    lattice = decoder.decode([say(frames)], Scales(1, 0))[0]
    assert lattice.best_scores(Scales(1, 0))["lm"] == pytest.approx(-weight.value, abs=1e-4)


def test_tuned_scales_are_kept(folder):
    save_scales(folder, Scales(0.25, -2))
    assert Graph.load(folder, TOKENS).scales == Scales(0.25, -2)


def test_a_graph_of_other_tokens_is_refused_by_name(folder):
    with pytest.raises(CsasrError, match=f"{folder}: was made for another model's tokens"):
        Graph.load(folder, FEW_TOKENS)
    with pytest.raises(CsasrError, match="another model's tokens"):
        Decoder(small_graph(), FEW_TOKENS, SearchConfig(), SHIFT)


@pytest.mark.parametrize("name", ["HLG.fst", "words.txt", "lexicon.txt", "states.npz"])
def test_a_changed_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-3])
    with pytest.raises(CsasrError, match=f"{name}: was changed or damaged"):
        Graph.load(folder, TOKENS)
    (folder / name).unlink()
    with pytest.raises(CsasrError, match=f"{name}: cannot be read"):
        Graph.load(folder, TOKENS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "has format version 2"),
        ({"crc32": None}, "'crc32' is missing or damaged"),
        ({"scales": {"lm_scale": "high"}}, "'scales' must hold the numbers"),
        ({"scales": {"lm_scale": -1}}, ".* the LM scale 0 or more"),
    ],
)
def test_a_bad_header_is_explained(folder, change, message):
    path = folder / "csasr-graph.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(CsasrError, match=f"csasr-graph.json: {message}"):
        Graph.load(folder, TOKENS)


def test_a_failed_save_leaves_the_old_graph(folder):
    before = contents(folder)
    with pytest.raises(UnicodeEncodeError):
        replace(small_graph(), lexicon_text="\ud800").save(folder)
    assert contents(folder) == before


def test_saving_again_keeps_a_users_files(folder):
    (folder / "notes").mkdir()
    (folder / "notes" / "words.txt").write_text("mine")
    (folder / "domain.txt").write_text("mine too")
    before = contents(folder)
    replace(small_graph(), scales=Scales(2, 0)).save(folder)
    changed = [path.name for path, data in before.items() if path.read_bytes() != data]
    assert set(changed) - {"states.npz"} == {"csasr-graph.json"}


def test_a_folder_that_is_not_a_graph_is_neither_read_nor_replaced(tmp_path):
    (tmp_path / "words.txt").write_text("mine")
    with pytest.raises(CsasrError, match="holds no graph"):
        Graph.load(tmp_path, TOKENS)
    with pytest.raises(CsasrError, match="holds other files"):
        small_graph().save(tmp_path)
    with pytest.raises(CsasrError, match="cannot be written"):
        small_graph().save(tmp_path / "words.txt" / "graph")
    assert (tmp_path / "words.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("field", "value"),
    [("dst", -1), ("ilabel", 0), ("olabel", 99), ("cost", np.nan), ("cost", -3e38)],
)
def test_a_value_out_of_range_never_reaches_the_search(tmp_path, field, value):
    graph = small_graph()
    graph.fst.arcs[field][5] = value
    graph.save(tmp_path)
    with pytest.raises(CsasrError, match="is not as `csasr graph` writes it"):
        Graph.load(tmp_path, TOKENS)


@pytest.mark.skipif(
    not shutil.which("latgen-faster-mapped"), reason="Kaldi's programs are not on PATH"
)
def test_kaldis_programs_read_the_graph_and_find_the_same_words(folder):
    def run(*command, text=None):
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        return done.stdout

    graph = Graph.load(folder, TOKENS)
    info = dict(line.rsplit(maxsplit=1) for line in run("fstinfo", folder / "HLG.fst").splitlines())
    assert (info["# of arcs"], info["# of input epsilons"]) == (str(graph.num_arcs), "0")

    log_probs = noise(np.random.default_rng(0), 30, TOKENS)
    matrix = "\n".join(" ".join(map(str, row)) for row in log_probs.tolist())
    # With one transition to a phone, Kaldi's transition-id n reads column n - 1.
    phones = " ".join(map(str, range(1, len(TOKENS) + 1)))
    states = "<State> 0 <PdfClass> 0 <Transition> 1 1.0 </State> <State> 1 </State>"
    entry = f"<TopologyEntry> <ForPhones> {phones} </ForPhones> {states} </TopologyEntry>"
    model = folder / "final.mdl"
    run("gmm-init-mono", "-", "1", model, folder / "tree", text=f"<Topology> {entry} </Topology>\n")
    options = ["--acoustic-scale=1", "--beam=100", "--determinize-lattice=false"]
    files = [model, folder / "HLG.fst", "ark,t:-", f"ark:{folder}/lat", "ark,t:-"]
    labels = run("latgen-faster-mapped", *options, *files, text=f"id [\n{matrix} ]\n").split()[1:]
    [lattice] = Decoder(graph, TOKENS, WIDE, SHIFT).decode([log_probs], Scales(1, 0))
    ours = lattice.best_path(Scales(1, 0)).text.split()
    assert [graph.words[int(label)] for label in labels] == ours != []
