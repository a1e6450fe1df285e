"""Graphs for a model: from its own LM, an outside ARPA file, or domain text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from csasr.errors import CsasrError
from csasr.graph.build import build_graph
from csasr.graph.cache import cached_graph
from csasr.graph.graph import Graph
from csasr.graph.lexicon import Lexicon
from csasr.lm.class_lists import check_classes, read_classes
from csasr.lm.corpus import read_sentences
from csasr.lm.files import is_lm, read_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import mix
from csasr.lm.ngram import NgramModel
from csasr.recognizer.vocabulary import spell_names, spell_new_words, spell_outside_words
from csasr.runtime.model_folder import ModelFolder
from csasr.runtime.outside_model import OutsideModel

Model = ModelFolder | OutsideModel

_ORDER_WITHOUT_LM = 3


def make_graph(
    model: Model,
    lm_file: Path | None = None,
    weight: float = 0.5,
    class_lists: Iterable[tuple[str, Path]] = (),
) -> Graph:
    """Return an HLG with the model's tuned scales.

    Args:
        lm_file: An n-gram model to use in place of the model's own, or text to mix into its own.
        weight: The share of the mixture that the text gets. An outside model has no LM to mix.
        class_lists: The name and the file of each class that `lm_file` uses, as `<name>`.
    """
    if not 0 < weight <= 1:
        raise CsasrError(f"The text's weight must be above 0 and at most 1, not {weight}.")
    classes = read_classes(class_lists, model.spelling, model.tokens.languages)
    lexicon = _own_lexicon(model)
    if lm_file is None:
        lm = _own_lm(model)
    # A pipe can be read only once, so it is taken for text.
    elif lm_file.is_file() and is_lm(lm_file):
        lm = read_lm(lm_file)
        check_classes(lm, lm_file, classes)
        lexicon = spell_outside_words(lm.words, model, lexicon)
    else:
        own = _own_lm(model) if isinstance(model, ModelFolder) else None
        sentences = list(read_sentences([lm_file], model.spelling, classes, own))
        order = max(own.order, 2) if own else _ORDER_WITHOUT_LM
        lm = train_kneser_ney(([word for word, _ in s] for s in sentences), order)
        check_classes(lm, lm_file, classes)
        lm = mix([own, lm], [1 - weight, weight]) if own else lm
        said = (word for word in set(chain.from_iterable(sentences)) if word.lang)
        lexicon |= spell_new_words(said, model, lexicon)
    members = dict.fromkeys(word for word_class in classes.values() for word in word_class.words)
    lexicon |= spell_names(members, model)
    graph = build_graph(lexicon, lm, model.tokens, classes=classes)
    return replace(graph, scales=model.tuning.scales)


def open_graph(model: Model, folder: str | Path | Graph | None) -> Graph:
    """Return the graph in `folder`, or without one, that of the model's own LM, built only once."""
    if isinstance(folder, Graph):
        return folder
    if folder:
        return Graph.load(Path(folder), model.tokens)
    if isinstance(model, OutsideModel):
        return make_graph(model)
    sources = [model.exported(model.lexicon_file), model.exported(model.lm_file)]
    graph = cached_graph(sources, model.tokens, lambda: make_graph(model))
    return replace(graph, scales=model.tuning.scales)


def _own_lexicon(model: Model) -> Lexicon:
    if isinstance(model, OutsideModel):
        return Lexicon({})
    return Lexicon.read(model.exported(model.lexicon_file), model.tokens)


def _own_lm(model: Model) -> NgramModel:
    if isinstance(model, OutsideModel):
        raise CsasrError(
            f"{model.path} comes with no LM. Build a graph with `csasr graph --tokens "
            f"{model.path} --lm FILE --out DIR`, and name it with --graph."
        )
    return read_lm(model.exported(model.lm_file))
