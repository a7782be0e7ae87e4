"""Parquet files. Arrow finds them and reads their schemas, and DuckDB scans them."""

from __future__ import annotations

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from gini_frame import InputError
from gini_frame_cli.formats import periods
from gini_frame_cli.source import Reading, Source, identifier, literal, numbered

# These keep replaced rows in files that only their log tells from the current ones.
_TABLE_FORMATS = {
    "_delta_log": ("a Delta", "pl.scan_delta(folder).sink_parquet('loans.parquet')"),
    "metadata/*.metadata.json": ("an Iceberg", "pl.scan_iceberg(t).sink_parquet('loans.parquet')"),
    ".hoodie": ("a Hudi", "spark.read.format('hudi').load(folder).write.parquet('loans')"),
}
_NULL_FOLDERS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_FILE = "_gini_frame_file"


def files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    from pyarrow.dataset import dataset  # Slow to import, and only a folder needs it.

    return [Path(file) for file in dataset(path, pa.schema([]), format="parquet").files]


def read(paths: Sequence[Path], reading: Reading) -> Source:
    if not Path(reading.file).is_file():
        _refuse_table_formats(paths)
    schemas = [_schema(path) for path in paths]
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    scan = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false"
    stored = reading.con.sql(f"FROM {scan})")
    types = {name.lower(): kind for name, kind in zip(stored.columns, stored.types, strict=True)}
    folders = [_folder_values(path, schema) for path, schema in zip(paths, schemas, strict=True)]
    keys = {key.lower(): key for values in folders for key in values if key.lower() not in types}
    found = reading.found_in([*stored.columns, *keys.values()])

    columns, from_folders, zones = [], {_FILE: [str(path) for path in paths]}, {}
    for order, name in enumerate(found.values()):
        column = f"stored.{identifier(name)}"
        if any(name in values for values in folders):
            from_folders[f"c{order}"] = [values.get(name) for values in folders]  # type: ignore[misc]
            kind, named = types.get(name.lower()), f"folders.c{order}"
            column = f"coalesce({column}, {named}::{kind})" if kind else named
        if schema := next((schema for schema in schemas if name in schema.names), None):
            column = _as_period(column, name, schema)
            if zone := getattr(schema.types[schema.names.index(name)], "tz", None):
                zones[f"c{order}"] = zone
        columns.append(column)

    query = f"SELECT {numbered(columns)} FROM {scan}) AS stored"
    if len(from_folders) > 1:
        lists = ", ".join(
            f"unnest([{', '.join('NULL' if v is None else literal(v) for v in values)}]::VARCHAR[])"
            f" AS {name}"
            for name, values in from_folders.items()
        )
        query = f"""SELECT {numbered(columns)} FROM {scan}, filename = '{_FILE}') AS stored
            LEFT JOIN (SELECT {lists}) AS folders USING ({_FILE})"""
    return Source(reading.con.sql(query), list(found), zones=zones)


def _refuse_table_formats(paths: Sequence[Path]) -> None:
    for folder in {above for path in paths for above in path.absolute().parents}:
        for marker, (kind, export) in _TABLE_FORMATS.items():
            if glob.glob(marker, root_dir=folder):
                raise InputError(
                    f"'{folder}' is {kind} table, whose files hold deleted rows too",
                    f"export its current rows, as in {export}",
                )


def _schema(path: Path) -> pa.Schema:
    try:
        return pq.read_schema(path)
    except pa.ArrowInvalid:
        raise InputError(
            f"'{path}' is damaged or is not Parquet, which a folder or several files must be",
            "export it again, or leave it out with a quoted glob such as 'loans/**/*.parquet'",
        ) from None


def _folder_values(path: Path, schema: pa.Schema) -> dict[str, str | None]:
    """What folders such as region=007 say of columns that the file itself lacks, as text."""
    own = {name.lower() for name in schema.names}
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return {
        unquote(key): None if value in _NULL_FOLDERS else unquote(value)
        for key, value in pairs
        if unquote(key).lower() not in own
    }


def _as_period(column: str, name: str, schema: pa.Schema) -> str:
    """pandas stores a Period as a bare count, and its unit in the file's metadata."""
    for entry in (schema.pandas_metadata or {}).get("columns", []):
        unit = re.fullmatch(r"period\[(.*)\]", str(entry["numpy_type"]))
        if unit and entry["field_name"] == name:
            return periods.of_pandas(column, unit[1], name)
    return column
