"""Graphs for a model: from its own LM, an outside ARPA file, or domain text."""

from dataclasses import replace
from pathlib import Path

from csasr.errors import CsasrError
from csasr.graph.build import build_graph
from csasr.graph.graph import Graph
from csasr.graph.lexicon import Lexicon
from csasr.lm.arpa import is_arpa, read_arpa
from csasr.lm.corpus import read_sentences
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import mix
from csasr.recognizer.vocabulary import merge, spell_outside_words, spell_words
from csasr.runtime.model_folder import ModelFolder


def make_graph(model: ModelFolder, lm_file: Path | None = None, weight: float = 0.5) -> Graph:
    """Return an HLG with the model's tuned scales.

    Args:
        lm_file: An ARPA model to use in place of the model's own, or text to mix into its own.
        weight: The share of the mixture that the text gets.
    """
    if not 0 < weight <= 1:
        raise CsasrError(f"The text's weight must be above 0 and at most 1, not {weight}.")
    lexicon = Lexicon.read(model.exported(model.lexicon_file), model.tokens)
    if lm_file and is_arpa(lm_file):
        lm = read_arpa(lm_file)
        new_words = set(lm.words).difference(lexicon)
        lexicon = merge(lexicon, spell_outside_words(new_words, model.tokenizer, model.spelling))
    else:
        lm = read_arpa(model.exported(model.lm_file))
        if lm_file:
            sentences = list(read_sentences([lm_file], model.spelling))
            words = (word for sentence in sentences for word in sentence)
            lexicon = merge(lexicon, spell_words(words, model.tokenizer))
            domain = train_kneser_ney(([word for word, _ in s] for s in sentences), lm.order)
            lm = mix([lm, domain], [1 - weight, weight])
    return replace(build_graph(lexicon, lm, model.tokens), scales=model.tuning.scales)


def open_graph(model: ModelFolder, folder: Path | None) -> Graph:
    """Return the graph in `folder`, or without one, the graph of the model's own LM."""
    return Graph.load(folder, model.tokens) if folder else make_graph(model)
