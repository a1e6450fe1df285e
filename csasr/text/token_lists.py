"""The token lists of other toolkits' CTC models."""

import json
import re
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

from csasr.errors import CsasrError
from csasr.files import read_lines, read_text
from csasr.text.tokens import WORD_START

MAX_TOKENS = 100_000

_NUMBERED = re.compile(r"(\S*)\s+(\d{1,9})\s*")
_SCORED = re.compile(r"(\S+)\t-?[\d.]+(?:e-?\d+)?\s*")
_DISAMBIGUATION = re.compile(r"#\d+")
_FORMS = "Give a tokens.txt, a vocab.json, a NeMo config or a SentencePiece model."


def read_token_list(path: Path) -> list[str]:
    """Return a model's symbols in the order of its output columns. Blank may be missing."""
    suffix = path.suffix.lower()
    if suffix == ".model":
        pieces = read_sentencepiece(path)
        symbols = pieces.id_to_piece(list(range(len(pieces))))
    elif suffix in (".json", ".yaml", ".yml"):
        symbols = _from_document(path)
    else:
        symbols = _from_lines(path)
    while symbols and _DISAMBIGUATION.fullmatch(symbols[-1]):
        symbols.pop()
    if not 2 <= len(symbols) <= MAX_TOKENS:
        raise CsasrError(f"{path}: lists {len(symbols)} tokens, not 2 to {MAX_TOKENS:,}. {_FORMS}")
    return symbols


def read_sentencepiece(path: Path) -> SentencePieceProcessor:
    try:
        return SentencePieceProcessor(model_file=str(path))
    except (OSError, RuntimeError) as error:
        raise CsasrError(f"{path}: cannot be read as a SentencePiece model.") from error


def _from_lines(path: Path) -> list[str]:
    """Read lines of a symbol and its id, of a piece and its score, or of a symbol alone."""
    lines = read_lines(path)
    rows = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    if rows and all(_SCORED.fullmatch(row) for _, row in rows) and "\t-" in rows[-1][1]:
        return [row.split()[0] for _, row in rows]
    if all(len(row.split()) == 1 for _, row in rows):
        # A line of one space is a character model's word delimiter, unless it has another.
        is_delimited = any(row == "|" or row.startswith((WORD_START, "##")) for _, row in rows)
        return [
            line.strip() or " " for line in lines if line.strip() or (line and not is_delimited)
        ]
    ids: dict[int, str] = {}
    for number, row in rows:
        match = _NUMBERED.fullmatch(row) or _NUMBERED.fullmatch(f" {row}")
        if not match or int(match[2]) in ids:
            cause = f"the id {match[2]} is taken" if match else "not a token and its id"
            raise CsasrError(f"{path}:{number}: '{row[:60]}': {cause}. {_FORMS}")
        ids[int(match[2])] = match[1] or " "
    return _in_order(ids, path)


def _from_document(path: Path) -> list[str]:
    """Read a list, a mapping of symbols to ids, or a NeMo config that holds the list."""
    import yaml

    text = read_text(path)
    try:
        # The base loader leaves every scalar a string, so that the letter n is not `False`.
        is_json = path.suffix.lower() == ".json"
        found: Any = json.loads(text) if is_json else yaml.load(text, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise CsasrError(f"{path}: {' '.join(str(error).split())}. {_FORMS}") from error
    for key in ("model", "aux_ctc", "decoder", "vocabulary", "labels", "vocab"):
        if isinstance(found, dict) and isinstance(found.get(key), dict | list):
            found = found[key]
    if isinstance(found, list) and all(isinstance(symbol, str) for symbol in found):
        return found
    if isinstance(found, dict) and all(isinstance(number, int) for number in found.values()):
        added = path.with_name("added_tokens.json")
        if path.name == "vocab.json" and added.is_file():
            found |= _added_tokens(added)
        return _in_order({number: symbol for symbol, number in found.items()}, path)
    raise CsasrError(f"{path}: holds neither a list of tokens nor their ids. {_FORMS}")


def _added_tokens(path: Path) -> dict[str, int]:
    """Read the tokens that transformers puts after those of `vocab.json`."""
    try:
        return {symbol: int(number) for symbol, number in json.loads(read_text(path)).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise CsasrError(f"{path}: is not a mapping of tokens to ids. Copy it again.") from error


def _in_order(symbols: dict[int, str], path: Path) -> list[str]:
    if missing := [number for number in range(len(symbols)) if number not in symbols]:
        raise CsasrError(f"{path}: no token has the id {missing[0]}. Ids must count from 0.")
    return [symbols[number] for number in range(len(symbols))]
