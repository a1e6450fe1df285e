"""What transcribers and toolkits put in brackets among the words: `[noise]`, `<s>`, `(laughs)`."""

import re

UNINTELLIGIBLE = "<unintelligible>"

ANNOTATION = re.compile(
    r"\[[^\[\]]{1,60}\]|<(?![\s\d=])[^<>]{1,60}>|\{[^{}]{1,60}\}"
    r"|\(\(\s*\)\)|\([^()]{1,30}\)|\*[^*]{1,30}\*|!SIL\b"
)

_UNINTELLIGIBLE = re.compile(
    r"(unintelligible|inaudible|indistinct|indiscernible|unclear|unk|oov|foreign|xxx+|अस्पष्ट)"
    r"( speech| words?)?"
)
_NOISE = re.compile(
    r"((background|spoken|vocali[sz]ed|line|static|dog|baby|phone|hold|long|short|heavy) )?"
    r"(nois[ey]s?|laugh(s|ing|ter)?|chuckl(es?|ing)|giggl(es?|ing)|cough(s|ing)?|sneez(es?|ing)"
    r"|breath(s|es?|ing)?|inhal(es?|ing)|exhal(es?|ing)|sigh(s|ing)?|sniff(s|ing)?|cr(ies|ying)"
    r"|clears throat|throat clearing|lip ?smack|smack|click(s|ing)?|beep(s|ing)?|ring(s|ing)"
    r"|bark(s|ing)|music|applause|silence|sil|pause|static|cross ?talk|overlap|babble|dtmf"
    r"|hesitation|filler|no speech|blank audio|spn|nsn|ह[ँं]सी|ह[ँं]सते हुए|खा[ँं]सी|शोर|संगीत)"
)
_MARKER = re.compile(r"</?s>|<(eps|blk|blank|sos/eos)>|\[[a-z]{2}(-latn)?\]|</?[a-z]{2}>")


def meaning(annotation: str) -> str | None:
    """Return the text that a match of `ANNOTATION` stands for, or None for an unknown tag.

    Round brackets and asterisks hold ordinary speech unless they hold a known tag.
    """
    name = " ".join(re.sub(r"[\[\]<>{}()*!/_.:\d-]", " ", annotation.lower()).split())
    if _UNINTELLIGIBLE.fullmatch(name) or annotation.startswith("((") or name.startswith("??"):
        return UNINTELLIGIBLE
    if _NOISE.fullmatch(name) or _MARKER.fullmatch(annotation.lower()):
        return ""
    return annotation if annotation[0] in "(*" else None
