"""What every decoding method and the aligner return."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any


@dataclass(frozen=True)
class Word:
    """A word with its ISO 639 language (`hi` in either script), seconds, and a posterior."""

    word: str
    lang: str
    start: float
    end: float
    conf: float = 1.0


@dataclass(frozen=True)
class Transcript:
    """The words of one utterance or channel, in time order."""

    words: tuple[Word, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    @property
    def tagged_text(self) -> str:
        """The text with a tag before each language run: `[HI] मेरा [EN] account`."""
        runs = groupby(self.words, key=lambda word: word.lang)
        return " ".join(f"[{lang.upper()}] {Transcript(tuple(run)).text}" for lang, run in runs)

    @property
    def switch_points(self) -> list[float]:
        """The seconds at which the language changes: halfway between the two words."""
        return [(a.end + b.start) / 2 for a, b in pairwise(self.words) if a.lang != b.lang]

    def shifted(self, seconds: float) -> "Transcript":
        """Return the same words, that much later."""
        moved = (replace(w, start=w.start + seconds, end=w.end + seconds) for w in self.words)
        return Transcript(tuple(moved))

    def phrases(self, pause: float) -> list["Transcript"]:
        """Return the words in groups, split wherever nothing is said for over `pause` seconds."""
        gaps = (after.start - before.end for before, after in pairwise(self.words))
        bounds = [0, *(at for at, gap in enumerate(gaps, 1) if gap > pause), len(self.words)]
        return [Transcript(self.words[a:b]) for a, b in pairwise(bounds) if a < b]

    def to_json(self, tags: bool = False) -> dict[str, Any]:
        """Return the `text` and `words` members of a JSON line, with `tags` in the text."""
        words = [
            {
                "word": word.word,
                "lang": word.lang,
                "start": round(word.start, 3),
                "end": round(word.end, 3),
                "conf": round(word.conf, 3),
            }
            for word in self.words
        ]
        return {"text": self.tagged_text if tags else self.text, "words": words}
