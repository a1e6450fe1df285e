"""The decoding graph and its folder."""

import io
import re
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csasr.archives import read_arrays
from csasr.errors import CsasrError
from csasr.files import crc32
from csasr.graph.folders import FolderFormat
from csasr.graph.openfst import Fst, check_fst, parse_fst, write_fst
from csasr.graph.scales import Scales
from csasr.text.tokens import TokenTable

_FILES = ("HLG.fst", "words.txt", "lexicon.txt", "states.npz")
_LANG = "icefall"
GRAPH_FOLDER = FolderFormat(
    "graph", 1, (*_FILES, _LANG), "Build one for this model with `csasr graph`."
)
_FIRST_FIELD = re.compile(r"^(.*) \d+$", re.MULTILINE)
_FIELDS = {"scales": dict, "of_pieces": bool, "num_unspelled": int, "crc32": dict}


@dataclass(frozen=True, eq=False)
class Graph:
    """An HLG: a transducer from one token per frame to words, with unscaled LM costs.

    Attributes:
        fst: Input labels are token id + 1, and none is epsilon. A word is output on the first
            frame of its last token. Each state's arcs are its blank, its self-loop if it is inside
            a token, and then the rest by rising cost.
        words: The output labels. Label 0 is no word.
        lexicon_text: The spellings in the graph, as in `lexicon.txt`.
        boundary_states: The states between words.
        backoff_states: Those among them in which the LM has no history. The first is the one after
            a blank.
        token_digest: The `TokenTable.digest` of its model.
        of_pieces: Whether the "words" are tokens, to be joined after the search.
        num_unspelled: How many of the LM's words were left out for want of a spelling.
        scales: The scales to decode with unless others are given.
    """

    fst: Fst = field(repr=False)
    words: tuple[str, ...] = field(repr=False)
    lexicon_text: str = field(repr=False)
    boundary_states: NDArray[np.int32] = field(repr=False)
    backoff_states: NDArray[np.int32] = field(repr=False)
    token_digest: str
    of_pieces: bool = False
    num_unspelled: int = 0
    scales: Scales = field(default_factory=Scales)

    @property
    def num_words(self) -> int:
        return len(self.words) - 1

    @property
    def num_states(self) -> int:
        return len(self.fst.states)

    @property
    def num_arcs(self) -> int:
        return len(self.fst.arcs)

    def check_tokens(self, tokens: TokenTable) -> None:
        if tokens.digest != self.token_digest:
            raise CsasrError(
                f"The graph was made for another model's tokens (digest {self.token_digest}, "
                f"while this model's is {tokens.digest}). {GRAPH_FOLDER.remedy}"
            )

    def save(self, folder: Path, write_lang: Callable[[Path], None] | None = None) -> None:
        """Write the graph whole or not at all. Other files in an old graph's folder stay.

        Args:
            write_lang: Makes the sub-folder `icefall`, with the graph as a lang folder.
                An old one goes in any case, as it would be stale.
        """
        with GRAPH_FOLDER.writing(folder) as partial:
            if write_lang:
                write_lang(partial / _LANG)
            write_fst(self.fst, partial / "HLG.fst")
            words = "".join(f"{word} {label}\n" for label, word in enumerate(self.words))
            (partial / "words.txt").write_bytes(words.encode())
            (partial / "lexicon.txt").write_bytes(self.lexicon_text.encode())
            np.savez(
                partial / "states.npz", boundary=self.boundary_states, backoff=self.backoff_states
            )
            fields = {
                "scales": self.scales.to_json(),
                "of_pieces": self.of_pieces,
                "num_unspelled": self.num_unspelled,
                "crc32": {name: crc32(partial / name) for name in _FILES},
            }
            GRAPH_FOLDER.write_header(partial, self.token_digest, fields)

    @classmethod
    def load(cls, folder: Path, tokens: TokenTable) -> "Graph":
        """Read a graph, refusing one of another model or one whose files were changed."""
        header = GRAPH_FOLDER.read_header(folder, _FIELDS, tokens)
        fst, words, lexicon, side_table = (_read_intact(folder / name, header) for name in _FILES)
        try:
            scales = Scales.from_json(header["scales"])
        except CsasrError as error:
            raise CsasrError(f"{folder / GRAPH_FOLDER.header_name}: {error}") from error
        try:
            hlg, names = parse_fst(fst), _FIRST_FIELD.findall(words.tobytes().decode())
            boundary, backoff = read_arrays(io.BytesIO(side_table.data), "boundary", "backoff")
            lexicon_text = lexicon.tobytes().decode()
            check_fst(hlg, 1 + len(tokens), len(names), [boundary, backoff])
            if len(set(names[1:])) < len(names[1:]):
                raise ValueError("a word has two labels")
        except (ValueError, OverflowError, struct.error) as error:
            raise GRAPH_FOLDER.error(folder, "is not as `csasr graph` writes it") from error
        return cls(
            fst=hlg,
            words=tuple(names),
            lexicon_text=lexicon_text,
            boundary_states=boundary,
            backoff_states=backoff,
            token_digest=header["token_digest"],
            of_pieces=header["of_pieces"],
            num_unspelled=header["num_unspelled"],
            scales=scales,
        )


def save_scales(folder: Path, scales: Scales) -> None:
    """Make tuned scales the defaults of a saved graph, without writing the graph again."""
    header = GRAPH_FOLDER.read_header(folder, _FIELDS, None)
    GRAPH_FOLDER.write_header(folder, header["token_digest"], header | {"scales": scales.to_json()})


def graph_digest(folder: Path) -> str:
    """Return what tells a saved graph from others, whatever its scales."""
    return str(GRAPH_FOLDER.read_header(folder, _FIELDS, None)["crc32"])


def _read_intact(path: Path, header: dict[str, Any]) -> NDArray[np.uint8]:
    """The search checks no index, so it must get exactly the bytes that the build wrote."""
    try:
        contents = np.fromfile(path, dtype=np.uint8)
    except OSError as error:
        raise GRAPH_FOLDER.error(path, f"cannot be read: {error.strerror}") from error
    if zlib.crc32(contents.data) != header["crc32"].get(path.name):
        raise GRAPH_FOLDER.error(path, "was changed or damaged after the graph was built")
    return contents
