"""What the folders of graphs and of lattices share: a header, and being replaced safely."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from csasr.errors import CsasrError
from csasr.files import DISK_FULL, check_replaceable, read_text, replacing
from csasr.text.tokens import TokenTable


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder.

    Attributes:
        kind: What it holds, for messages and for the header's name.
        version: The only format version that is read and written.
        files: Glob patterns for the files that belong to it, besides the header.
        remedy: What a user does about a bad one.
    """

    kind: str
    version: int
    files: tuple[str, ...]
    remedy: str

    @property
    def header_name(self) -> str:
        return f"csasr-{self.kind}.json"

    def error(self, path: Path, cause: str) -> CsasrError:
        return CsasrError(f"{path}: {cause}. {self.remedy}")

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder that replaces `folder` on success, keeping a user's own files."""
        patterns = (self.header_name, *self.files)

        def ours(parent: str, names: list[str]) -> list[str]:
            at_top = Path(parent) == folder
            return [name for name in names if at_top and any(map(Path(name).match, patterns))]

        try:
            check_replaceable(folder, self.header_name)
            with replacing(folder) as partial:
                partial.mkdir()
                yield partial
                if folder.exists():
                    shutil.copytree(folder, partial, symlinks=True, ignore=ours, dirs_exist_ok=True)
        except OSError as error:
            if error.errno in DISK_FULL:
                raise
            raise CsasrError(f"{folder}: cannot be written: {error.strerror or error}") from error

    def write_header(self, folder: Path, token_digest: str, fields: Mapping[str, Any]) -> None:
        header = {"format_version": self.version, "token_digest": token_digest, **fields}
        with replacing(folder / self.header_name) as partial:
            partial.write_text(json.dumps(header, indent=2) + "\n", encoding="utf-8")

    def read_header(
        self, folder: Path, fields: Mapping[str, type], tokens: TokenTable | None
    ) -> dict[str, Any]:
        """Return a header that has these fields and, given tokens, was made for them."""
        path = folder / self.header_name
        if not path.is_file():
            cause = f"it has no {path.name}" if folder.is_dir() else "there is no such folder"
            raise self.error(folder, f"holds no {self.kind}: {cause}")
        try:
            header = json.loads(read_text(path))
        except json.JSONDecodeError as error:
            raise self.error(path, f"line {error.lineno} is not JSON: {error.msg}") from error
        except (ValueError, RecursionError) as error:
            raise self.error(path, "is damaged") from error
        version = header.get("format_version") if isinstance(header, dict) else None
        if version != self.version:
            raise self.error(path, f"has format version {version}, but csasr reads {self.version}")
        for name, kind in {"token_digest": str, **fields}.items():
            if not isinstance(header.get(name), kind):
                raise self.error(path, f"'{name}' is missing or damaged")
        if tokens is not None and header["token_digest"] != tokens.digest:
            raise self.error(
                folder,
                f"was made for another model's tokens (digest {header['token_digest']}, "
                f"while this model's is {tokens.digest})",
            )
        return header
