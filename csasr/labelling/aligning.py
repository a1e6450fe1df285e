"""Find a whole call's transcript in its audio, phrase by phrase.

The recogniser's words anchor each passage in the transcript. Only the words around that place are
then fitted to the passage's frames, so the cost grows with the call's length and not its square.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from csasr.data.spool import Spool
from csasr.graph.lexicon import Lexicon
from csasr.labelling.anchors import find_anchors
from csasr.labelling.fitting import Fitted, Window, fit
from csasr.labelling.phrases import Phrase, between_pauses, joined, quiet_frames
from csasr.labelling.transcripts import Line
from csasr.recognizer.passages import HeardPassage
from csasr.recognizer.vocabulary import spell_outside_words
from csasr.runtime.model_folder import ModelFolder
from csasr.text.normalise import UNINTELLIGIBLE, normalise
from csasr.text.tagged_word import TaggedWord
from csasr.text.tagger import tag_words

MAX_MISFIT = 12.0
NOT_FOUND = "text not found"

# Words to search beyond the anchors on each side of a passage, and in all.
_SLACK, _MAX_WINDOW = 20, 1000
# Some word of the window is near to any short sound, so so few words must fit twice as well.
_SHORT = 2
# So few words, missing beside a phrase, may have been said in it too faintly for the model.
_FAINT = 2
# Nats. A path would rather start and end where a line does than lose a faint word.
_MID_LINE, _GOING_BACK, _PASSING_A_WORD = 12.0, 3.0, 0.01
_USUAL_MISFIT = 40.0  # Nats a second.


class _Written(NamedTuple):
    word: str
    as_heard: str  # In the model's spelling.
    line: int


class _Found(NamedTuple):
    phrase: Phrase
    words: list[int]


class Aligner:
    def __init__(self, model: ModelFolder) -> None:
        self._model, self._shift = model, model.info.frame_shift
        self._known = Lexicon.read(model.exported(model.lexicon_file), model.tokens)
        self._letters = np.array([len(model.tokens.spell([t])) for t in range(len(model.tokens))])
        self._letters[list(model.tokens.silent)] = 0

    def align(self, passages: Iterable[HeardPassage], lines: Sequence[Line]) -> list[Phrase]:
        """Return the call's phrases with their misfits, and the text that none of them holds."""
        written = [word for number, line in enumerate(lines) for word in self._words(line, number)]
        lexicon = spell_outside_words({own.word for own in written}, self._model, self._known)
        channels: dict[int, Spool[HeardPassage]] = {}
        for passage in passages:
            channels.setdefault(passage.channel, Spool()).append(passage)
        found: list[_Found] = []
        for channel, own in channels.items():
            allowed = [len(channels) == 1 or line.channel in (None, channel) for line in lines]
            mine = [at for at, word in enumerate(written) if allowed[word.line]]
            spans, reached = _spans(own, [written[at].as_heard for at in mine]), 0
            for passage, span in zip(own, spans, strict=True):
                near, quiet = mine[span], quiet_frames(passage, self._shift)
                window = _window([written[at] for at in near], lexicon, reached - span.start)
                sounds = fit(passage.log_probs, quiet, self._letters, window)
                ends = [span.start + sound.word + 1 for sound in sounds if sound.word is not None]
                reached = max(ends, default=reached)
                found += self._phrases(passage, sounds, near, written, lines)
        return _with_missing_text(found, written, lines)

    def _words(self, line: Line, number: int) -> list[_Written]:
        words = normalise(line.text)
        spelt = self._model.spelling.apply(list(map(TaggedWord, words, tag_words(words))))
        return [_Written(word, own.word, number) for word, own in zip(words, spelt, strict=True)]

    def _phrases(
        self,
        passage: HeardPassage,
        sounds: Sequence[Fitted],
        window: Sequence[int],
        written: Sequence[_Written],
        lines: Sequence[Line],
    ) -> Iterator[_Found]:
        offset, shift = passage.start, self._shift
        timed = [
            s._replace(start=offset + s.start * shift, end=offset + s.end * shift) for s in sounds
        ]
        for start, end, run in between_pauses(timed, passage, shift):
            fitted = [sound.word for sound in run if sound.word is not None]
            words = [window[at] for at in fitted]
            heard = (w.word for w in passage.transcript.words if w.start < end and w.end > start)
            unheard = Counter(written[at].as_heard for at in words) - Counter(heard)
            doubted = [s.word is None or written[window[s.word]].as_heard in unheard for s in run]
            misfit = _worst_stretch(run, doubted)
            problem = None
            if not words:
                problem = "speech without text"
            elif any(after - before > 1 for before, after in pairwise(fitted)):
                problem = "words not heard"
            speakers = {lines[written[at].line].speaker for at in words}
            speaker = speakers.pop() if len(speakers) == 1 else None
            shown = window[fitted[0] : fitted[-1] + 1] if fitted else []
            text = " ".join(written[at].word for at in shown)
            score = round(misfit * (2 if len(words) <= _SHORT else 1), 1)
            yield _Found(Phrase(passage.channel, start, end, text, score, speaker, problem), words)


def judge_alignment(phrases: Iterable[Phrase], max_misfit: float = MAX_MISFIT) -> list[Phrase]:
    judged = (
        p if p.problem or p.score <= max_misfit else replace(p, problem="other words heard")
        for p in phrases
    )
    return joined(judged, lower_is_worse=False)


def _worst_stretch(sounds: Sequence[Fitted], doubted: Sequence[bool]) -> float:
    """Return the most nats by which consecutive sounds misfit, beyond what right words do."""
    worst = so_far = 0.0
    for sound, counts in zip(sounds, doubted, strict=True):
        so_far = max(0, so_far + counts * sound.misfit - _USUAL_MISFIT * (sound.end - sound.start))
        worst = max(worst, so_far)
    return worst


def _window(words: Sequence[_Written], lexicon: Lexicon, reached: int) -> Window:
    """The passage before has reached that word. Of equal lines, the next one is likeliest."""
    lines = [None, *(word.line for word in words), None]
    ends = np.array([_MID_LINE * (before == after) for before, after in pairwise(lines)])
    ahead = np.arange(len(ends)) - reached
    starts = ends + _GOING_BACK * (ahead < 0) + _PASSING_A_WORD * np.abs(ahead)
    return Window([lexicon[word.word] for word in words], starts, ends)


def _spans(passages: Iterable[HeardPassage], written: Sequence[str]) -> Iterator[slice]:
    """Yield the words that each passage may hold: those between the anchors on either side."""
    heard, bounds = [], [0]
    for passage in passages:
        heard += [word.word for word in passage.transcript.words]
        bounds.append(len(heard))
    anchors = [(-1, 0), *find_anchors(heard, written), (len(heard), len(written))]
    for first, last in pairwise(bounds):
        inside, after = bisect_left(anchors, (first, 0)), bisect_left(anchors, (last, 0))
        start, end = anchors[inside - 1][1] - _SLACK, anchors[after][1] + _SLACK
        if inside < after:
            start = max(start, anchors[inside][1] - _MAX_WINDOW // 2)
        yield slice(max(0, start), min(end, max(0, start) + _MAX_WINDOW))


def _with_missing_text(
    found: Sequence[_Found], written: Sequence[_Written], lines: Sequence[Line]
) -> list[Phrase]:
    """Add each run of a line's words that is in no phrase, and doubt the phrases beside it."""
    phrases = [own.phrase for own in found]
    owners: dict[int, int] = {}
    for number, own in enumerate(found):
        for pair in {(owners[at], number) for at in own.words if at in owners}:
            for one in [one for one in pair if phrases[one].score > MAX_MISFIT] or pair:
                phrases[one] = replace(phrases[one], problem="text found twice")
        owners |= dict.fromkeys(own.words, number)
    runs = groupby(range(len(written)), key=lambda at: (at in owners, written[at].line))
    for run, line in ((list(run), line) for (is_found, line), run in runs if not is_found):
        words = [written[at].word for at in run]
        for beside in run[0] - 1, run[-1] + 1:
            touches = beside in owners and written[beside].line == line
            if touches and (len(run) <= _FAINT or UNINTELLIGIBLE in words):
                phrase = phrases[owners[beside]]
                phrases[owners[beside]] = replace(phrase, problem="words not heard")
        before = found[owners[run[0] - 1]].phrase if run[0] - 1 in owners else None
        missing = phrases[-1] if len(phrases) > len(found) else None
        near = (before or missing or Phrase(0, 0, 0, "", 0)).end
        _, speaker, channel = lines[line]
        phrases.append(Phrase(channel or 0, near, near, " ".join(words), 0, speaker, NOT_FOUND))
    return phrases
