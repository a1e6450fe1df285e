"""Where each stage's files lie."""

import json
from pathlib import Path

from csasr.files import read_text
from csasr.runtime.model_folder import ModelFolder


class WorkDir:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.stamps = root / ".stages"
        self.download = root / "download"  # What stage 0 fetches or synthesises.
        self.cache = root / "cache"  # Safe to delete: encoder output and acoustic scores.

        self.corpus = root / "data" / "corpus"
        self.sources_file = self.corpus / ".sources.json"
        self.cuts = root / "data" / "cuts"
        self.digests_file = self.cuts / ".digests.json"
        self.lang = root / "data" / "lang"
        self.spelling_file = self.lang / "spelling.tsv"
        self.lm = root / "data" / "lm"
        self.lm_file = self.lm / "lm.arpa.gz"
        self.rescoring_lm_file = self.lm / "rescoring.arpa.gz"
        self.token_lm_file = self.lm / "tokens.arpa.gz"
        self.lexicon_file = self.lm / "lexicon.txt"

        self.checkpoints = root / "exp" / "checkpoints"
        self.tensorboard = root / "exp" / "tensorboard"
        self.graph = root / "exp" / "graph"
        self.token_graph = root / "exp" / "token-graph"
        self.decode = root / "exp" / "decode"
        self.rescore = root / "exp" / "rescore"
        self.llm = root / "exp" / "llm"
        self.results = root / "exp" / "results"
        self.results_file = root / "exp" / "results.json"
        self.published_file = self.results / "published.txt"
        self.report_file = root / "exp" / "report.html"

    @property
    def model(self) -> ModelFolder:
        """A new one each time, as it remembers what it has read, and stage 3 replaces that."""
        return ModelFolder(self.root / "exp" / "model")

    def sources(self) -> dict[str, Path]:
        """Return the source of each set, as stage 0 found them."""
        names = json.loads(read_text(self.sources_file))
        return {name: self.corpus / path for name, path in names.items()}

    def digests(self) -> dict[str, str]:
        """Return a hash of each prepared set's audio and text."""
        return json.loads(read_text(self.digests_file))

    def hotwords(self, named: Path | None) -> Path | None:
        """Return the list that the config names, or else the corpus's own if it has one."""
        listed = named or self.corpus / "hotwords.txt"
        return listed if listed.exists() else None

    def llm_text(self, named: list[Path] | None) -> list[Path]:
        """Return the files that the config names, or else the corpus's own."""
        return sorted(self.corpus.glob("llm-*.txt")) if named is None else named

    def lattices(self, name: str, method: str = "1best") -> Path:
        """Return the folder of a set's lattices from HLG."""
        return self.decode / name / f"{method}.lattices"

    def held_out(self) -> list[str]:
        """Return the sets that are decoded, `dev` first."""
        return sorted(self.digests().keys() - {"train"}, key=lambda name: (name != "dev", name))
