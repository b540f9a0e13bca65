"""Decodes Avro records straight into columns, with a compiled kernel.

It declines what is rare or damaged, and the Avro library then reads those blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from warre.core.frames.nesting import lists_of, structs_of
from warre.core.scanning.blocks import Bytes, Longs
from warre.core.scanning.kernels import avro_codes as codes
from warre.core.scanning.machine_code import run_kernel
from warre.core.scanning.spans import binaries_of
from warre.storage.formats.avro.schema import Schema, not_null
from warre.storage.formats.avro.values import decoded

_Build = Callable[[Bytes, Sequence[Longs]], pl.Series]
"""Makes a column from the data and each step's notes."""

_WORDS: dict[str, np.dtype[Any]]
_WORDS = {"boolean": np.dtype(np.uint8), "float": np.dtype("<f4"), "double": np.dtype("<f8")}


class _Declined(Exception):
    pass


def decoded_columns(
    data: bytes, rows: int, fields: Sequence[Schema], wanted: Collection[int]
) -> dict[int, pl.Series] | None:
    """The fields at the wanted places, of so many records that lie end to end."""
    program = _Program()
    try:
        builders = [program.add(field["type"], at in wanted) for at, field in enumerate(fields)]
        buffer = np.frombuffer(data, np.uint8)
        notes = program.run(buffer, rows)
        return {
            at: builders[at](buffer, notes).cast(decoded([], fields[at]["type"]).dtype)
            for at in wanted
        }
    except (_Declined, pl.exceptions.PolarsError):  # such as text that is not UTF-8
        return None


class _Program:
    def __init__(self) -> None:
        self._steps: list[list[int]] = []
        self._is_noted: list[bool] = []

    def run(self, data: Bytes, rows: int) -> list[Longs]:
        """One pass counts each step's notes, and another takes them."""
        steps, is_noted = np.array(self._steps, np.int64), np.array(self._is_noted)
        if not rows <= len(data) <= np.iinfo(np.int32).max:
            raise _Declined

        def walk(starts: Longs, notes: Longs) -> Longs:
            places, state = np.where(is_noted, starts, -1), np.zeros((2, len(steps)), np.int64)
            if run_kernel("avro", data, rows, steps, *state, places, notes) != len(data):
                raise _Declined
            return places.clip(0)

        counts = walk(np.zeros(len(steps), np.int64), np.empty(0, np.int64))
        ends, notes = counts.cumsum(), np.empty(counts.sum(), np.int64)
        walk(ends - counts, notes)
        return np.split(notes, ends[:-1])

    def add(self, schema: Schema, is_wanted: bool) -> _Build:
        """Appends the steps that read one value."""
        first, step = len(self._steps), partial(self._step, is_wanted)
        match schema:
            case [{"type": "null"}, _] | [_, {"type": "null"}]:
                step(codes.OPTIONAL, int(schema[0]["type"] != "null"))
                value = self.add(not_null(schema), is_wanted)
                self._steps[first][2] = len(self._steps)
                return lambda data, notes: _with_nulls(value(data, notes), notes[first])
            case {"type": "record", "fields": [_, *_] as fields}:
                return self._struct({field["name"]: field["type"] for field in fields}, is_wanted)
            case {"type": "array" | "map"}:
                step(codes.ITEM)
                entry = {"key": {"type": "string"}, "value": schema.get("values")}
                is_map = schema["type"] == "map"
                item = (
                    self._struct(entry, is_wanted)
                    if is_map
                    else self.add(schema["items"], is_wanted)
                )
                step(codes.JUMP, target=first)
                self._steps[first][2] = len(self._steps)
                return lambda data, notes: lists_of(item(data, notes), pl.Series(notes[first]))
            case {"type": "int" | "long"}:
                step(codes.LONG)
                return lambda _, notes: pl.Series(notes[first])
            case {"type": "enum", "symbols": symbols}:
                step(codes.LONG)
                return lambda _, notes: pl.Series(symbols).gather(
                    pl.Series(notes[first]).cast(pl.UInt32)
                )
            case {"type": str(name)} if name in _WORDS:
                word = _WORDS[name]
                step(codes.WORD, word.itemsize)
                return lambda _, notes: pl.Series(
                    notes[first].astype(f"<u{word.itemsize}").view(word)
                )
            case {"type": "string" | "bytes"}:
                size = 0
            case {"type": "fixed", "size": int(size)} if size > 0:
                pass
            case _:  # other unions, and values of no bytes
                raise _Declined
        if schema.get("logicalType") == "decimal" and "precision" in schema:
            step(codes.DECIMAL, size)
            return lambda _, notes: _decimals(notes[first], schema)
        step(codes.SPAN, size)
        return lambda data, notes: binaries_of(data, *notes[first].view(np.int32).reshape(-1, 2).T)

    def _struct(self, members: dict[str, Schema], is_wanted: bool) -> _Build:
        builders = [self.add(schema, is_wanted) for schema in members.values()]
        return lambda data, notes: structs_of([*members], [each(data, notes) for each in builders])

    def _step(self, is_noted: bool, kind: int, argument: int = 0, target: int = 0) -> None:
        self._steps.append([kind, argument, target])
        self._is_noted.append(is_noted)


def _with_nulls(values: pl.Series, is_present: Longs) -> pl.Series:
    if len(values) == len(is_present):
        return values
    return values.gather(pl.Series(is_present.cumsum() - 1).set(pl.Series(is_present == 0), None))


def _decimals(units: Longs, schema: Schema) -> pl.Series:
    decimal = decoded([], schema).dtype
    return pl.select(
        pl.lit(pl.Series(units)).cast(pl.Int128).reinterpret(dtype=decimal)
    ).to_series()
