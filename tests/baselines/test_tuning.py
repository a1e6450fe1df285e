from csasr.baselines.cascade import Routing
from csasr.baselines.tuning import climb


def test_climbing_follows_a_valley_that_no_one_setting_crosses():
    choices = {"trust": [0.0, 0.5, 1.0, 1.5, 2.0], "word_bonus": [0.0, 0.5, 1.0, 1.5, 2.0]}

    def cost(routing):
        return (routing.trust - routing.word_bonus) ** 2 - 0.6 * (
            routing.trust + routing.word_bonus
        )

    assert climb(Routing(0.2, trust=0.0), choices, cost) == Routing(0.2, trust=2, word_bonus=2)
