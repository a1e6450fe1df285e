"""A lattice as a Graphviz picture."""

from itertools import cycle
from pathlib import Path

import graphviz

from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.lattice.lattice import NO_WORD, Lattice
from csasr.lattice.thinning import thinned

DENSITY, MAX_ARCS = 4, 2000
_COLOURS = ("#b45309", "#1d4ed8", "#047857", "#a21caf")
_FORMATS = ("dot", "gv", "svg", "png", "pdf")


def draw(lattice: Lattice, density: float = DENSITY) -> graphviz.Digraph:
    """Return the likeliest words, coloured by language, with the best path in bold.

    Arcs show their posteriors among those drawn, and nodes their times. A notebook displays it.
    """
    lattice = thinned(lattice, density)
    if lattice.num_arcs > MAX_ARCS:
        raise CsasrError(
            f"A picture holds at most {MAX_ARCS:,} arcs, not {lattice.num_arcs:,}. "
            "Draw a shorter utterance, or a lower density."
        )
    picture = graphviz.Digraph(graph_attr={"rankdir": "LR"}, node_attr={"fontsize": "10"})
    colours = dict(zip(sorted(filter(None, lattice.langs)), cycle(_COLOURS), strict=False))
    best, rows = set(lattice.best_arcs().tolist()), lattice.arcs.tolist()
    for node, frame in {0: 0, **{dst: end for _, dst, *_, end in rows}}.items():
        picture.node(str(node), f"{frame * lattice.frame_shift:.2f}")
    for i, posterior in enumerate(lattice.posteriors()):
        src, dst, word, lang, *_ = rows[i]
        colour = "gray" if word == NO_WORD else colours.get(lattice.langs[lang], "black")
        text = "" if word == NO_WORD else f"{lattice.words[word]} {posterior:.2f}"
        label = graphviz.escape(text.replace("&", "&amp;"))
        width = "3" if i in best else "1"
        picture.edge(str(src), str(dst), label, color=colour, fontcolor=colour, penwidth=width)
    return picture


def write_picture(path: Path, lattice: Lattice, density: float = DENSITY) -> None:
    """Write the format that the suffix names. All but `.dot` and `.gv` need Graphviz's `dot`."""
    kind, picture = path.suffix.lower()[1:], draw(lattice, density)
    if kind not in _FORMATS:
        raise CsasrError(f"{path}: a picture's name must end in one of: {', '.join(_FORMATS)}.")
    try:
        contents = picture.source.encode() if kind in ("dot", "gv") else picture.pipe(kind)
    except (graphviz.ExecutableNotFound, graphviz.CalledProcessError) as error:
        raise CsasrError(
            f"{path}: Graphviz's `dot` is missing or failed. Install it, or name a .dot file."
        ) from error
    with replacing(path) as partial:
        partial.write_bytes(contents)
