"""A finished run's sets as the LLM pass gets them: lattices, under a list of some size."""

import json
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from call_clips import name_in

from csasr.data.cuts import load_samples, read_cuts
from csasr.files import read_lines
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.lattice import Lattice
from csasr.lattice.rescorer import Turn
from csasr.recipe.decoding import cached_scores
from csasr.recipe.encoder_cache import load_model
from csasr.recipe.transcripts import references
from csasr.recipe.work_dir import WorkDir
from csasr.recognizer.graphs import open_graph
from csasr.rescoring.hearing import under_frames
from csasr.rescoring.shortlist import shortlist
from csasr.results import Transcript
from csasr.runtime.named_models import open_model
from csasr.scoring.comparison import paired
from csasr.scoring.score import Scores, score
from csasr.scoring.utterances import Utterance
from csasr.search.decoder import Decoder

PROMPT_HOTWORDS = 15
# Up to this many distractors are drawn for each utterance. More make one list with all the names.
OWN_LIST = 100

COLUMNS = "MER | Hindi | English | B-MER | Hindi | English | Against the first pass"


@dataclass
class Condition:
    """`names` are those that each utterance has, and `lists` what the first pass was given."""

    turns: list[Turn]
    refs: dict[str, Utterance]
    names: dict[str, list[str]]
    lists: dict[str, list[str]]

    def score(self, words: Iterable[Transcript], lists: Mapping[str, list[str]]) -> Scores:
        """B-MER counts the words of `lists`."""
        ids = [turn.id for turn in self.turns]
        hyps = {id: Utterance.from_transcript(id, own) for id, own in zip(ids, words, strict=True)}
        if all(own == lists[ids[0]] for own in lists.values()):
            return score(self.refs, hyps, lists[ids[0]])
        return score({id: replace(ref, hotwords=lists[id]) for id, ref in self.refs.items()}, hyps)

    def lattices(self) -> dict[str, Lattice]:
        return {turn.id: turn.lattice for turn in self.turns}


def first_pass(work: WorkDir, name: str, distractors: int | None, data: Path) -> Condition:
    """Decode a set with its names among so many distractors, or with no list.

    Real speech gets the starter model with its own graph and scales, as `csasr transcribe` does.
    """
    cuts, is_real = read_cuts(work.cuts, name), name.startswith("real")
    folder = open_model() if is_real else work.model
    graph = open_graph(folder, None if is_real else work.graph)
    decoder = Decoder(graph, folder.tokens, folder.tuning.search, folder.info.frame_shift)
    batches = cached_scores(work, load_model(work), name, cuts).batches(folder.tuning.prior_scale)
    scores = {id: own for batch in batches for id, own in batch.items()}
    names, spare = _names(work, name, data), read_lines(work.corpus / "distractors.txt")
    everything = list(dict.fromkeys(phrase for own in names.values() for phrase in own))
    turns, lists = [], {}
    for cut in cuts:
        if distractors is None:
            listed = []
        elif distractors <= OWN_LIST:
            listed = names[cut.id] + random.Random(cut.id).sample(spare, distractors)
        else:
            listed = everything + spare[:distractors]
        bias = compile_hotwords(listed, folder) if listed else None
        [lattice] = decoder.decode([scores[cut.id]], hotwords=bias)
        few = shortlist(bias, scores[cut.id], lattice, folder.tokens, PROMPT_HOTWORDS)
        turns.append(Turn(cut.id, lattice, (), under_frames(load_samples(cut), lattice), few))
        lists[cut.id] = listed
    return Condition(turns, references(cuts), names, lists)


def _names(work: WorkDir, name: str, data: Path) -> dict[str, list[str]]:
    """Of the real clips, each of `localities` has one name, and the others count as having none."""
    places = {row.split("\t")[0] for row in read_lines(data / "speech/localities/utts.tsv")}
    return {
        row["id"]: [name_in(row["text"])] if row["id"] in places else row.get("names", [])
        for row in map(json.loads, read_lines(work.corpus / f"{name}.jsonl"))
    }


def cells(scores: Scores, against: Scores | None = None) -> str:
    """Return MER and B-MER, in all and by language, and MER's paired change in percent."""
    rates = scores.to_json()
    keys = "mer", "hi_mer", "en_mer", "b_mer", "hi_b_mer", "en_b_mer"
    row = ["-" if rates.get(key) is None else f"{rates[key]:.1f}" for key in keys]
    if against is None:
        return " | ".join([*row, ""])
    ratio = paired([scores], [against], "mer")[1]
    value, low, high = (100 * (own - 1) for own in (ratio.value, *ratio.interval))
    return " | ".join([*row, f"{value:+.1f}% ({low:+.1f} to {high:+.1f})"])
