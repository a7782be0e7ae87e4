"""Errors of the library and the engines, with remedies that work at the command line."""

from __future__ import annotations

import re

import duckdb

from gini_frame import InputError
from gini_frame_cli.source import NoSuchColumnError

_REMEDIES = {
    "write a test": "name the default with --positive",
    "make it null": "correct it, or name it with --missing",
    "cast both": "write the segment alike in both files",
    "rename it first": "rename it in the file",
    "Enum": "list its grades with --grades, or name a column of numbers",
    r"pl\.col|\bcast it": "name another column, or save this one as that type",
}
# A name with an underscore is an option wherever it stands; a plain word only in these places.
_OPTION = re.compile(
    r"\b(?P<keyword>\w+)='(?P<value>\w+)'|'[^']*'"
    r"|(?<![-\w])(?P<name>min_gini|min_positives|max_relative_drop"
    r"|^(baseline|window|level|tolerance|higher|every|claimed|totals)"
    r"|(?<=every and )window|(?<=amounts as )weight|(?<=it with )time|(?<=keys in )by)\b"
)


def in_the_commands_terms(error: Exception) -> str:
    if isinstance(error, InputError):
        cause, remedy = error.cause, error.remedy
        if not remedy:
            cause, _, remedy = cause.partition("; ")
        if not isinstance(error, NoSuchColumnError):  # Its remedy is a name of the user's.
            reworded = (ours for theirs, ours in _REMEDIES.items() if re.search(theirs, remedy))
            remedy = next(reworded, remedy)
        return "; ".join(_OPTION.sub(_as_flag, part) for part in (cause, remedy) if part)
    line = str(error).strip().partition("\n")[0]
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"{line}; change --memory-limit, or make room in the temporary folder"
    return line


def _as_flag(found: re.Match[str]) -> str:
    """Quoted text is the user's own, and stays."""
    name = found["name"] or found["keyword"]
    return f"--{name.replace('_', '-')} {found['value'] or ''}".rstrip() if name else found[0]
