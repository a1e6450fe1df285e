"""`graph` and `decode` on other toolkits' token lists and saved outputs."""

import json
import subprocess
import sys
from functools import partial
from string import ascii_uppercase

import numpy as np
import pytest
from safetensors.numpy import save_file

from csasr import read_lattices
from csasr.cli.main import main
from csasr.rescoring.ngram import NgramRescorer

PIECES = ["▁PAY", "▁THE", "▁BI", "LL", "▁", *ascii_uppercase]
LETTERS = [" ", *ascii_uppercase.lower(), "'"]
VOCAB = ["<pad>", "<s>", "</s>", "<unk>", "|", *ascii_uppercase]
# The list's file and text, the symbols of the columns with `_` for blank, and the frames.
LAYOUTS = {
    "icefall": (
        "tokens.txt",
        "".join(f"{s} {i}\n" for i, s in enumerate(["<blk>", "<sos/eos>", "<unk>", *PIECES, "#0"])),
        ["_", "<sos/eos>", "<unk>", *PIECES],
        ["_", "▁PAY", "_", "_", "▁THE", "_", "▁BI", "LL", "_"],
    ),
    "nemo": ("labels.json", json.dumps(LETTERS), [*LETTERS, "_"], list("_pay _ the bil_l")),
    "wav2vec2": (
        "vocab.json",
        json.dumps({symbol: column for column, symbol in enumerate(VOCAB)}),
        ["_", *VOCAB[1:]],
        list("|_PAY||_|THE|BIL_L|_"),
    ),
}


def logits(columns, frames):
    rows = np.zeros((len(frames), len(columns)), dtype=np.float32)
    rows[np.arange(len(frames)), [columns.index(symbol) for symbol in frames]] = 15
    return rows


@pytest.fixture
def csasr(tmp_path, monkeypatch, capsys, caplog):
    """Runs a command in a scratch folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "text.txt").write_text("Pay the bill.\nThe card, please\n")

    def run(line):
        caplog.clear()
        status = main(line.split())
        out, err = capsys.readouterr()
        return status, out, err + caplog.text

    return run


def build(csasr, tmp_path, layout, options="--lm text.txt"):
    name, text, columns, frames = LAYOUTS[layout]
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert csasr(f"graph --tokens {name} {options} --out g")[0] == 0
    return f"--tokens {name} --graph g", columns, frames


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_words_and_lattices(csasr, tmp_path, layout):
    model, columns, frames = build(csasr, tmp_path, layout)
    np.save("a.npy", logits(columns, frames)[None])
    status, out, _ = csasr(f"decode a.npy {model} --lattices lats")
    row = json.loads(out)
    assert (status, row["id"], row["text"]) == (0, "a", "pay the bill")
    assert (row["words"][0]["start"], row["words"][0]["lang"]) == (0.04, "en")
    [(_, lattice)] = read_lattices(tmp_path / "lats")
    assert lattice.best_scores(lattice.scales)["am"] > -1


def test_a_folder_is_decoded_around_its_broken_items(csasr, tmp_path):
    model, columns, frames = build(csasr, tmp_path, "icefall")
    good = logits(columns, frames)
    (tmp_path / "out").mkdir()
    np.savez("out/a.npz", one=good, nan=good * np.nan, turned=good.T, empty=good[:0])
    save_file({"logits": good.astype(np.float16)}, "out/b.safetensors")
    np.save("out/pickled.npy", np.array([{}]))
    (tmp_path / "out/torn.npz").write_bytes(b"PK")
    status, out, messages = csasr(f"decode out {model} --format text")
    assert (status, out) == (1, "one pay the bill\nempty \nb pay the bill\n")
    for part in (
        "nan: it holds NaN",
        "a row for each frame",
        "pickled.npy cannot",
        "torn.npz cannot",
    ):
        assert part in messages


def test_a_wrong_blank_or_width_is_a_message(csasr, tmp_path):
    model, columns, frames = build(csasr, tmp_path, "icefall")
    rows = logits(columns, frames * 3)
    np.save("last.npy", np.roll(rows, -1, axis=1))
    np.save("wide.npy", np.pad(rows, [(0, 0), (0, 1)]))
    for name, message in [("last.npy", "but blank is column 0"), ("wide.npy", "--blank last")]:
        status, out, messages = csasr(f"decode {name} {model}")
        assert (status, out) == (1, "") and message in messages
    assert "another model's tokens" in csasr(f"decode wide.npy {model} --blank 4")[2]
    assert "comes with no LM" in csasr("decode last.npy --tokens tokens.txt")[2]


@pytest.mark.parametrize("layout", ["icefall", "wav2vec2"])
def test_a_hotword_outside_the_graph_is_found(csasr, tmp_path, layout):
    model, columns, _ = build(csasr, tmp_path, layout)
    frames = ["_", "▁PAY", "_", "▁", *"ZORAWAR_"] if layout == "icefall" else list("_PAY|ZORAWAR|_")
    np.save("a.npy", logits(columns, frames))
    (tmp_path / "hot.txt").write_text("Zorawar\n")
    assert csasr(f"decode a.npy {model} --format text --hotwords hot.txt")[1] == "a pay Zorawar\n"


def test_an_arpa_file_with_a_class_fills_the_graph_and_rescores(csasr, tmp_path):
    (tmp_path / "text.txt").write_text("Pay <name> now\n")
    (tmp_path / "names.txt").write_text("Tarun Vohra\nमीरा\t2\n", encoding="utf-8")
    assert csasr("lm train text.txt --class name --out lm.arpa")[0] == 0
    assert json.loads(csasr("lm perplexity lm.arpa text.txt --json")[1])["words"] == 3
    model, columns, _ = build(csasr, tmp_path, "nemo", "--lm lm.arpa --class name=names.txt")
    np.savez("a.npz", a=logits(columns, "pay tarun vohra now"), b=logits(columns, "pay me_era_"))
    decode = f"decode a.npz {model} --format text --rescore lm.arpa"
    assert csasr(f"{decode} --class name=names.txt")[1] == "a pay tarun vohra now\nb pay मीरा\n"
    assert "Give one with --class name=FILE" in csasr(decode)[2]


def test_a_lattice_that_rescoring_had_to_prune_is_counted(csasr, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("csasr.cli.decode.NgramRescorer", partial(NgramRescorer, max_arcs=1))
    model, columns, frames = build(csasr, tmp_path, "nemo")
    assert csasr("lm train text.txt --out lm.arpa")[0] == 0
    np.save("a.npy", logits(columns, frames) / 10)
    assert csasr(f"decode a.npy {model} --rescore lm.arpa")[0] == 0
    assert "pruned to fit: 1" in caplog.text


def test_neither_torch_nor_k2_is_imported(csasr, tmp_path):
    model, columns, frames = build(csasr, tmp_path, "nemo")
    np.save("a.npy", logits(columns, frames))
    script = f"""
import sys
from csasr.cli.main import main
assert main("graph --tokens labels.json --lm text.txt --out g".split()) == 0
assert "numba" not in sys.modules
assert main("decode a.npy {model}".split()) == 0
assert not {{"torch", "k2", "lhotse"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_wav2vec2_on_real_speech_gives_the_words_and_times_that_transformers_does(
    csasr, tmp_path, public_data
):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    from huggingface_hub import hf_hub_download

    from csasr.audio.reading import read_audio, resample

    name, clips = "facebook/wav2vec2-base-960h", public_data / "speech/svarah-en"
    try:
        vocab = hf_hub_download(name, "vocab.json")
        network = transformers.Wav2Vec2ForCTC.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be fetched")
    samples = resample(read_audio(min(clips.rglob("*.wav")))[:1], 8000, 16000)
    with torch.no_grad():
        output = network(torch.from_numpy(samples / samples.std())).logits.numpy()
    np.save("a.npy", output)
    tokenizer = transformers.Wav2Vec2CTCTokenizer(vocab)
    greedy = tokenizer.decode(output[0].argmax(axis=1), output_word_offsets=True)
    (tmp_path / "text.txt").write_text(greedy.text)
    csasr(f"graph --tokens {vocab} --lm text.txt --out g")
    row = json.loads(csasr(f"decode a.npy --tokens {vocab} --graph g")[1])
    assert row["text"] == greedy.text.lower() and len(row["words"]) > 5
    starts = [0.02 * word["start_offset"] for word in greedy.word_offsets]
    assert [word["start"] for word in row["words"]] == pytest.approx(starts)


def test_the_icefall_folder_has_the_models_own_tokens(csasr, tmp_path):
    pytest.importorskip("k2")
    build(csasr, tmp_path, "icefall", "--lm text.txt --icefall")
    lang = tmp_path / "g" / "icefall"
    assert (lang / "tokens.txt").read_bytes() == (tmp_path / "tokens.txt").read_bytes()
    assert "bill ▁BI LL\n" in (lang / "lexicon.txt").read_text(encoding="utf-8")
    assert {"L.pt", "HLG.pt"} <= {path.name for path in lang.iterdir()}
