"""WER as papers count it: against a corpus's references as written, with nothing normalised."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from csasr.data.sources import read_source
from csasr.errors import CsasrError
from csasr.recipe.work_dir import WorkDir
from csasr.scoring.alignment import CORRECT, align
from csasr.scoring.ragged import Ragged, numbering
from csasr.scoring.records import read_records
from csasr.text.normalise import normalise
from csasr.text.spelling import SpellingTable
from csasr.text.tagged_word import TaggedWord


def compare(
    work: WorkDir, published: Mapping[str, Mapping[str, float]], hyps: Mapping[str, Sequence[Path]]
) -> str:
    """Return a table for each set, given its files of hypotheses.

    The references come from the corpus, so an utterance that stage 1 dropped counts as deleted.
    """
    sources, tables = work.sources(), []
    trained = {entry.text for entry in read_source(sources["train"]).entries}
    forms = written_forms(sorted(trained), work.model.spelling)
    for name, figures in published.items():
        if name not in sources or name not in hyps:
            raise CsasrError(f"score.published: '{name}' is not one of the corpus's held-out sets.")
        refs: dict[str, str] = {}
        for entry in read_source(sources[name]).entries:
            refs.setdefault(entry.id, entry.text)
        unseen = {id: text for id, text in refs.items() if text not in trained}
        rows = [
            (f"{name}: WER on untouched references", "all", "not in train"),
            ("(utterances)", str(len(refs)), str(len(unseen))),
        ]
        for path in hyps[name]:
            said = {own.id or "": own.text.split() for own in read_records(path)}
            written = {id: [forms.get(word, word) for word in words] for id, words in said.items()}
            rows.append((path.stem, _wer(refs, written), _wer(unseen, written)))
        rows += [(f"published: {system}", f"{wer:.1f}", "-") for system, wer in figures.items()]
        tables.append("".join(f"{title:41}{whole:>12}{part:>14}\n" for title, whole, part in rows))
    return "\n".join(tables)


def written_forms(texts: Iterable[str], spelling: SpellingTable) -> dict[str, str]:
    """Map our words to their commonest forms in the training texts: `जरूर` to `ज़रूर`."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for token, count in Counter(token for text in texts for token in text.split()).items():
        if len(words := normalise(token)) == 1:
            [spelt] = spelling.apply([TaggedWord(words[0], "en" if token.isascii() else "hi")])
            forms[spelt.word][token] += count
    return {word: counts.most_common(1)[0][0] for word, counts in forms.items()}


def _wer(refs: Mapping[str, str], hyps: Mapping[str, list[str]]) -> str:
    ids = numbering()
    said = Ragged.encode([text.split() for text in refs.values()], ids)
    if not len(said.values):
        return "-"
    edits = align(said, Ragged.encode([hyps.get(id, []) for id in refs], ids), wildcard=-1)
    errors = np.count_nonzero(edits.outcomes != CORRECT) + np.count_nonzero(edits.inserted)
    return f"{100 * errors / len(said.values):.1f}"
