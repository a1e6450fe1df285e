"""Measure the LLM pass against the first pass with the same list.

    python benchmarks/llm.py WORK --data DATA [--sets test real-mixed] [--distractors 15 5000]
        [--parts pass unlisted swapped generate speed]

WORK is a finished run of `conf/llm.yaml`, and DATA the folder of public corpora. The LLM has the
scales that the run gave it. On synthetic speech, the first pass is tuned again on `dev` for each
size of list, with the weight of its hotwords.
"""

# ruff: noqa: E402
import argparse
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from csasr.cli.cpu import tune_for_training

tune_for_training()

import torch
from llm_turns import COLUMNS, Condition, cells, first_pass

from csasr.audio.reading import SAMPLE_RATE
from csasr.lattice.nbest import nbest
from csasr.lattice.rescorer import Turn
from csasr.lattice.tuning import tune_scales
from csasr.llm.generation import Generation
from csasr.llm.hearing import Hearing
from csasr.llm.loading import load_llm
from csasr.llm.prompt import Prompt
from csasr.llm.second_pass import LlmPass
from csasr.llm.speech import Speech
from csasr.recipe.work_dir import WorkDir
from csasr.results import Transcript

PARTS = "pass", "unlisted", "swapped", "generate", "speed"
TIMED_UTTERANCES = 20


class Swapped(Hearing):
    """Hears the next utterance in place of each: all its embeddings, or only its frames."""

    def __init__(self, hearing: Hearing, turns: list[Turn], whole: bool) -> None:
        vars(self).update(vars(hearing))
        by_length = sorted(turns, key=lambda turn: len(turn.samples))
        others = [*by_length[1:], by_length[-2]]
        self._others = {turn.id: other for turn, other in zip(by_length, others, strict=True)}
        self._whole = whole

    def speech(self, turn: Turn) -> Speech:
        other = self._others[turn.id]
        return super().speech(other if self._whole else turn._replace(samples=other.samples))


def systems(
    llm: LlmPass, listed: Condition, unlisted: Callable[[], Condition], parts: list[str]
) -> Iterator[tuple[str, list[Transcript]]]:
    def words(rescorer: LlmPass | Generation, turns: list[Turn]) -> list[Transcript]:
        return [lattice.best_path() for lattice in rescorer(turns)]

    if "pass" in parts:
        yield "Second pass", words(llm, listed.turns)
    if "unlisted" in parts:
        yield "First pass, no list", [turn.lattice.best_path() for turn in unlisted().turns]
        yield "Second pass, no list", words(llm, unlisted().turns)
    if "swapped" in parts:
        for title, whole in ("another's speech", True), ("another's frames", False):
            deaf = LlmPass(Swapped(llm.hearing, listed.turns, whole), llm.config, llm.scales)
            yield f"Second pass, {title}", words(deaf, listed.turns)
    if "generate" in parts:
        yield "Generation", words(Generation(llm.hearing, llm.config), listed.turns)


def plain_nbest(llm: LlmPass, turn: Turn) -> None:
    """Give the same two scores to the same paths, each after its own copy of the prompt.

    They go through the LM as one padded batch, and only their own tokens get logits.
    """
    network, speech, rows, lengths = llm.hearing.network, llm.hearing.speech(turn), [], []
    for path in nbest(turn.lattice, n=llm.config.num_paths):
        for own in speech, None:
            prompt = Prompt(network.vocabulary, turn.hotwords)
            prompt.add_text(prompt.open(own), path.text.split())
            rows.append(network.embed(prompt))
            lengths.append(len(prompt.targets))
    padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    states = network.lm.get_decoder()(inputs_embeds=padded, use_cache=False).last_hidden_state
    ends = map(len, rows)
    network.log_probs(
        torch.cat([s[e - n : e] for s, e, n in zip(states, ends, lengths, strict=True)])
    )


def speed(llm: LlmPass, turns: list[Turn]) -> str:
    """The two take turns on each utterance, and both times include the encoder."""
    turns, spent = turns[:: max(1, len(turns) // TIMED_UTTERANCES)], [0.0, 0.0]
    jobs = llm, partial(llm.hearing.over, decode=partial(plain_nbest, llm))
    for turn in turns:
        for at, job in enumerate(jobs):
            started = time.perf_counter()
            job([turn])
            spent[at] += time.perf_counter() - started
    ours, plain = (sum(len(turn.samples) for turn in turns) / SAMPLE_RATE / own for own in spent)
    return (
        f"{ours:.1f}x real time; plain n-best scoring {plain:.2f}x: {ours / plain:.1f} times that"
    )


def main(args: argparse.Namespace) -> None:
    work = WorkDir(args.work)
    llm, decoded = load_llm(work.llm, threads=args.threads), cache(partial(first_pass, work))
    for name in args.sets:
        for size in args.distractors:
            listed, scales = decoded(name, size, args.data), None
            if not name.startswith("real"):
                dev = decoded("dev", size, args.data)
                scales = tune_scales(dev.lattices(), dev.refs).scales
            first = listed.score((t.lattice.best_path(scales) for t in listed.turns), listed.lists)
            said = [own in turn.hotwords for turn in listed.turns for own in listed.names[turn.id]]
            skipped = sum(not llm.rivals(turn.lattice) for turn in listed.turns)
            print(
                f"\n{name}, {size:,} distractors: {sum(said)} of {len(said)} names reach the "
                f"prompt, and {skipped} of {len(listed.turns)} utterances skip the pass."
            )
            print(f"| System | {COLUMNS} |\n| First pass | {cells(first)} |", flush=True)
            unlisted = partial(decoded, name, None, args.data)
            for title, words in systems(llm, listed, unlisted, args.parts):
                print(
                    f"| {title} | {cells(listed.score(words, listed.lists), first)} |", flush=True
                )
            if "speed" in args.parts:
                print(speed(llm, listed.turns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=["test"])
    parser.add_argument("--distractors", type=int, nargs="+", default=[15, 5000])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["pass", "unlisted"])
    parser.add_argument("--threads", type=int)
    main(parser.parse_args())
