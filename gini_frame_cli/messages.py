"""Errors of the library and the engines, with remedies that work at the command line."""

from __future__ import annotations

import re

import duckdb

from gini_frame import InputError
from gini_frame_cli.source import NotFoundError

# By how the library's own remedy starts.
_REMEDIES = {
    "correct it or make it null": "correct it, or name it with --missing",
    "cast both": "write it alike in both files",
    "rename it first": "rename it in the file",
    "(write `|pick the prob|give one number|cast it to)": "name a column of numbers instead",
    "merge them into coarser groups": "merge them into coarser groups in the file",
    "name its column": "name its column with --challenger",
    "give a Gini or a sample": "give a Gini or a file with --baseline",
    "keep one for each": "keep one for each, as a report without --time does, or add to --by",
    "name all its keys in by": "name all its keys with --by and --time, and set --every",
    "write them as in": "write them as in 0.01,0.05,0.2, or as some of the --grades in order",
    "save the page": "write .html, .csv or .parquet",
    "set bins": "give --bins a number",
    "give one for each": "give it once, or once for each --score",
}
# A name with an underscore is an option wherever it stands; a plain word only in these places.
_OPTION = re.compile(
    r"\b(?P<keyword>\w+)='(?P<value>\w+)'|(?<!\w)'[^']*'"
    r"|(?<![-\w])(?P<name>min_gini|min_positives|max_relative_drop|max_missing|alert_level"
    r"|challenger_higher|as_of|edges_from"
    r"|^(baseline|window|level|tolerance|higher|every|claimed|totals|horizon|bins|edges)"
    r"|(?<=every, )window|(?<=window and )horizon|(?<=since )higher|(?<=amounts as )weight"
    r"|(?<=it with )time)\b"
)


def in_the_commands_terms(error: Exception) -> str:
    if isinstance(error, NotFoundError):  # It holds names of the user's.
        return str(error)
    if isinstance(error, InputError):
        reworded = (ours for theirs, ours in _REMEDIES.items() if re.match(theirs, error.remedy))
        parts = error.cause, next(reworded, error.remedy)
        return "; ".join(_OPTION.sub(_as_flag, part) for part in parts if part)
    line = str(error).strip().partition("\n")[0]
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"{line}; change --memory-limit, or make room in the temporary folder"
    return line


def _as_flag(found: re.Match[str]) -> str:
    """Quoted text is the user's own, and stays."""
    name = found["name"] or found["keyword"]
    return f"--{name.replace('_', '-')} {found['value'] or ''}".rstrip() if name else found[0]
