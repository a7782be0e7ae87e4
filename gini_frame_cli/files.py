"""From a path to the files that it stands for, and to the reader of their format."""

from __future__ import annotations

import glob
from fnmatch import fnmatch
from pathlib import Path

from gini_frame import InputError
from gini_frame_cli.formats import database, parquet, statistical, text, workbook
from gini_frame_cli.source import Reading, Source

_READERS = {
    **dict.fromkeys([".duckdb", ".ddb", ".db"], database.read),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], workbook.read),
    **dict.fromkeys([".sas7bdat", ".dta"], statistical.read),
}


def read(reading: Reading) -> Source:
    paths = paths_of(reading.file)
    suffix = paths[0].suffix.lower()
    if len(paths) > 1 or Path(reading.file).is_dir() or suffix in (".parquet", ".pq"):
        return parquet.read(paths, reading)
    return _READERS.get(suffix, text.read)(paths[0], reading)


def paths_of(file: str) -> list[Path]:
    """The files that `file` stands for, each once: itself, a folder's, or a glob's matches."""
    matches = [Path(file)] if Path(file).exists() else _matches(file)
    paths = {path for match in matches for path in parquet.files_at(match)}
    if not paths:
        raise InputError(f"found no file at '{file}'", "check the path")
    return sorted(paths)


def _matches(pattern: str) -> list[Path]:
    """A wildcard passes over names that start with an underscore, as it does those with a dot."""
    spelled = [part for part in Path(pattern).parts if part.startswith("_")]

    def is_hidden(part: str) -> bool:
        return part.startswith("_") and not any(fnmatch(part, name) for name in spelled)

    matches = map(Path, glob.glob(pattern, recursive=True))
    return [path for path in matches if not any(map(is_hidden, path.parts))]
