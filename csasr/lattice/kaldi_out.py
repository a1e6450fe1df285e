"""Writing Kaldi's compact lattices as text.

An arc's "transition ids" are a label for each frame: `BLANK_LABEL` before its word, and then the
label of the word's language. So Kaldi's programs see true lengths, and pass on times and languages.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from csasr.errors import CsasrError
from csasr.graph.folders import FolderFormat
from csasr.lattice.lattice import NO_WORD, Lattice

KALDI_FOLDER = FolderFormat(
    "kaldi", 1, ("lat.txt", "words.txt"), "Export the lattices again with `csasr rescore --kaldi`."
)
BLANK_LABEL = 1


def write_kaldi_lattices(folder: Path | str, lattices: Iterable[tuple[str, Lattice]]) -> None:
    """Write `lat.txt` and `words.txt`, whole or not at all.

    The costs have each lattice's scales applied, so Kaldi's defaults give the same best path. The
    graph cost holds the LM score and the word bonus, and the acoustic cost all other scores.
    """
    words, langs, keys = {"<eps>": NO_WORD}, dict[str, int](), set()
    fields = {"frame_shift": 0.01, "of_pieces": False}
    digest = ""
    with KALDI_FOLDER.writing(Path(folder)) as partial:
        with (partial / "lat.txt").open("w", encoding="utf-8") as file:
            for id, lattice in lattices:
                if (key := _symbol(id)) in keys:
                    raise CsasrError(f"{folder}: two lattices get the key '{key}'. Rename one.")
                keys.add(key)
                labels = [words.setdefault(_symbol(w), len(words)) for w in lattice.words[1:]]
                marks = [langs.setdefault(code, len(langs) + 2) for code in lattice.langs]
                print(key, *_lines(lattice, [NO_WORD, *labels], marks), "", sep="\n", file=file)
                fields = {"frame_shift": lattice.frame_shift, "of_pieces": lattice.of_pieces}
                digest = lattice.token_digest
        table = "".join(f"{word} {label}\n" for word, label in words.items())
        (partial / "words.txt").write_text(table, encoding="utf-8")
        KALDI_FOLDER.write_header(partial, digest, {**fields, "languages": langs})


def _symbol(text: str) -> str:
    return "_".join(text.split()) or "_"


def _lines(lattice: Lattice, labels: list[int], marks: list[int]) -> Iterator[str]:
    arcs, scales = lattice.arcs, lattice.scales
    graph = scales.lm_scale * lattice.scores["lm"] + scales.word_bonus * (arcs["word"] != NO_WORD)
    acoustic = lattice.weights() - graph
    # Kaldi needs every path to a node to take the same number of frames.
    frames = [0] * lattice.num_nodes
    rows = arcs.tolist()
    for src, dst, _, _, _, end in rows:
        frames[dst] = max(frames[dst], frames[src], end)
    for i in np.argsort(arcs["src"], kind="stable").tolist():
        src, dst, word, lang, start, end = rows[i]
        ids = [
            marks[lang] if word != NO_WORD and start <= frame < end else BLANK_LABEL
            for frame in range(frames[src], frames[dst])
        ]
        weight = f"{0 - graph[i]:.7g},{0 - acoustic[i]:.7g},{'_'.join(map(str, ids))}"
        yield f"{src}\t{dst}\t{labels[word]}\t{weight}"
    yield f"{lattice.num_nodes - 1}\t0,0,"
