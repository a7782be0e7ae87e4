"""The caller's data, narrowed to the columns in use and held to the rules for values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import TypeAlias

import narwhals as nw
import polars as pl

from gini_frame._core import rules
from gini_frame._core.rules import Column, Higher, InputError, Role
from gini_frame._tables import engines
from gini_frame._tables.engines import Data, Engine, Frame

By: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True)
class Table:
    """`frame` names each input after its role and each key `key_0`, `key_1`, ..., so that no
    name of the caller's can collide with ours until the results get them back."""

    frame: Frame
    engine: Engine
    higher: Higher
    inputs: Mapping[Role, str]
    keys: Mapping[str, str]
    schema: nw.Schema

    def with_columns(self, **columns: nw.Expr) -> Table:
        return replace(self, frame=self.frame.with_columns(**columns)) if columns else self

    def columns(self) -> dict[Role, nw.Expr]:
        """The inputs as `rules.read` gives them, and an Enum as its positions."""
        columns = {
            role: rules.read(nw, role, name, nw.col(role), self.schema[role])
            for role, name in self.inputs.items()
        }
        if (grades := self.grades) is not None:
            positions = {grade: position for position, grade in enumerate(grades)}
            columns["score"] = (
                columns["score"]
                .cast(nw.String)
                .replace_strict(positions, default=None, return_dtype=nw.Int32)
            )
        return columns

    @property
    def grades(self) -> tuple[str, ...] | None:
        dtype = self.schema["score"]
        return dtype.categories if isinstance(dtype, nw.Enum) else None

    def as_score(self, values: pl.Expr) -> pl.Expr:
        """Turn values of `columns()["score"]` back into the score's own type."""
        if self.grades is not None:
            return pl.lit(pl.Series(self.grades, dtype=pl.Enum(self.grades))).gather(values)
        return values.cast(pl.Boolean) if self.schema["score"] == nw.Boolean else values

    def broken(self) -> dict[Role, nw.Expr]:
        """For each input with a rule, the rows that break it."""
        return {
            role: rules.VALUE_RULES[role].is_broken(column.cast(nw.Float64))
            for role, column in self.columns().items()
            if role in rules.VALUE_RULES and self.schema[role] != nw.Boolean
        }

    def check_values(self) -> None:
        columns, broken = self.columns(), self.broken()
        if not broken:
            return
        offenders = [nw.when(rows).then(columns[r]).max().alias(r) for r, rows in broken.items()]
        totals = [columns["frequency"].sum().alias("cases")] if "frequency" in columns else []
        found = engines.collect(self.frame.select(*offenders, *totals)).row(0, named=True)
        for role in broken:
            if found[role] is not None:
                before, after = rules.complaint(role, self.inputs[role])
                raise InputError(f"{before}{found[role]}{after}")
        if (found.get("cases") or 0) > rules.MAX_CASES:
            before, after = rules.TOO_MANY_CASES
            raise InputError(f"{before}{found['cases']}{after}")

    def collect(self, frame: Frame) -> pl.DataFrame:
        return self.keep_types(engines.collect(frame))

    def keep_types(self, result: pl.DataFrame) -> pl.DataFrame:
        """Restore the order of Enum keys, which Arrow loses on the way out of DuckDB."""
        return result.with_columns(
            pl.col(key).cast(pl.String).cast(pl.Enum(dtype.categories))
            for key, dtype in self.schema.items()
            if key in self.keys and key in result.columns and isinstance(dtype, nw.Enum)
        )

    def publish(self, result: pl.DataFrame, *then_by: str, columns: Iterable[str]) -> pl.DataFrame:
        """Sort by the keys, pick `columns`, and give the keys their names back."""
        keys = {key: name for key, name in self.keys.items() if key in result.columns}
        if order := [*keys, *then_by]:
            result = result.sort(order, nulls_last=True, maintain_order=True)
        return result.select(*keys, *columns).rename(keys)


def open_table(
    data: Data,
    score: Column,
    label: Column,
    keys: Sequence[str],
    higher: Higher,
    weight: Column | None,
    frequency: Column | None,
    *,
    results: Collection[str],
) -> Table:
    """Check the names and types. `results` are the columns that no key may be named after."""
    rules.check_higher(higher)
    given = rules.given({"score": score, "label": label, "weight": weight, "frequency": frequency})
    engine, available = engines.engine_of(data), engines.column_names(data)
    for column in (*given.values(), *keys):
        if not isinstance(column, pl.Expr):
            require_column(column, available)
    for name in keys:
        if name in results:
            raise InputError(
                f"segment '{name}' is also the name of a result column; rename it first, "
                f"as in data.rename({{'{name}': '{name}_key'}})"
            )
        if keys.count(name) > 1:
            raise InputError(f"column '{name}' is given twice as a key; name it once")
    aliases = {f"key_{position}": name for position, name in enumerate(keys)}
    frame = engines.select(data, aliases, {str(role): column for role, column in given.items()})
    inputs = {role: c if isinstance(c, str) else c.meta.output_name() for role, c in given.items()}
    table = Table(frame, engine, higher, inputs, aliases, frame.collect_schema())
    table.columns()  # Refuses a wrong type now, before any work.
    return table


def require_column(name: str, available: Sequence[str], table: str = "the table") -> None:
    if name not in available:
        folded = {str(column).casefold(): column for column in available}
        nearest = get_close_matches(str(name).casefold(), folded, n=1, cutoff=0)
        hint = f"did you mean {folded[nearest[0]]!r}?" if nearest else "it has none at all"
        raise InputError(f"{table} has no column {name!r}; {hint}")


def as_list(by: By) -> list[str]:
    names = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
    if not all(isinstance(name, str) for name in names):
        raise InputError("by takes column names; add an expression as a column first")
    return names  # type: ignore[return-value]
