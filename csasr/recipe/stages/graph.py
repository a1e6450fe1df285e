"""Stage 5: HLG, and the token graph for shallow fusion."""

import logging

from csasr.graph.build import build_graph, build_token_graph
from csasr.graph.lexicon import Lexicon
from csasr.lm.arpa import read_arpa
from csasr.recipe.config import RecipeConfig
from csasr.recipe.work_dir import WorkDir
from csasr.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


def run(config: RecipeConfig, work: WorkDir) -> None:
    tokens = Tokenizer.load(work.lang).tokens
    hlg = build_graph(Lexicon.read(work.lexicon_file, tokens), read_arpa(work.lm_file), tokens)
    logger.info("HLG: %d words, %d states, %d arcs", hlg.num_words, hlg.num_states, hlg.num_arcs)
    hlg.save(work.graph)
    del hlg  # The token graph is the larger, and needs the room.
    if "shallow-fusion" in config.decode.methods:
        build_token_graph(read_arpa(work.token_lm_file), tokens).save(work.token_graph)
