"""Hashes of settings and files, which tell when a stage has to run again."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from csasr.errors import CsasrError
from csasr.files import size_and_time


def fingerprint(inputs: Any) -> str:
    """Hash settings, JSON values and paths. A file counts by its content, wherever it lies.

    A folder, which may hold much audio, counts by its files' names, sizes and first bytes.
    """
    text = json.dumps(inputs, default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_stats(paths: Iterable[str]) -> str:
    """Hash the names, sizes and times of any number of files. Missing ones are left out."""
    digest = hashlib.sha256()
    for path in paths:
        if own := size_and_time(path):
            digest.update(ascii((path.rpartition(os.sep)[2], *own)).encode())
    return digest.hexdigest()


def _glance(path: Path) -> tuple[str, int, str]:
    with path.open("rb") as file:
        return path.name, path.stat().st_size, hashlib.sha256(file.read(1 << 16)).hexdigest()


def _plain(value: BaseModel | Path) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if value.is_dir():
        return [_glance(path) for path in sorted(value.rglob("*")) if path.is_file()]
    if not value.is_file():
        raise CsasrError(f"{value}: no such file or folder.")
    digest = hashlib.sha256()
    with value.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
