from csasr.graph.config import SearchConfig
from csasr.recipe.config import DecodeConfig
from csasr.recipe.tuning import tune_search
from csasr.scoring.utterances import Utterance
from csasr.search.decoder import Decoder
from tests.graph.cases import SHIFT, TOKENS, say, small_graph


def test_dev_is_searched_again_from_a_winner_that_is_far_from_the_start():
    """At the first bonus, a narrow lattice holds only some of the faint words."""
    spoken = {str(n): say("▁pay _ ▁do _", 0.999) for n in range(30)}
    for n, log_probs in enumerate(spoken.values()):
        log_probs[2, 0] = n / 4
    refs = {id: Utterance(id, ["pay", "do"]) for id in spoken}
    decoder = Decoder(small_graph(), TOKENS, SearchConfig(lattice_beam=4, blank_threshold=1), SHIFT)
    config = DecodeConfig(lm_scales=[0.5], word_bonuses=[-1, 0, 12])

    def search(scales, prior_scale):
        return zip(spoken, decoder.decode(list(spoken.values()), scales), strict=True)

    best, trials = tune_search(search, refs, config, [0])
    assert trials[0].winner.mer > 10
    assert trials[1].searched_with == trials[0].winner.scales
    assert best.winner.mer < trials[0].winner.mer / 2
    assert best.winner.scales.lm_scale == 0.5
