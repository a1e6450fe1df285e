"""Seeded damage to bytes, arrays and JSON values."""

import re

import numpy as np

_FIELDS = [
    *("", "0", "-1", "0.5", "1e-320", "1e39", "-1e999", "nan", "inf", "4294967296", "9" * 5000),
    *("\n", "\r", "\t", "\0", "\ufeff", "\u2028", "²", "१", "ि", "ß", '"', "\\", ",", "#", "-"),
    *("[", "{", "]", ":", "[]", "{}", "null", "true", "\\ud800", "&a ", "*a", "!!set ", "~x/"),
    *("<s>", "</s>", "<unk>", "<eps>", "\\end\\", "\\2-grams:", "[HI]", "../", "x" * 300),
]
_WORDS = [b"\0\0\0\0", b"\1\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80"]
_VALUES = [None, True, "", "x", "\ud800", [], [[]], {}, {"x": 1}, -1, 0, 1, 2, 7, 10**6, 10**400]
_FLOATS = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e8, -1e8, 1e-40, 0.0, -50.0]


def mutated_text(rng, data):
    """Replace, drop, repeat or copy a few fields or lines, or cut the end off."""
    parts = re.split(rb'(\s+|[,:="])' if rng.random() < 0.75 else rb"(\n)", data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, field = rng.randrange(len(parts)), rng.choice(_FIELDS).encode()
        repeated = (parts[at] or field) * (20_000 // len(parts[at] or field or b" "))
        options = [field, field, parts[at] + field, rng.choice(parts), repeated, rng.randbytes(2)]
        parts[at] = rng.choices(options, [4, 4, 3, 6, 1, 1])[0]
    text = b"".join(parts)
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


def mutated_bytes(rng, data):
    """Overwrite a few bytes, mostly near either end, where the headers are, or cut the end off."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        near = rng.randrange(min(len(data), 100))
        at = rng.choice([near, near, len(data) - 1 - near, rng.randrange(len(data))])
        new = rng.choice([rng.choice(_WORDS), rng.randbytes(1)])
        data[at : at + len(new)] = new
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.15 else data)


def mutated_array(rng, array):
    """Change a few elements or, less often, the type or shape. Most indices stay in range."""
    if rng.random() < 0.1:
        others = [np.zeros(()), np.ones(len(array)), np.full(len(array), "x"), np.array([None])]
        return rng.choice([array[:0], array[:-1], array[::-1], array[None], *others])
    array = array.copy()
    column = array[rng.choice(array.dtype.names)] if array.dtype.names else array.reshape(-1)
    for _ in range(rng.choice([1, 1, 3, len(column)])):
        odd = _FLOATS if column.dtype.kind == "f" else [-1, 0, 1, column.max() + 1, 2**31 - 1]
        value = rng.choice(odd if rng.random() < 0.5 else column)
        column[rng.randrange(len(column))] = np.array(value).astype(column.dtype)
    return array


def mutated_json(rng, value):
    """Replace or drop one member, at any depth."""
    if not (isinstance(value, dict | list) and value and rng.random() < 0.95):
        return rng.choice(_VALUES + _FLOATS)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutated_json(rng, value[key])
    return value
