"""The LLM's training speech: augmented and encoded once, then decoded anew with each list."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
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
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.lattice import Lattice
from csasr.llm.speech import MAX_SECONDS, Floats
from csasr.model.acoustic import AcousticModel
from csasr.model.front_end import FrontEnd
from csasr.recipe.config import RecipeConfig
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.graphs import open_graph
from csasr.runtime.config import ModelConfig
from csasr.search.decoder import Decoder
from csasr.text.hotwords import Hotword
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.training.examples import key_of

_CUTS_IN_A_GROUP = 32
# Augmentation makes a cut longer, and the encoder takes no more than `MAX_SECONDS`.
_LONGEST = 0.8 * MAX_SECONDS
_SHORTEST = 0.2


class DecodedRecordings:
    """The cuts of `train` that the LLM can learn from.

    Attributes:
        version: A hash of all that they depend on.
    """

    def __init__(self, config: RecipeConfig, work: WorkDir) -> None:
        self._config, self._graph, self._cuts = config, work.graph, CutTable(work.cuts, "train")
        usable = [
            (number, text)
            for number, (_, seconds, text) in enumerate(self._cuts.outline())
            if _SHORTEST <= seconds <= _LONGEST and UNINTELLIGIBLE not in normalise(text)
        ]
        if not usable:
            raise CsasrError(f"The LLM needs cuts of up to {_LONGEST:g} s, and train has none.")
        self._numbers, self.texts = [number for number, _ in usable], [text for _, text in usable]
        self._model, own = work.model, config.llm.model
        heard = own.encoder, own.fine_tune_encoder, self._model.weights_file, config.augment
        stored = fingerprint([work.digests()["train"], heard, self._model.tuning.prior_scale])
        self._folder = work.cache / "llm" / stored
        self.version = fingerprint([stored, self._model.tuning, graph_digest(work.graph)])

    def prepare(self) -> None:
        """Make the groups that an earlier run has not."""
        train, firsts = self._config.llm.train, range(0, len(self.texts), _CUTS_IN_A_GROUP)
        groups = [(at, copy) for copy in range(min(train.copies, train.epochs)) for at in firsts]
        if missing := [group for group in groups if not self._path(*group).exists()]:
            model, hear = AcousticModel.load(self._model), self._encoder()
            for first, copy in tqdm(missing, "Encoding train", unit="batch", disable=None):
                waves, arrays = self._augmented(first, copy), dict[str, Floats]()
                pairs = zip(model.log_probs(waves), hear(waves), strict=True)
                for number, (log_probs, heard) in enumerate(pairs, first):
                    scores = model.search_scores(log_probs, self._model.tuning.prior_scale)
                    arrays |= {f"{number}.scores": scores, f"{number}.heard": heard}
                with replacing(self._path(first, copy)) as new:
                    save_file({name: own.astype(np.float16) for name, own in arrays.items()}, new)

    def read(
        self, number: int, copy: int, hotwords: Sequence[str], lm_share: float
    ) -> tuple[Floats, Lattice]:
        with safe_open(self._path(number, copy), "np") as file:
            scores, heard = (
                file.get_tensor(f"{number}.{part}").astype(np.float32)
                for part in ("scores", "heard")
            )
        bias = compile_hotwords(map(Hotword, hotwords), self._model) if hotwords else None
        scales = self._model.tuning.scales
        weaker = replace(scales, lm_scale=lm_share * scales.lm_scale)
        return heard, self._decoder.decode([scores], weaker, bias)[0]

    @cached_property
    def _decoder(self) -> Decoder:
        model, graph = self._model, open_graph(self._model, self._graph)
        return Decoder(graph, model.tokens, model.tuning.search, model.info.frame_shift)

    def _path(self, number: int, copy: int) -> Path:
        return self._folder / f"{copy}-{number // _CUTS_IN_A_GROUP}.safetensors"

    def _augmented(self, first: int, copy: int) -> list[Samples]:
        augment = Augmenter(self._config.augment, self._config.prepare.sample_rate)
        cuts = (self._cuts[number] for number in self._numbers[first : first + _CUTS_IN_A_GROUP])
        return [augment(load_samples(c), np.random.default_rng([key_of(c.id), copy])) for c in cuts]

    def _encoder(self) -> Callable[[Sequence[Samples]], list[Floats]]:
        if self._config.llm.model.fine_tune_encoder:
            return list
        front_end = FrontEnd(ModelConfig(encoder=self._config.llm.model.encoder))
        return lambda waves: [frames.numpy() for frames in front_end(waves)]
