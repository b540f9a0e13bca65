"""Temporary tables that hold rows from outside: a frame of pandas, Polars or Arrow."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from warre.core.errors import DataError, SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import ArrayType, DataType, Field, MapType, StructType
from warre.ddl.table_definition import define_table
from warre.session import Session
from warre.sql.statements.names import QualifiedName
from warre.sql.statements.nodes import CreateTable
from warre.storage.commit.changes import tables as table_changes
from warre.storage.formats.registry import PARQUET
from warre.storage.formats.schema.conforming import primitive_type
from warre.storage.fs.disk import os_errors

_FILE_BYTES = 32 << 20


def register_frame(name: QualifiedName, source: object, session: Session) -> None:
    with session.new_statement(), session.one_commit():
        with _reading(source):
            schema, frames = _opened(source)
        if not schema:
            raise SemanticError("the frame has no columns")
        fields = [Field(column, _type_of(held, column)) for column, held in schema.items()]
        store_frames(name, fields, _read(source, frames), session)


def store_frames(
    name: QualifiedName, fields: Sequence[Field], frames: Iterable[pl.DataFrame], session: Session
) -> None:
    """Make or replace a temporary table. Its scans convert the frames' types to the fields'."""
    table = define_table(
        CreateTable(name, file_format=PARQUET, temporary=True), session.engine, fields
    )
    folder = Path(table.location)
    try:
        for number, frame in enumerate(_gathered(frames, session)):
            with os_errors(f"write the rows of {name}"):
                folder.mkdir(exist_ok=True)
                frame.write_parquet(folder / f"part-{number:08}.parquet", compression="lz4")
        with session.catalog.transaction() as transaction:
            if old := session.catalog.metastore.table(table.name, temporary=True):
                transaction.add(table_changes.DropTable(old))
            transaction.add(table_changes.CreateTable(table))
    except BaseException:
        if not session.activity.statement.has_taken_effect:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _gathered(frames: Iterable[pl.DataFrame], session: Session) -> Iterator[pl.DataFrame]:
    """Join small frames together, so that each one that is yielded fills a file."""
    held: list[pl.DataFrame] = []
    size = 0.0
    for frame in frames:
        session.activity.cancellation.check()
        held.append(frame)
        size += frame.estimated_size()
        if size >= _FILE_BYTES:
            yield pl.concat(held)
            held, size = [], 0
    if held:
        yield pl.concat(held)


def _opened(source: Any) -> tuple[pl.Schema, Iterable[pl.DataFrame]]:
    if isinstance(source, pl.DataFrame):
        return source.schema, [source]
    if isinstance(source, pl.LazyFrame):
        return source.collect_schema(), source.collect_batches()
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        if named_levels := [level for level in source.index.names if level is not None]:
            source = source.reset_index([n for n in named_levels if n not in source.columns])
        source = pa.Table.from_pandas(source.rename(columns=str), preserve_index=False)
    if not hasattr(source, "__arrow_c_stream__"):
        given = type(source).__name__
        raise SemanticError(f"expected a frame of pandas, Polars or Arrow, not a {given}")
    reader = pa.RecordBatchReader.from_stream(source)
    return pl.DataFrame(reader.schema.empty_table()).schema, map(pl.DataFrame, reader)


def _read(source: object, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    with _reading(source):
        yield from frames


@contextmanager
def _reading(source: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, pa.ArrowException, pl.exceptions.PolarsError) as error:
        reason = "; ".join(map(str, error.args))
        raise DataError(f"cannot read the {type(source).__name__}: {reason}") from None


def _type_of(held: Any, column: str) -> DataType:
    match held:
        case pl.Null() | pl.Duration():  # no table holds VOID or an interval
            return data_types.STRING
        case pl.Datetime() if held.time_zone:
            return data_types.INSTANT
        case pl.Map():
            return MapType(_type_of(held.key, column), _type_of(held.value, column))
        case pl.List() | pl.Array():
            return ArrayType(_type_of(held.inner, column))
        case pl.Struct():
            members = (Field(f.name.lower(), _type_of(f.dtype, column)) for f in held.fields)
            return StructType(tuple(members))
    if found := primitive_type(held):
        return found
    raise SemanticError(f"no SQL type holds column {column!r}, which is {held}; convert it first")
