"""The live files of a version, with what the log says of each: partition values and statistics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.types.data_types import (
    BINARY,
    DATE,
    FLOATS,
    INSTANT,
    INTEGERS,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    DataType,
    DecimalType,
    polars_type,
)
from warre.core.values.text_forms import parse_field
from warre.storage.interface.scans import AnyOf, Bound, Condition, Containing
from warre.storage.lake.delta.schema import Schema

_ROUNDING = 1e-6  # of a number that its writer printed from a float
_TEXT_KEPT = 32
_LAST_CHARACTER = "\U0010ffff"
_MARKS_OF_A_CUT = f"\x7f\ufffd{_LAST_CHARACTER}"


@dataclass(frozen=True)
class LiveFiles:
    """`actions` has the fields of each file's `add`, and `partitions` its values by column id."""

    actions: pl.DataFrame
    partitions: dict[int, pl.Series]
    schema: Schema
    _ranges: dict[int, tuple[pl.Series, pl.Series] | None] = field(default_factory=dict)

    @classmethod
    def of(cls, actions: pl.DataFrame, schema: Schema) -> LiveFiles:
        keys = schema.partition_columns
        values = {c.id: _partition_values(actions, c, schema) for c in keys}
        return cls(actions, values, schema)

    def where(self, is_kept: pl.Series) -> LiveFiles:
        if is_kept.all():
            return self
        partitions = {key: values.filter(is_kept) for key, values in self.partitions.items()}
        return LiveFiles(self.actions.filter(is_kept), partitions, self.schema)

    @cached_property
    def size(self) -> int:
        return int(self.actions["size"].sum())

    @cached_property
    def deleted_counts(self) -> pl.Series:
        return self.actions["deletionVector"].struct["cardinality"].fill_null(0)

    @cached_property
    def row_counts(self) -> pl.Series:
        """NULL for a file without statistics."""
        return self._statistic("numRecords").cast(pl.Int64, strict=False) - self.deleted_counts

    def ranges(self, column: TableColumn) -> tuple[pl.Series, pl.Series] | None:
        """For each file, values that none of the column's lies outside. NULL stands for unknown."""
        if (values := self.partitions.get(column.id)) is not None:
            return values, values
        if column.id not in self._ranges:
            self._ranges[column.id] = self._recorded_ranges(column)
        return self._ranges[column.id]

    def may_pass(self, conditions: Iterable[Condition]) -> pl.Series:
        passes = pl.repeat(True, self.actions.height, eager=True)
        for condition in conditions:
            if isinstance(condition, AnyOf):
                passes &= _any(list(map(self.may_pass, condition.alternatives)))
            elif isinstance(condition, Bound) and (within := self._within(condition)) is not None:
                passes &= within
            elif isinstance(condition, Containing) and condition.column.id in self.partitions:
                texts = self.partitions[condition.column.id]
                passes &= texts.str.contains(condition.text, literal=True).fill_null(False)
        return passes

    def _within(self, bound: Bound) -> pl.Series | None:
        value, is_float = bound.value, bound.column.type in FLOATS
        # Statistics may leave out NaN, which is greater than any other number.
        if value is None or value != value or (is_float and bound.operator in (">", ">=")):
            return None
        if bound.column.type is BINARY or not (ends := self.ranges(bound.column)):
            return None
        least, most, value = pl.lit(ends[0]), pl.lit(ends[1]), pl.lit(value)
        match bound.operator:
            case "=":
                within = (least <= value) & (most >= value)
            case "<" | "<=":
                within = least < value if bound.operator == "<" else least <= value
            case _:
                within = most > value if bound.operator == ">" else most >= value
        is_key = bound.column.id in self.partitions  # then NULL is a value, which passes no bound
        return pl.select(within.fill_null(not is_key)).to_series()

    def _recorded_ranges(self, column: TableColumn) -> tuple[pl.Series, pl.Series] | None:
        if (ends := _widened(pl.col("least"), pl.col("most"), column.type)) is None:
            return None
        name = self.schema.stored_name(column)
        texts = pl.DataFrame(
            {
                "least": self._statistic("minValues", name),
                "most": self._statistic("maxValues", name),
            }
        )
        least, most = texts.select(least=ends[0], most=ends[1])
        return least, most

    def _statistic(self, *path: str) -> pl.Series:
        """As text. If the statistics of any file cannot be parsed, those of none are used."""
        dtype: pl.DataType = pl.String()
        for name in reversed(path):
            dtype = pl.Struct({name: dtype})
        with suppress(pl.exceptions.ComputeError):
            found = self.actions["stats"].str.json_decode(dtype)
            for _ in path:
                found = found.struct[0]
            return found
        return pl.repeat(None, self.actions.height, dtype=pl.String, eager=True)


def _any(choices: Sequence[pl.Series]) -> pl.Series:
    return pl.select(pl.any_horizontal(choices)).to_series()


def _partition_values(actions: pl.DataFrame, column: TableColumn, schema: Schema) -> pl.Series:
    """Empty text is NULL, whatever the type. A time without an offset is in UTC."""
    entry = pl.element().struct
    names = [name.lower() for name in schema.mapping[column.id].stored_names]
    own = entry["value"].filter(entry["key"].str.to_lowercase().is_in(names))
    text = pl.col("partitionValues").list.eval(own).list.first().replace("", None)
    texts = actions.select(text.cast(pl.String)).to_series()
    parsed = (
        pl.first().cast(pl.Binary)
        if column.type is BINARY
        else parse_field(pl.first(), column.type)
    )
    values = texts.to_frame().select(parsed).to_series()
    for unread in texts.filter(values.is_null()).drop_nulls().head(1):
        raise ValueError(f"{unread!r} is no value of the partition column {column.name}")
    return values.rename(column.name)


def _widened(least: pl.Expr, most: pl.Expr, data_type: DataType) -> tuple[pl.Expr, pl.Expr] | None:
    """Writers cut texts short, round times to milliseconds, and print decimals as floats."""
    if data_type in INTEGERS:
        return least.cast(pl.Int64, strict=False), most.cast(pl.Int64, strict=False)
    if data_type is DATE:
        return parse_field(least, DATE), parse_field(most, DATE)
    if data_type is STRING:
        return least, most.str.head(_TEXT_KEPT).str.strip_chars_end(
            _MARKS_OF_A_CUT
        ) + _LAST_CHARACTER
    if data_type in (TIMESTAMP, INSTANT):
        margin = timedelta(milliseconds=1)
        return parse_field(least, data_type) - margin, parse_field(most, data_type) + margin
    if not (data_type in FLOATS or isinstance(data_type, DecimalType)):
        return None
    low, high = (end.cast(pl.Float64, strict=False).fill_nan(None) for end in (least, most))
    low, high = low - low.abs() * _ROUNDING, high + high.abs() * _ROUNDING
    if isinstance(data_type, DecimalType):
        step, wide = (
            10.0**-data_type.scale,
            polars_type(DecimalType(MAX_PRECISION, data_type.scale)),
        )
        return (low - step).cast(wide, strict=False), (high + step).cast(wide, strict=False)
    return low.fill_nan(None), high.fill_nan(None)
