"""Stage 4: n-gram LMs over words and over tokens, and the lexicon of their words."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from types import MappingProxyType

from csasr.data.cuts import read_texts
from csasr.errors import CsasrError
from csasr.graph.lexicon import Lexicon
from csasr.lm.arpa import write_arpa
from csasr.lm.corpus import intelligible_runs, read_sentences, read_vocabulary
from csasr.lm.files import read_lm
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.lm.mix import fit_weights, mix
from csasr.lm.ngram import NgramModel
from csasr.lm.prune import prune
from csasr.lm.respelling import Respeller
from csasr.recipe.config import RecipeConfig
from csasr.recipe.stamps import stage_folder
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.vocabulary import spell_words
from csasr.runtime.model_folder import ModelFolder
from csasr.text.spelling import SpellingTable, has_romanised_hindi
from csasr.text.spoken import TaggedWord, spoken_words
from csasr.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

Sentence = Sequence[TaggedWord]

# Shorter held-out sentences, such as greetings, are in any text by right.
_LEAK_WORDS = 4


def run(config: RecipeConfig, work: WorkDir) -> None:
    tokenizer, spelling = Tokenizer.load(work.lang), SpellingTable.read(work.spelling_file)
    if work.model.info.token_digest != tokenizer.tokens.digest:
        raise CsasrError(
            f"{work.lang} has changed since the model was trained. Start from stage 3."
        )
    sets = {name: _transcripts(work, name, spelling) for name in work.digests()}
    held_out = {_key(s) for name in work.held_out() for s in sets[name] if len(s) >= _LEAK_WORDS}
    files = [*sorted(work.corpus.glob("lm-*.txt")), *config.lm.text]
    files = files if config.lm.domain_text else []
    typed = {str(path): list(read_sentences([path])) for path in files}
    respell = Respeller(spelling, _guide(sets["train"], typed.values(), spelling))
    texts = {"train": sets["train"]} | {
        name: _without(name, respell(sentences), held_out) for name, sentences in typed.items()
    }
    texts = {name: sentences for name, sentences in texts.items() if sentences}
    extra = _extra_words(work.corpus / "vocabulary.txt", spelling)

    running = {word for sentences in texts.values() for sentence in sentences for word in sentence}
    lexicon = Lexicon.read(work.lang / work.lexicon_file.name, tokenizer.tokens)
    lexicon |= spell_words(running | extra.keys(), tokenizer)
    vocabulary = {word: weight for (word, _), weight in extra.items()}
    symbols = tokenizer.tokens.symbols
    spelled = {word: [symbols[t] for t in tokenizer.spell(word) or ()] for word in running}
    pieces = [symbol for symbol, lang in zip(symbols, tokenizer.tokens.langs, strict=True) if lang]

    def as_pieces(sentence: Sentence) -> list[str]:
        return [piece for word in sentence for piece in spelled.get(word, ())]

    settings, train, bases = config.lm, partial(_train, texts, sets["dev"]), {}
    if settings.base_model:
        base = ModelFolder(settings.base_model)
        bases[str(base.path)] = read_lm(base.exported(base.lm_file))
        lexicon |= _base_lexicon(base, tokenizer)
    models = {
        work.lm_file: prune(train(settings.order, _key, vocabulary, bases), settings.prune),
        work.rescoring_lm_file: train(settings.rescoring_order, _key, vocabulary, bases),
        work.token_lm_file: prune(train(settings.token_order, as_pieces, pieces), settings.prune),
    }
    with stage_folder(work, work.lm) as folder:
        lexicon.write(folder / work.lexicon_file.name, tokenizer.tokens)
        for path, model in models.items():
            logger.info("%s: %s n-grams by order", path.name, model.counts)
            write_arpa(model, folder / path.name)
        for lang in tokenizer.tokens.languages if config.decode.has_baselines else ():
            runs = {name: own for name, text in texts.items() if (own := _runs(text, lang))}
            if "train" in runs:
                offered = {word: weight for (word, own), weight in extra.items() if own == lang}
                dev = _runs(sets["dev"], lang) or runs["train"]
                model = prune(_train(runs, dev, settings.order, _key, offered), settings.prune)
                write_arpa(model, folder / lang / work.lm_file.name)
                words = (word for word in running | extra.keys() if word.lang == lang)
                own_lexicon = spell_words(words, tokenizer)
                own_lexicon.write(folder / lang / work.lexicon_file.name, tokenizer.tokens)


def _train(
    texts: Mapping[str, Sequence[Sentence]],
    dev: Sequence[Sentence],
    order: int,
    split: Callable[[Sentence], Sequence[str]],
    words: Iterable[str],
    ready: Mapping[str, NgramModel] = MappingProxyType({}),
) -> NgramModel:
    models = [train_kneser_ney(map(split, text), order, words) for text in texts.values()]
    models += ready.values()
    if len(models) == 1:
        return models[0]
    weights = fit_weights(models, map(split, dev))
    shares = (
        f"{Path(name).name} {w:.2f}" for name, w in zip([*texts, *ready], weights, strict=True)
    )
    logger.info("Weights of the %d-gram, fitted on dev: %s", order, ", ".join(shares))
    return mix(models, weights)


def _base_lexicon(base: ModelFolder, tokenizer: Tokenizer) -> Lexicon:
    own = Lexicon.read(base.exported(base.lexicon_file), base.tokens)
    if base.tokens.digest == tokenizer.tokens.digest:
        return own
    tagged = (TaggedWord(word, base.tokens.langs[way[0]]) for word in own for way in own[word])
    return spell_words(tagged, tokenizer)


def _runs(sentences: Iterable[Sentence], lang: str) -> list[Sentence]:
    """Return the runs of one language, each a sentence for the baselines' recogniser of it."""
    runs = (groupby(sentence, key=lambda word: word.lang) for sentence in sentences)
    return [list(run) for own, run in chain.from_iterable(runs) if own == lang]


def _key(sentence: Sentence) -> tuple[str, ...]:
    return tuple(word for word, _ in sentence)


def _transcripts(work: WorkDir, name: str, spelling: SpellingTable) -> list[Sentence]:
    texts = read_texts(work.cuts, name)
    return [run for text in texts for run in intelligible_runs(spoken_words(text, spelling))]


def _guide(
    train: Sequence[Sentence], texts: Iterable[Sequence[Sentence]], spelling: SpellingTable
) -> NgramModel | None:
    """Return a model of the sentences in Devanagari, which tells the others' `ki` apart."""
    sentences = list(chain.from_iterable(texts))
    native = [sentence for sentence in sentences if not has_romanised_hindi(sentence)]
    if len(native) == len(sentences) or spelling.script != "devanagari":
        return None
    return train_kneser_ney(map(_key, [*train, *Respeller(spelling)(native)]), 3)


def _without(
    name: str, sentences: Sequence[Sentence], held_out: set[tuple[str, ...]]
) -> list[Sentence]:
    kept: list[Sentence] = [sentence for sentence in sentences if _key(sentence) not in held_out]
    if leaks := len(sentences) - len(kept):
        logger.warning("%s: left out %d sentences that are in a dev or test set.", name, leaks)
    return kept


def _extra_words(path: Path, spelling: SpellingTable) -> dict[TaggedWord, float]:
    """Return the words that the corpus's script offers beyond its texts, with their weights."""
    words: dict[TaggedWord, float] = defaultdict(float)
    for text, weight in read_vocabulary(path, str.split).items() if path.exists() else ():
        for word in spoken_words(text, spelling):
            words[word] += weight
    return words
