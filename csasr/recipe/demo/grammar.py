"""Drawing sentences from `grammar.yaml`."""

import re
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

import yaml

from csasr.files import read_text
from csasr.text.scripts import DEVANAGARI, script_of

GRAMMAR_FILE = Path(__file__).with_name("grammar.yaml")

_CHOICE = re.compile(r"\{(?P<slot>\w+)\}|\((?P<options>[^()]*)\)")
_WORD = re.compile(r"[^\s(|)]+")
_NOT_WORDS = re.compile(r"\{\w+\}|[^\s(|]+=[^\s|)]+")
_SET_OF_PATTERN = {3: "dev", 7: "test"}


class DemoWord(NamedTuple):
    written: str
    spoken: str
    lang: str


class Grammar:
    def __init__(self) -> None:
        grammar = yaml.load(read_text(GRAMMAR_FILE), yaml.BaseLoader)  # Every value is a string.
        self.voices: dict[str, list[str]] = grammar["voices"]
        self.rare_names: dict[str, list[str]] = grammar["rare_names"]
        self.romanised: dict[str, str] = grammar["romanised"]
        self._slots: dict[str, list[str]] = grammar["slots"]
        self.patterns: dict[str, list[str]] = {name: [] for name in self.voices}
        for topic in grammar["patterns"].values():
            for index, pattern in enumerate(topic):
                self.patterns[_SET_OF_PATTERN.get(index % 8, "train")].append(pattern)
        lines = chain(*self.patterns.values(), *self._slots.values())
        # Every word but the rare names.
        self.words = sorted(
            {word for line in lines for word in _WORD.findall(_NOT_WORDS.sub(" ", line))}
        )

    def draw(
        self, pattern: str, set_name: str, rng: Random, romanised: bool
    ) -> tuple[DemoWord, ...]:
        """Return a sentence of this pattern, which may have one of the set's rare names."""

        def expand(choice: re.Match[str]) -> str:
            if choice["slot"] == "name" and set_name in self.rare_names and rng.random() < 0.5:
                return rng.choice(self.rare_names[set_name])
            options = (
                self._slots[choice["slot"]] if choice["slot"] else choice["options"].split("|")
            )
            return _CHOICE.sub(expand, rng.choice(options))

        words = []
        for word in _CHOICE.sub(expand, pattern).split():
            written, _, spoken = word.partition("=")
            spoken = spoken.replace("_", " ") or written
            lang = "hi" if script_of(spoken.lower()) == DEVANAGARI else "en"
            if romanised and lang == "hi" and spoken == written:
                written = self.romanised[written]
            words.append(DemoWord(written, spoken, lang))
        return tuple(words)
