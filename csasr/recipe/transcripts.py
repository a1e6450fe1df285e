"""The references of prepared cuts, and files of hypotheses."""

import json
from collections.abc import Iterable
from pathlib import Path

from lhotse import MonoCut

from csasr.files import replacing
from csasr.results import Transcript
from csasr.scoring.utterances import Utterance


def references(cuts: Iterable[MonoCut]) -> dict[str, Utterance]:
    """Return each cut's words, with their true languages and times if the corpus gave them."""
    refs = {}
    for cut in cuts:
        said = cut.supervisions[0]
        if words := said.custom.get("words"):
            pieces, languages = ([word[key] for word in words] for key in ("word", "lang"))
            times = [(word["start"], word["end"]) for word in words]
            refs[cut.id] = Utterance.from_pieces(
                cut.id, said.text, pieces, languages, times, said.speaker
            )
        else:
            refs[cut.id] = Utterance.from_text(cut.id, said.text, said.speaker)
    return refs


def write_transcripts(path: Path, transcripts: Iterable[tuple[str, Transcript]]) -> None:
    """Write the JSON lines that `csasr score` reads."""
    with replacing(path) as new, new.open("w", encoding="utf-8") as file:
        for id, transcript in transcripts:
            print(json.dumps({"id": id, **transcript.to_json()}, ensure_ascii=False), file=file)
