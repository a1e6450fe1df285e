"""Stage 2: the spelling table, the tokenizer and the lexicon of the training transcripts."""

import logging
from collections import Counter

from csasr.data.cuts import read_texts
from csasr.errors import CsasrError
from csasr.recipe.config import RecipeConfig
from csasr.recipe.stamps import stage_folder
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.vocabulary import spell_words
from csasr.runtime.model_folder import ModelFolder
from csasr.text.normalise import UNINTELLIGIBLE
from csasr.text.spelling import SpellingTable
from csasr.text.spoken import TaggedWord, spoken_words
from csasr.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

_MAX_UNSPELLED_SHARE = 0.05


def run(config: RecipeConfig, work: WorkDir) -> None:
    sentences = [spoken_words(text) for text in read_texts(work.cuts, "train")]
    spelling = SpellingTable.learn(sentences, config.text.script)
    if config.text.spelling:
        spelling = spelling.updated(SpellingTable.read(config.text.spelling))
    words = Counter(w for s in sentences for w in spelling.apply(s) if w.word != UNINTELLIGIBLE)
    train = Tokenizer.train_joint if config.text.joint else Tokenizer.train
    if config.text.tokenizer:
        tokenizer = _kept(ModelFolder(config.text.tokenizer), words)
    else:
        tokenizer = train(words.elements(), config.text.inventories)
    lexicon = spell_words(words, tokenizer)
    if not lexicon:
        raise CsasrError(
            f"{work.sources()['train']}: no transcript has a word that text.inventories can spell."
        )
    logger.info("%d tokens, %d words", len(tokenizer.tokens), len(lexicon))
    with stage_folder(work, work.lang) as folder:
        tokenizer.save(folder)
        spelling.write(folder / work.spelling_file.name)
        lexicon.write(folder / work.lexicon_file.name, tokenizer.tokens)


def _kept(model: ModelFolder, words: Counter[TaggedWord]) -> Tokenizer:
    lost = Counter({word: n for word, n in words.items() if not model.tokenizer.spell(word)})
    if lost.total() > _MAX_UNSPELLED_SHARE * words.total():
        word, lang = lost.most_common(1)[0][0]
        raise CsasrError(
            f"{model.path} cannot spell {lost.total() / words.total():.0%} of the words, such as "
            f"'{word}'. Fine-tune with --new-tokenizer, and with '{lang}' among text.inventories."
        )
    return model.tokenizer
