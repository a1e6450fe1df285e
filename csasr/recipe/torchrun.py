"""The recipe under torchrun: the first process runs the stages, and the others join to train."""

import logging
from collections.abc import Callable

from csasr.recipe.config import RecipeConfig
from csasr.recipe.stages.train import train
from csasr.recipe.work_dir import WorkDir
from csasr.training.team import Team


def run_in_team(run_stages: Callable[[], None], config: RecipeConfig, work: WorkDir) -> bool:
    """Return whether this process is the one that ran the stages."""
    team = Team.join()
    if team.leads:
        run_stages()
        if Team.current().size > 1:  # Stage 3 has not run, so the others still wait.
            team.gather(False)
            team.leave()
    else:
        logging.getLogger("csasr").setLevel(logging.ERROR)
        if team.gather(None)[0]:
            train(config, work, team)
        team.leave()
    return team.leads
