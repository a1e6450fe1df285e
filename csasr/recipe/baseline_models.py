"""Training the baselines' networks once, and putting them together with their graphs."""

import logging
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from csasr.baselines.cascade import Cascade, Monolingual
from csasr.baselines.classifier import WindowClassifier, train_classifier
from csasr.baselines.speech import AlignedSpeech
from csasr.data.cuts import read_cuts
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.graph.build import build_graph
from csasr.graph.lexicon import Lexicon
from csasr.lm.arpa import read_arpa
from csasr.model.acoustic import AcousticModel
from csasr.recipe.config import RecipeConfig
from csasr.recipe.decoding import in_frames
from csasr.recipe.encoder_cache import training_features
from csasr.recipe.fingerprint import fingerprint
from csasr.recipe.plan import training_inputs, training_settings
from csasr.recipe.work_dir import WorkDir
from csasr.search.decoder import Decoder
from csasr.training.config import TrainConfig
from csasr.training.ctc_task import CtcTask
from csasr.training.examples import make_examples, trainable
from csasr.training.trainer import Trainer

logger = logging.getLogger(__name__)

_LEAST_BATCH_SHARE = 0.2


def load_cascade(config: RecipeConfig, work: WorkDir, ours: AcousticModel) -> Cascade:
    """Return the cascade, not yet tuned. Networks that the cache lacks are trained first."""
    networks, tokens, recognisers = _Networks(config, work, ours), ours.tokenizer.tokens, {}
    for lang in tokens.languages:
        if (folder := work.lm / lang).exists():
            lexicon = Lexicon.read(folder / work.lexicon_file.name, tokens)
            graph = build_graph(lexicon, read_arpa(folder / work.lm_file.name), tokens)
            recognisers[lang] = Monolingual(
                networks.recogniser(lang),
                Decoder(graph, tokens, config.decode.search, ours.info.frame_shift),
                in_frames(config.decode.chunking, ours),
            )
    if not recognisers:
        raise CsasrError(f"{work.lm} has no LMs for the baselines. Start from stage 4.")
    return Cascade(networks.classifier(list(recognisers)), recognisers)


class _Networks:
    """Each is kept under a hash of all that it was trained from, which no LM is part of."""

    def __init__(self, config: RecipeConfig, work: WorkDir, ours: AcousticModel) -> None:
        self._config, self._work, self._ours = config, work, ours
        self._settings = config.baselines.train
        sources = [training_settings(config), training_inputs(work), work.model.weights_file]
        self._folder = work.cache / "baselines" / fingerprint(sources)

    def recogniser(self, lang: str) -> AcousticModel:
        ours, settings = self._ours, self._settings
        torch.manual_seed(self._config.train.seed)
        model = AcousticModel(ours.info, ours.tokenizer, ours.front_end)
        path = self._path(lang, settings.epochs, settings.margin)
        if not path.exists():
            stretches, features = self._speech.stretches(lang, settings.margin)
            if not stretches:
                raise CsasrError(
                    f"No cut that can be trained on has a word in '{lang}', which so can have no "
                    "recogniser. Add some, or take the language out of text.inventories."
                )
            seconds = sum(one.cut.duration for one in stretches)
            logger.info("Recogniser of %s: %d stretches, %.0f s", lang, len(stretches), seconds)
            usable, _ = trainable(stretches, ours.tokenizer, ours.info.frame_rate)
            train = self._train_config(seconds / self._speech.seconds)
            Trainer(CtcTask(model, features, usable, train), train, _checkpoint(path)).train()
            _keep(model.network, path)
        model.network.load_state_dict(load_file(path))
        return model

    def classifier(self, languages: list[str]) -> WindowClassifier:
        settings, train = self._settings, self._config.train
        torch.manual_seed(train.seed)
        classifier = WindowClassifier(self._ours, languages, settings)
        path = self._path(
            "classifier", languages, settings.model_dump(exclude={"epochs", "margin"})
        )
        if not path.exists():
            logger.info("Classifier of %s", ", ".join(languages))
            train = train.model_copy(update={"epochs": settings.classifier_epochs or train.epochs})
            train_classifier(classifier, self._speech, train, _checkpoint(path))
            _keep(classifier, path)
        classifier.load_state_dict(load_file(path))
        return classifier

    def _train_config(self, share: float) -> TrainConfig:
        """Batches shrink with a language's share of the speech, so that it gets as many updates."""
        train = self._config.train
        epochs = self._settings.epochs or train.epochs
        changes = {
            "epochs": epochs,
            "align_after": epochs,  # Stretches come with their readings and switch points.
            "batch_seconds": train.batch_seconds * min(1, max(share, _LEAST_BATCH_SHARE)),
            # With one language these terms teach nothing, and would only compete with CTC.
            "loss": train.loss.model_copy(update={"lid_weight": 0, "lal_weight": 0}),
        }
        return train.model_copy(update=changes)

    @cached_property
    def _speech(self) -> AlignedSpeech:
        config, work, ours = self._config, self._work, self._ours
        examples = make_examples(read_cuts(work.cuts, "train"), work.model.spelling)
        usable, _ = trainable(examples, ours.tokenizer, ours.info.frame_rate)
        return AlignedSpeech(ours, training_features(config, work), usable, config.train)

    def _path(self, name: str, *settings: object) -> Path:
        return self._folder / f"{name}-{fingerprint(settings)}.safetensors"


def _checkpoint(path: Path) -> Path:
    return path.with_suffix(".checkpoint.safetensors")


def _keep(network: torch.nn.Module, path: Path) -> None:
    with replacing(path) as new:
        save_file(network.state_dict(), new)
    _checkpoint(path).unlink()
