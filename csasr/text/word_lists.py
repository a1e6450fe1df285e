"""The package's own word lists, in `words/`."""

from pathlib import Path

from csasr.files import read_lines

_WORDS = Path(__file__).with_name("words")


def word_list(name: str) -> list[list[str]]:
    """Return the words on each line of a list, leaving out its comments."""
    lines = read_lines(_WORDS / f"{name}.txt")
    return [line.split() for line in lines if line and not line.startswith("#")]
