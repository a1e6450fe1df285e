"""Tell what kind of corpus a path is, and which sets it holds. No torch or Lhotse is imported."""

import logging
import re
from pathlib import Path

from csasr.data.entries import Listing
from csasr.data.formats.fields import is_file
from csasr.data.formats.json_lines import JSON_SUFFIX, read_records
from csasr.data.formats.kaldi import read_kaldi_folder
from csasr.data.formats.manifests import read_cut_manifest, read_supervision_manifest
from csasr.data.formats.shar import is_shar, read_shar
from csasr.data.formats.table import read_table
from csasr.errors import CsasrError

logger = logging.getLogger(__name__)

_KINDS = (
    "Give a Kaldi data folder (wav.scp, text), Lhotse manifests or Shar shards, "
    "a .csv, .tsv, .xlsx or .jsonl table of 'audio' and 'text', or a .yaml layout of tables."
)
_TABLE = re.compile(r"\.([ct]sv(\.gz)?|xlsx)$", re.IGNORECASE)
_LHOTSE = re.compile(r"(?:^|.*[_.-])(cuts|supervisions|recordings)(?:[_.-](.+))?")
_SET_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation", "development"], "dev"),
    **dict.fromkeys(["test", "testing", "eval"], "test"),
}


def find_sets(source: Path) -> dict[str, Path]:
    """Return the source of each set in a corpus. A corpus that is one source is the set "train".

    In a folder, each sub-folder or file that is a source is a set: `dev/`, `dev.tsv`,
    `cuts_dev.jsonl.gz`. The only name with a word such as `valid` in it becomes "dev", and so on.
    """
    if not source.is_dir() or _is_kaldi(source) or is_shar(source):
        _check_exists(source)
        return {"train": source}
    files = _manifests_in(source)
    folders = [path for path in _children(source) if _is_kaldi(path) or _manifests_in(path)]
    found = sorted(files + folders)
    if not found:
        raise CsasrError(f"{source}: no corpus found in this folder. {_KINDS}")
    if any(_role(path) for path in found):
        ignored = [path for path in files if not _role(path) and not _LHOTSE.fullmatch(_stem(path))]
    elif len(files) > 1 and not all(_LHOTSE.fullmatch(_stem(path)) for path in files):
        names = ", ".join(path.name for path in files)
        raise CsasrError(f"{source} holds several tables: {names}. Name the one to use.")
    else:
        ignored = folders if files else []
    for path in ignored:
        logger.warning("Ignoring %s: it is not named as a train, dev or test set.", path)
    return _name_sets([path for path in found if path not in ignored])


def read_source(source: Path, needs_text: bool = True) -> Listing:
    """List the utterances of one set. Without `needs_text`, transcripts are left unread."""
    _check_exists(source)
    if source.is_dir():
        if _is_kaldi(source):
            return read_kaldi_folder(source, needs_text)
        if is_shar(source):
            return read_shar(source, needs_text)
        sets = find_sets(source)
        if len(sets) > 1:
            raise CsasrError(f"{source} holds several sets: {', '.join(sets)}. Name one of them.")
        listing = read_source(next(iter(sets.values())), needs_text)
        listing.searched.append(source)
        return listing
    if source.name == "wav.scp" or (source.name == "text" and _is_kaldi(source.parent)):
        return read_kaldi_folder(source.parent, needs_text)
    if JSON_SUFFIX.search(source.name):
        return _read_json(source, needs_text)
    if _TABLE.search(source.name) or source.suffix.lower() in (".txt", ".yaml", ".yml"):
        return read_table(source, needs_text)
    if source.suffix.lower() in (".xls", ".ods"):
        raise CsasrError(f"{source}: not a kind of spreadsheet that csasr reads. Save it as XLSX.")
    raise CsasrError(f"{source}: not a kind of corpus that csasr reads. {_KINDS}")


def _read_json(path: Path, needs_text: bool) -> Listing:
    _, first = next(read_records(path, []), ("", {}))
    if "supervisions" in first or "tracks" in first:
        return read_cut_manifest(path, needs_text)
    if {"recording_id", "start", "duration"} <= first.keys() and "audio" not in first:
        return read_supervision_manifest(path, needs_text)
    if {"sources", "sampling_rate"} <= first.keys():
        beside = path.with_name(path.name.replace("recordings", "supervisions"))
        if beside == path or not beside.is_file():
            raise CsasrError(f"{path}: recordings have no text. Name their supervisions instead.")
        return read_supervision_manifest(beside, needs_text)
    return read_table(path, needs_text)


def _check_exists(source: Path) -> None:
    if not source.exists():
        raise CsasrError(f"{source}: no such file or folder. {_KINDS}")


def _is_kaldi(folder: Path) -> bool:
    return is_file(folder / "wav.scp")


def _children(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]


def _manifests_in(folder: Path) -> list[Path]:
    """Return a folder's tables and Lhotse manifests, with one file for each set of the latter."""
    if not folder.is_dir():
        return []
    tables = []
    lhotse: dict[str, list[Path]] = {"cuts": [], "supervisions": [], "recordings": []}
    for path in _children(folder):
        if JSON_SUFFIX.search(path.name) and (kind := _LHOTSE.fullmatch(_stem(path))):
            lhotse[kind[1]].append(path)
        # A plain .json file is more often a config or a report than a table.
        elif path.suffix.lower() == ".json" and not _role(path):
            continue
        elif JSON_SUFFIX.search(path.name) or _TABLE.search(path.name):
            tables.append(path)
    with_cuts = {_name(path) for path in lhotse["cuts"]}
    supervisions = [path for path in lhotse["supervisions"] if _name(path) not in with_cuts]
    return sorted(tables + lhotse["cuts"] + supervisions) or lhotse["recordings"]


def _stem(path: Path) -> str:
    return _TABLE.sub("", JSON_SUFFIX.sub("", path.name))


def _name(path: Path) -> str:
    """Return `dev` for `dev/`, `dev.tsv`, `mucs_cuts_dev.jsonl.gz` or `dev_cuts.jsonl.gz`."""
    stem = _stem(path)
    if lhotse := _LHOTSE.fullmatch(stem):
        stem = lhotse[2] or stem[: lhotse.start(1)].rstrip("_.-") or "train"
    return re.sub(r"[^\w.-]+", "_", stem)


def _role(path: Path) -> str | None:
    words = re.findall("[a-z]+", _name(path).lower())
    return next((_SET_WORDS[word] for word in words if word in _SET_WORDS), None)


def _name_sets(paths: list[Path]) -> dict[str, Path]:
    roles = [_role(path) for path in paths]
    if roles == [None]:
        return {"train": paths[0]}
    sets: dict[str, Path] = {}
    for path, role in zip(paths, roles, strict=True):
        name = role if role and roles.count(role) == 1 else _name(path)
        if name in sets:
            raise CsasrError(f"{sets[name]} and {path} are both the set '{name}'. Keep one.")
        sets[name] = path
    return sets
