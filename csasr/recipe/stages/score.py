"""Stage 8: score every method on every held-out set, and write the report."""

import json
from itertools import product
from pathlib import Path

from csasr.data.cuts import read_cuts
from csasr.files import replacing
from csasr.recipe.config import RecipeConfig
from csasr.recipe.published import compare
from csasr.recipe.report_index import index_run, index_set
from csasr.recipe.stamps import stage_folder
from csasr.recipe.transcripts import references
from csasr.recipe.work_dir import WorkDir
from csasr.report.page import write_report
from csasr.report.run import INDEX_NAME, Run
from csasr.report.systems import System
from csasr.scoring.icefall import write_results
from csasr.scoring.score import score
from csasr.scoring.utterances import read_utterances
from csasr.text.hotwords import read_hotwords


def run(config: RecipeConfig, work: WorkDir) -> None:
    listed = work.hotwords(config.score.hotwords)
    hotwords = [hotword.phrase for hotword in read_hotwords(listed)] if listed else None
    results, sets, hyps = {}, {}, {}
    with stage_folder(work, work.results) as folder:
        for name in work.held_out():
            cuts = read_cuts(work.cuts, name)
            refs = references(cuts)
            stages = product(config.decode.methods, (work.decode, work.rescore))
            files = filter(Path.exists, (stage / name / f"{m}.jsonl" for m, stage in stages))
            scores = {path: score(refs, read_utterances(path), hotwords) for path in files}
            hyps[name] = list(scores)
            write_results(folder, name, {path.stem: own for path, own in scores.items()})
            results[name] = {path.stem: own.to_json() for path, own in scores.items()}
            sets[name] = index_set(work, cuts, refs, scores)
        if config.score.published:
            table = compare(work, config.score.published, hyps)
            (folder / work.published_file.name).write_text(table, encoding="utf-8")
        finished = Run(work.root, index_run(config, work, sets))
        (folder / INDEX_NAME).write_text(finished.index.model_dump_json(), encoding="utf-8")
        system = System(finished, finished.choose_method(config.report.method))
        write_report(work.report_file, [system], config.report)
    with replacing(work.results_file) as new:
        new.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
