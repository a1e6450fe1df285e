"""IPA for mixed-script Hinglish, as an Indian speaker would say it."""

from collections.abc import Mapping

import numpy as np
import regex

from csasr.data.synthesis import espeak

_RUNS = regex.compile(
    r"(?P<hindi>[\p{Deva}\u200c\u200d ]*\p{Deva})"
    r"|(?P<english>\p{Latn}[\p{Latn}' ]*)"
    r"|(?P<mark>[,.?!])"
)

_INDIAN_ENGLISH = {
    "tʃ": "c", "dʒ": "ɟ", "t": "ʈ", "ɾ": "ʈ", "ʔ": "ʈ", "d": "ɖ", "θ": "tʰ", "ð": "d",
    "w": "ʋ", "v": "ʋ", "ɹ": "ɾ", "n̩": "ən",
    "eɪ": "eː", "əʊ": "oː", "oʊ": "oː", "aɪ": "aːɪ", "aʊ": "aːʊ", "æ": "ɛː", "a": "ɛː", "ɐ": "ə",
    "ɑː": "aː", "ɒ": "ɔ", "ɜː": "ʌɾ", "ɚ": "əɾ", "ᵻ": "ɪ",
}  # fmt: skip

# espeak-ng reads Hindi letter by letter where people don't.
_SPOKEN_HINDI = {
    "jˌəh ": "jˌeː ", "ʋˌəh ": "ʋˌoː ", "ˈʌhə": "ˈɛh", "ˈʌhʊ": "ˈɔhɔ", "pʰ": "f", "ʂ": "ʃ",
    "q": "k", "x": "kʰ", "ɣ": "ɡ",
}  # fmt: skip


def pronounce(text: str, rng: np.random.Generator) -> str:
    """Return the phonemes of `text`, keeping its commas and stops. `rng` picks the accent."""
    english = str(rng.choice(["en", "en-us"]))
    english_accent = _INDIAN_ENGLISH if rng.random() < 0.8 else {"tʃ": "ʧ", "dʒ": "ʤ"}
    hindi_accent = {old: new for old, new in _SPOKEN_HINDI.items() if rng.random() < 0.6}
    hindi_accent["r."] = "ɽ"
    parts = []
    for run in _RUNS.finditer(text.replace("।", ".")):
        if run["hindi"]:
            parts.append(" " + _replace(espeak.phonemes(run[0], "hi") + " ", hindi_accent).strip())
        elif run["english"]:
            parts.append(" " + _replace(espeak.phonemes(run[0], english), english_accent))
        else:
            parts.append(run[0])
    return "".join(parts).strip()


def _replace(phonemes: str, sounds: Mapping[str, str]) -> str:
    return regex.sub(r"\L<old>", lambda match: sounds[match[0]], phonemes, old=sounds)
