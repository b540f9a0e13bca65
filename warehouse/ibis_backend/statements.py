"""The parts of statements that write, in which every name and value is quoted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import ibis
import ibis.expr.operations as ops
import sqlglot as sg

from warre.catalog.model import Table
from warre.ibis_backend.data_types import warre_type
from warre.sql.quoting import quoted_name, type_text


def as_table(rows: Any, schema: Any = None) -> ibis.Table:
    table = rows if isinstance(rows, ibis.Table) else ibis.memtable(rows)
    if schema is None:
        return table
    schema = ibis.schema(schema)
    if set(schema.names).isdisjoint(table.columns):
        table = table.rename(dict(zip(schema.names, table.columns, strict=True)))
    return table.cast(schema).select(*schema.names, *(c for c in table.columns if c not in schema))


def typed(table: ibis.Table) -> ibis.Table:
    """Cast each number and time, since Trino's SQL may give another type than Ibis has promised."""
    loose = (table[n] for n, t in table.schema().items() if t.is_numeric() or t.is_timestamp())
    casts = {column.get_name(): ops.Cast(column, column.type()).to_expr() for column in loose}
    return table.mutate(casts) if casts else table


def filled_columns(source: ibis.Table, target: Table) -> Sequence[str]:
    """Columns pair by name, and by position only if they have no name in common."""
    names = [column.name for column in target.all_columns]
    return names if set(names).isdisjoint(map(str.lower, source.columns)) else source.columns


def table_definition(schema: ibis.Schema, partition_keys: Sequence[str]) -> str:
    plain = (_column(name, dtype) for name, dtype in schema.items() if name not in partition_keys)
    keys = ", ".join(_column(key, schema[key]) for key in partition_keys)
    return f"({', '.join(plain)})" + (f" PARTITIONED BY ({keys})" if keys else "")


def _column(name: str, dtype: Any) -> str:
    return f"{quoted(name)} {type_text(warre_type(dtype))}{'' if dtype.nullable else ' NOT NULL'}"


def quoted(*parts: str | None) -> str:
    """Backquotes mean the same in Hive's statements and in Trino's. Double quotes do not."""
    return ".".join(quoted_name(part) for part in parts if part)


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names))


def file_source(reader: str, path: str, **options: object) -> str:
    named = (f"{name} = {_literal(value)}" for name, value in options.items() if value is not None)
    return f"{reader}({', '.join([_literal(path), *named])})"


def _literal(value: object) -> str:
    return sg.exp.convert(value).sql("trino")


def merge(target: str, query: str, columns: Sequence[str], key: str) -> str:
    values = {column: quoted("new", column) for column in columns}
    changes = [f"{quoted(c)} = {value}" for c, value in values.items() if c.lower() != key.lower()]
    update = f"WHEN MATCHED THEN UPDATE SET {', '.join(changes)}" if changes else ""
    return (
        f"MERGE INTO {target} AS old USING ({query}) AS new "
        f"ON {quoted('old', key)} = {quoted('new', key)} {update} "
        f"WHEN NOT MATCHED THEN INSERT ({listed(columns)}) VALUES ({', '.join(values.values())})"
    )
