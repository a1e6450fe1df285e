"""The LLM's training speech: augmented, decoded by the first pass, encoded, and kept on disk."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from tqdm import tqdm

from csasr.audio.reading import Samples
from csasr.data.augment import Augmenter
from csasr.data.cut_table import CutTable
from csasr.data.cuts import load_samples
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.graph.graph import graph_digest
from csasr.lattice.files import read_lattices, write_lattices
from csasr.lattice.lattice import Lattice
from csasr.lattice.thinning import thinned
from csasr.llm.speech import MAX_SECONDS, Floats
from csasr.model.acoustic import AcousticModel
from csasr.model.front_end import FrontEnd
from csasr.recipe.config import RecipeConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.graphs import open_graph
from csasr.runtime.config import ModelConfig
from csasr.search.decoder import Decoder
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.training.examples import key_of

_CUTS_IN_A_GROUP = 32
_HEARD_FILE, _LATTICES = "heard.safetensors", "lattices"
# Augmentation makes a cut longer, and the encoder takes no more than `MAX_SECONDS`.
_LONGEST = 0.8 * MAX_SECONDS
_SHORTEST = 0.2


class DecodedRecordings:
    """The cuts of `train` that the LLM can learn from.

    Attributes:
        version: A hash of all that they depend on.
    """

    def __init__(self, config: RecipeConfig, work: WorkDir) -> None:
        self._config, self._work, self._cuts = config, work, CutTable(work.cuts, "train")
        usable = [
            (number, text)
            for number, (_, seconds, text) in enumerate(self._cuts.outline())
            if _SHORTEST <= seconds <= _LONGEST and UNINTELLIGIBLE not in normalise(text)
        ]
        if not usable:
            raise CsasrError(f"The LLM needs cuts of up to {_LONGEST:g} s, and train has none.")
        self._numbers, self.texts = [number for number, _ in usable], [text for _, text in usable]
        own, first = config.llm.model, work.model
        heard = own.encoder, own.fine_tune_encoder, config.augment, config.decode.density
        decoded = first.weights_file, first.tuning, graph_digest(work.graph)
        self.version = fingerprint([work.digests()["train"], heard, decoded])
        self._folder = work.cache / "llm" / self.version

    def prepare(self) -> None:
        """Make the groups that an earlier run has not, and drop those of other settings."""
        for other in self._folder.parent.glob("*"):
            if other != self._folder:
                shutil.rmtree(other)
        train, firsts = self._config.llm.train, range(0, len(self.texts), _CUTS_IN_A_GROUP)
        groups = [(at, copy) for copy in range(min(train.copies, train.epochs)) for at in firsts]
        if missing := [group for group in groups if not self._path(*group).exists()]:
            first_pass, hear = self._first_pass(), self._encoder()
            for first, copy in tqdm(missing, "Decoding train", unit="batch", disable=None):
                waves = self._augmented(first, copy)
                names = [str(first + at) for at in range(len(waves))]
                with replacing(self._path(first, copy)) as new:
                    write_lattices(new / _LATTICES, zip(names, first_pass(waves), strict=True))
                    save_file(dict(zip(names, hear(waves), strict=True)), new / _HEARD_FILE)

    def read(self, number: int, copy: int) -> tuple[Floats, Lattice]:
        folder = self._path(number, copy)
        [(name, lattice)] = read_lattices(folder / _LATTICES, only={str(number)})
        with safe_open(folder / _HEARD_FILE, "np") as file:
            return file.get_tensor(name).astype(np.float32), lattice

    def _path(self, number: int, copy: int) -> Path:
        return self._folder / f"{copy}-{number // _CUTS_IN_A_GROUP}"

    def _augmented(self, first: int, copy: int) -> list[Samples]:
        augment = Augmenter(self._config.augment, self._config.prepare.sample_rate)
        cuts = (self._cuts[number] for number in self._numbers[first : first + _CUTS_IN_A_GROUP])
        return [augment(load_samples(c), np.random.default_rng([key_of(c.id), copy])) for c in cuts]

    def _first_pass(self) -> Callable[[Sequence[Samples]], list[Lattice]]:
        folder, density = self._work.model, self._config.decode.density
        model, tuning = AcousticModel.load(folder), folder.tuning
        graph = open_graph(folder, self._work.graph)
        decoder = Decoder(graph, folder.tokens, tuning.search, folder.info.frame_shift)

        def decode(waves: Sequence[Samples]) -> list[Lattice]:
            scores = [
                model.search_scores(own, tuning.prior_scale) for own in model.log_probs(waves)
            ]
            return [thinned(lattice, density) for lattice in decoder.decode(scores)]

        return decode

    def _encoder(self) -> Callable[[Sequence[Samples]], list[np.ndarray]]:
        if self._config.llm.model.fine_tune_encoder:
            return lambda waves: [wave.astype(np.float16) for wave in waves]
        front_end = FrontEnd(ModelConfig(encoder=self._config.llm.model.encoder))
        return lambda waves: [frames.half().numpy() for frames in front_end(waves)]
