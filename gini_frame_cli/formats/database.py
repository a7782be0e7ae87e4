"""A table or view of a DuckDB file, which is opened read-only."""

from __future__ import annotations

from pathlib import Path
from zlib import crc32

from gini_frame_cli.source import Reading, Source, identifier, literal, numbered


def read(path: Path, reading: Reading) -> Source:
    con, path = reading.con, path.resolve()
    database = f"stored_{crc32(bytes(path))}"
    con.execute(f"ATTACH IF NOT EXISTS {literal(str(path))} AS {database} (READ_ONLY, TYPE duckdb)")
    listing = (
        "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = ?"
    )
    tables = {
        f"{schema}.{name}".removeprefix("main."): f"{identifier(schema)}.{identifier(name)}"
        for schema, name in con.execute(listing, [database]).fetchall()
    }
    rows = con.sql(f"FROM {database}.{tables[reading.choose_table(list(tables))]}")
    found = reading.found_in(rows.columns)
    return Source(rows.project(numbered([*map(identifier, found.values())])), list(found))
