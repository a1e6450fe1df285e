"""A small model and graph, and posteriors for words as that model would hear them."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from csasr.graph.build import build_graph
from csasr.graph.config import SearchConfig
from csasr.graph.lexicon import Lexicon
from csasr.graph.scales import Scales
from csasr.hotwords.bias import compile_hotwords
from csasr.lm.kneser_ney import train_kneser_ney
from csasr.search.decoder import Decoder
from csasr.text.config import TextConfig
from csasr.text.spelling import SpellingTable
from csasr.text.tagged_word import TaggedWord
from csasr.text.tokenizer import Tokenizer

SHIFT = 0.04
SCALES = Scales(0.7, 0.5)
SENTENCES = [
    text.split()
    for text in (
        *("मैं घर से बोल रहा हूं", "मेरा office घर के पास है", "मेरा card बंद है", "मैं कल आया"),
        *("gold loan चाहिए", "gold card चाहिए", "मेरा कमरा बंद है", "मेरा कपड़ा कल आया"),
        *["payment kar दो", "मेरा car बंद है"] * 3,
    )
]


def tagged(word):
    return TaggedWord(word, "en" if word.isascii() else "hi")


@dataclass
class Model:
    tokenizer: object
    spelling: SpellingTable = field(default_factory=SpellingTable)

    @property
    def tokens(self):
        return self.tokenizer.tokens

    def __post_init__(self):
        lm = self.lm = train_kneser_ney(SENTENCES, 2)
        spell = self.tokenizer.spell
        # `kar` sounds like `car`, so only the word before can tell them apart.
        spelled = {word: spell(tagged(word.replace("kar", "car"))) for word in lm.words[3:]}
        lexicon = Lexicon({word: [tokens] for word, tokens in spelled.items() if tokens})
        self.graph = build_graph(lexicon, lm, self.tokens)

    def decoder(self, **config):
        return Decoder(self.graph, self.tokens, SearchConfig(**config), SHIFT)

    def hear(self, text, sureness=0.99, frames=2):
        """Each token takes some frames, and a blank follows. `_` is a pause of ten frames."""
        ids = [0, 0]
        for word in text.split():
            for token in [0] * 5 if word == "_" else self.tokenizer.spell(tagged(word)):
                ids += [token] * (frames if token else 1) + [0]
        probs = np.full((len(ids), len(self.tokens)), (1 - sureness) / len(self.tokens))
        probs[np.arange(len(ids)), ids] += sureness
        probs[:, list(self.tokens.silent[1:])] = 1e-30
        return np.log(probs).astype(np.float32)

    def lattice(self, text, hotwords, **manner):
        bias = None if hotwords is None else compile_hotwords(hotwords, self)
        return self.decoder().decode([self.hear(text, **manner)], SCALES, bias)[0]

    def text(self, text, hotwords, **manner):
        return self.lattice(text, hotwords, **manner).best_path(SCALES).text


@cache
def small_model():
    words = [tagged(word) for words in SENTENCES for word in words]
    return Model(Tokenizer.train(words, TextConfig().inventories))
