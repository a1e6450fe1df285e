"""The methods `llm` and `llm-hb` of stage 7, which also leave the trained LLM in `exp/llm`."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from csasr.data.cuts import load_samples, read_cuts
from csasr.errors import CsasrError
from csasr.files import replacing
from csasr.hotwords.bias import compile_hotwords
from csasr.lattice.calibration import calibrate
from csasr.lattice.files import read_lattices
from csasr.lattice.lattice import HOTWORD, Lattice
from csasr.lattice.rescorer import Rescorer, Turn
from csasr.lattice.tuning import tune_scales
from csasr.llm.folder import INFO_FILE, SCORES, WEIGHTS_FILE, TunedScales, save_llm
from csasr.llm.generation import Generation
from csasr.llm.hearing import Hearing
from csasr.llm.second_pass import LlmPass
from csasr.recipe.config import RecipeConfig
from csasr.recipe.decoding import cached_scores, in_frames
from csasr.recipe.encoder_cache import load_model
from csasr.recipe.llm_training import train_llm
from csasr.recipe.transcripts import references, write_transcripts
from csasr.recipe.work_dir import WorkDir
from csasr.rescoring.hearing import under_frames
from csasr.rescoring.shortlist import shortlist
from csasr.scoring.utterances import Utterance

logger = logging.getLogger(__name__)

_FIRST_PASSES = {"llm": "1best", "llm-hb": "1best-hotwords"}


def decode_with_llm(config: RecipeConfig, work: WorkDir, folder: Path) -> None:
    """Write `<set>/<method>.jsonl` in `folder`. `llm-hb` runs only if there is a list."""
    for path in work.llm.glob("*"):
        if path.name not in (INFO_FILE, WEIGHTS_FILE):
            raise CsasrError(f"Stage 7 would delete {path}. Move it out of its folder.")
    network, settings = train_llm(config, work), config.llm.second_pass
    hearing, has_list = Hearing(network), work.hotwords(config.score.hotwords)
    methods = [method for method in _FIRST_PASSES if has_list or method == "llm"]
    if not has_list and "llm-hb" in config.decode.methods:
        logger.warning("llm-hb is left out, as there is no list. Name one in score.hotwords.")
    untuned = LlmPass(hearing, settings)
    dev = {method: dict(_decode(untuned, method, "dev", config, work)) for method in methods}
    scales = tune_llm(dev, references(read_cuts(work.cuts, "dev")))
    with replacing(work.llm) as new:
        new.mkdir()
        save_llm(new, network, settings, scales)
    network.merge_lora()
    generates = config.llm.generate
    llm = Generation(hearing, settings) if generates else LlmPass(hearing, settings, scales)
    for name in work.held_out():
        for method in filter(config.decode.methods.__contains__, methods):
            known = name == "dev" and not generates
            pairs = dev[method].items() if known else _decode(llm, method, name, config, work)
            words = (
                (id, own.best_path(scales.second_pass if known and _was_heard(own) else None))
                for id, own in pairs
            )
            write_transcripts(folder / name / f"{method}.jsonl", words)


def tune_llm(
    dev: Mapping[str, Mapping[str, Lattice]], refs: Mapping[str, Utterance]
) -> TunedScales:
    """Find one set of scales for dev's lattices under several conditions, such as lists."""
    every = {f"{name} {id}": own for name, pairs in dev.items() for id, own in pairs.items()}
    refs = {f"{name} {id}": ref for name in dev for id, ref in refs.items()}
    first = next(iter(every.values())).scales
    scales = replace(first, weights={**first.weights, **dict.fromkeys(SCORES, 0.0)})
    heard = {id: own for id, own in every.items() if _was_heard(own) and refs[id].words}
    if heard:
        # What dev's list is worth says nothing of other lists, so hotwords keep their weight.
        limits = {SCORES[0]: (0, math.inf), HOTWORD: (first.weight(HOTWORD),) * 2}
        tuned = tune_scales(heard, refs, scales, limits)
        scales = calibrate(heard, refs, tuned.scales)
        logger.info(
            "LLM: MER %.1f to %.1f on dev's %d unsure lattices of %d, with %s",
            *(tuned.first_mer, tuned.mer, len(heard), len(every), scales),
        )
    return TunedScales(first_pass=first, second_pass=scales)


def _was_heard(lattice: Lattice) -> bool:
    return SCORES[0] in lattice.scores


def _decode(
    llm: Rescorer, method: str, name: str, config: RecipeConfig, work: WorkDir
) -> Iterator[tuple[str, Lattice]]:
    cuts, folder = read_cuts(work.cuts, name), work.model
    listed = work.hotwords(config.score.hotwords) if method == "llm-hb" else None
    bias, model = compile_hotwords(listed, folder) if listed else None, load_model(work)
    scores = cached_scores(work, model, name, cuts, in_frames(config.decode.chunking, model))
    batches = scores.batches(folder.tuning.prior_scale)
    triples = zip(
        cuts,
        read_lattices(work.lattices(name, _FIRST_PASSES[method])),
        (own for batch in batches for own in batch.values()),
        strict=True,
    )
    count, title = config.llm.second_pass.hotwords, f"{method} on {name}"
    for cut, (id, lattice), log_probs in tqdm(triples, title, len(scores), False, disable=None):
        hotwords = shortlist(bias, log_probs, lattice, folder.tokens, count)
        samples = under_frames(load_samples(cut), lattice)
        yield id, llm([Turn(id, lattice, (), samples, hotwords)])[0]
