"""Stage 8: score every method on every held-out set."""

import json
from itertools import product
from pathlib import Path

from csasr.data.cuts import read_cuts
from csasr.files import replacing
from csasr.recipe.config import RecipeConfig
from csasr.recipe.transcripts import references
from csasr.recipe.work_dir import WorkDir
from csasr.scoring.icefall import write_results
from csasr.scoring.score import score
from csasr.scoring.utterances import read_utterances
from csasr.text.hotwords import read_hotwords


def run(config: RecipeConfig, work: WorkDir) -> None:
    listed = work.hotwords(config.score.hotwords)
    hotwords = [hotword.phrase for hotword in read_hotwords(listed)] if listed else None
    results = {}
    with replacing(work.results) as folder:
        for name in work.held_out():
            refs = references(read_cuts(work.cuts, name))
            stages = product(config.decode.methods, (work.decode, work.rescore))
            files = filter(Path.exists, (stage / name / f"{m}.jsonl" for m, stage in stages))
            scores = {path.stem: score(refs, read_utterances(path), hotwords) for path in files}
            write_results(folder, name, scores)
            results[name] = {method: own.to_json() for method, own in scores.items()}
    with replacing(work.results_file) as new:
        new.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
