"""Train the LLM briefly with one thing changed at a time, and measure each with 15 distractors.

    python benchmarks/llm_ablations.py CONFIG WORK --data DATA [--arms NAME...]

WORK is a run of CONFIG up to stage 6. Each arm is tuned on `dev` and measured on `test`. Its loss
is that of the references given their speech, in nats for each word, in all and for the names.
"""

# ruff: noqa: E402
import argparse
from pathlib import Path

from csasr.cli.cpu import tune_for_training

tune_for_training()

import numpy as np
import torch
from llm_turns import COLUMNS, Condition, cells, first_pass

from csasr.lattice.rescorer import Turn
from csasr.lattice.tuning import tune_scales
from csasr.llm.hearing import Hearing
from csasr.llm.lists import listed_words
from csasr.llm.prompt import Prompt
from csasr.llm.second_pass import LlmPass
from csasr.recipe.config_file import load_config
from csasr.recipe.llm_methods import tune_llm
from csasr.recipe.llm_training import train_llm
from csasr.recipe.work_dir import WorkDir

BRIEF = ["llm.train.epochs=1", "llm.train.text_sentences=2000"]
ARMS = {
    "base": [],
    "one-expert": ["llm.model.adaptor={experts: 1, top: 1, hidden: 1024}"],
    "no-language-head": ["llm.train.language_weight=0"],
    "no-bias-loss": ["llm.train.bias_weight=0"],
    "frames": ["llm.model.speech=frames", "llm.model.adaptor.parts=8"],
}
DISTRACTORS = 15


def losses(hearing: Hearing, test: Condition) -> str:
    network, each, named = hearing.network, [], []

    def note(turn: Turn) -> None:
        prompt, words = Prompt(network.vocabulary, turn.hotwords), test.refs[turn.id].words
        sizes = prompt.add_text(prompt.open(hearing.speech(turn)), words)
        parts = torch.split(-network(prompt)[0], [*sizes, 1])
        each.extend(part.sum().item() for part in parts)
        named.extend([*listed_words(words, test.names[turn.id]), False])

    hearing.over(test.turns, note)
    return f"{np.mean(each):.2f} | {np.mean(each, where=named):.2f}"


def main(args: argparse.Namespace) -> None:
    work = WorkDir(args.work)
    dev, test = (first_pass(work, name, DISTRACTORS, args.data) for name in ("dev", "test"))
    scales = tune_scales(dev.lattices(), dev.refs).scales
    first = test.score((turn.lattice.best_path(scales) for turn in test.turns), test.lists)
    print(f"| Arm | Loss | Of names | {COLUMNS} |\n| First pass | | | {cells(first)} |")
    for arm in args.arms:
        config = load_config(args.config, BRIEF + ARMS[arm])
        network = train_llm(config, work)
        network.merge_lora()
        llm = LlmPass(Hearing(network, args.threads), config.llm.second_pass)
        llm.scales = tune_llm(
            {"": dict(zip(dev.lattices(), llm(dev.turns), strict=True))}, dev.refs
        )
        scores = test.score((lattice.best_path() for lattice in llm(test.turns)), test.lists)
        print(f"| {arm} | {losses(llm.hearing, test)} | {cells(scores, first)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--threads", type=int, default=0, help="of the encoder")
    main(parser.parse_args())
