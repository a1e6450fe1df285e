"""A function's scores on disk, kept for as long as the files that it read stay the same."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from csasr.cache import cache_folder
from csasr.rescoring.sources import Sources, unchanged

logger = logging.getLogger(__name__)

MAX_BYTES = 500_000_000
_FILE = "scores-1.sqlite"


def digest(*values: Any) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=12).hexdigest()


class ScoreCache:
    """A row holds one utterance's scores. Without a version, nothing is stored."""

    def __init__(self, version: str | None) -> None:
        self._version = version
        self._sources = Sources()
        self._warned = False

    def get(
        self, keys: Sequence[tuple[str, str]], compute: Callable[[list[int]], list[float]]
    ) -> list[float]:
        """Return the score of each (utterance, hypothesis). `compute` gets the places of others."""
        if self._version is None:
            return compute(list(range(len(keys))))
        rows: dict[str, Any] = {utterance: {"sources": {}, "scores": {}} for utterance, _ in keys}
        with self._database() as database:
            for utterance in rows:
                query = "SELECT value FROM scores WHERE version = ? AND utterance = ?"
                for (value,) in database.execute(query, (self._version, utterance)):
                    if unchanged((row := json.loads(value))["sources"]):
                        rows[utterance] = row

        if lacking := [i for i, (own, key) in enumerate(keys) if key not in rows[own]["scores"]]:
            with self._sources.watching():
                scores = compute(lacking)
            for i, score in zip(lacking, scores, strict=True):
                rows[keys[i][0]]["scores"][keys[i][1]] = score
            self._store({keys[i][0]: rows[keys[i][0]] for i in lacking})
        return [rows[utterance]["scores"][key] for utterance, key in keys]

    def _store(self, rows: dict[str, Any]) -> None:
        with self._database() as database:
            for utterance, row in rows.items():
                row["sources"] |= self._sources.stamps
                values = self._version, utterance, json.dumps(row)
                database.execute("REPLACE INTO scores VALUES (?, ?, ?)", values)
            size, pages, free = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_size", "page_count", "freelist_count")
            )
            if size * (pages - free) > MAX_BYTES:
                middle = "SELECT avg(rowid) FROM scores"
                database.execute(f"DELETE FROM scores WHERE rowid < ({middle})")

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Yield a transaction. If the cache fails, the block ends early and the job goes on."""
        path = cache_folder() / _FILE
        try:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
            connection = _connect(str(path))
        except sqlite3.Error as error:
            self._give_up(error)
            connection = _connect(":memory:")
        try:
            with closing(connection), connection:
                yield connection
        except (sqlite3.Error, ValueError, KeyError) as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        """Remove a damaged file, so that the next batch starts a new one."""
        path = cache_folder() / _FILE
        if not isinstance(error, sqlite3.OperationalError):
            with suppress(OSError):
                path.unlink()
        if not self._warned:
            logger.warning("%s: cannot be used (%s), so scores are computed again", path, error)
        self._warned = True


def _connect(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    connection.execute(
        "CREATE TABLE IF NOT EXISTS scores (version, utterance, value, UNIQUE (version, utterance))"
    )
    return connection
