"""How widely a graph is searched."""

from pydantic import Field

from csasr.settings import Settings


class HotwordConfig(Settings):
    """How hotwords compete with the graph's words. Scores are in nats."""

    # What a hotword gains in place of an LM's score, before the list's size and its weight count.
    bonus: float = Field(default=4.0, ge=-50, le=50)
    # The log odds against chance, for the whole list, that a match should have...
    threshold: float = Field(default=5.5, ge=-50, le=50)
    # ...and what it pays for each nat that it lacks.
    doubt_scale: float = Field(default=3.0, ge=0, le=100)
    # A model hears common words well, so a phrase's threshold rises by this for each nat by which
    # the LM finds it likelier than a rare word.
    familiar_scale: float = Field(default=2.0, ge=0, le=100)
    # Whatever its weight, a match must keep this share of its evidence. Silence keeps less.
    least_share: float = Field(default=0.1, ge=-0.25, le=1)
    # A partial match is dropped when the odds that it can expect are this far below 0.
    beam: float = Field(default=5.0, ge=0, le=50)


class SearchConfig(Settings):
    """Limits that both searches obey. Beams are in nats, after scaling."""

    # A hypothesis is dropped when it falls this far behind the best one of its frame.
    search_beam: float = Field(default=14.0, ge=0.001, le=500)
    # The lattice keeps the paths that end this close to the best one.
    lattice_beam: float = Field(default=6.0, ge=0.001, le=500)
    # The most hypotheses in a frame. For k2 it is a goal, which it meets by narrowing its beam.
    max_active: int = Field(default=2000, ge=1, le=100_000)
    # k2 widens its beam while it has fewer hypotheses than this. Our search has no need to.
    min_active: int = Field(default=30, ge=1)
    # Of each run of frames with a blank posterior above this, only one is searched. 1 skips none.
    blank_threshold: float = Field(default=0.98, ge=0.5, le=1)
    # Where a lattice would be denser than this, its beam narrows for a few seconds.
    max_arcs_per_second: int = Field(default=1000, ge=1, le=1_000_000)
    # Only our search takes hotwords.
    hotwords: HotwordConfig = HotwordConfig()
