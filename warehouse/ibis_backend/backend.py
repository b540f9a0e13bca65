"""What `ibis.warre.connect` gives. It writes its own DDL, since Ibis's breaks on our sqlglot."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import ParseResult, unquote

import ibis
import ibis.expr.operations as ops
import pyarrow as pa
from ibis.backends import CanCreateDatabase, HasCurrentDatabase, SupportsTempTables
from ibis.backends.sql import SQLBackend
from ibis.common.exceptions import IbisInputError, TableNotFound
from ibis.expr.operations.udf import InputType
from ibis.util import gen_name, promote_list

import warre
from warre.catalog.model import Table, TableName
from warre.core.settings import SUBSTITUTE_VARIABLES, TIME_ZONE
from warre.dbapi.rows import Rows
from warre.ibis_backend.compiler import WarreCompiler
from warre.ibis_backend.data_types import ibis_schema
from warre.ibis_backend.functions import annotated_function
from warre.ibis_backend.results import conformed_batches, pandas_frame
from warre.ibis_backend.statements import (
    as_table,
    file_source,
    filled_columns,
    listed,
    merge,
    quoted,
    table_definition,
    typed,
)

Path = str | os.PathLike[str]


class Backend(SupportsTempTables, SQLBackend, CanCreateDatabase, HasCurrentDatabase):
    name = "warre"
    version = warre.__version__
    compiler = WarreCompiler()
    supports_python_udfs = True
    _top_level_methods = ()

    def do_connect(
        self,
        path: Path | None = None,
        *,
        database: str | None = None,
        settings: Mapping[str, object] | None = None,
        metastore: str | None = None,
    ) -> None:
        """Open the warehouse in a folder, making it if need be. The default is the command's."""
        # Ibis's other back ends compute in UTC too, and `${name}` in a value must stay text.
        chosen = {TIME_ZONE.key: "UTC", **(settings or {}), SUBSTITUTE_VARIABLES.key: False}
        self.con = warre.connect(path, chosen, dialect="trino", metastore=metastore)
        self._memtables.clear()
        self._hidden_tables: dict[str, str] = {}  # their databases, by name
        self._functions: set[type] = set()
        try:
            if database:
                self.con.sql(f"USE {quoted(database)}")
        except warre.Error:
            self.con.close()
            raise

    def _from_url(self, url: ParseResult, **options: Any) -> Backend:
        database, settings = options.pop("database", None), options.pop("settings", {})
        path = unquote(url.netloc + url.path) or None
        return self.connect(path, database=database, settings=options | settings)

    def raw_sql(self, query: str) -> Rows:
        """Run statements in the Trino dialect, and give the last's rows."""
        return self.con.sql(query)

    @contextmanager
    def _safe_raw_sql(self, query: str) -> Iterator[Rows]:
        with closing(self.raw_sql(query)) as rows:
            yield rows

    def to_pyarrow_batches(
        self,
        expr: ibis.Expr,
        /,
        *,
        params: Mapping[ibis.Scalar, Any] | None = None,
        limit: int | str | None = None,
        chunk_size: int = 1_000_000,
        **_: Any,
    ) -> pa.RecordBatchReader:
        table = expr.as_table()
        rows = self.raw_sql(self._prepared(table, params=params, limit=limit))
        batches = conformed_batches(rows, table, chunk_size)
        return pa.RecordBatchReader.from_batches(table.schema().to_pyarrow(), batches)

    def execute(self, expr: ibis.Expr, /, **options: Any) -> Any:
        table = expr.as_table()
        rows = self.to_pyarrow(table, **options)
        return expr.__pandas_result__(pandas_frame(rows, table.schema()))

    def _prepared(self, table: ibis.Table, **options: Any) -> str:
        """The query for an expression, once the session has its frames and functions."""
        self._drop_unused_tables()
        self._run_pre_execute_hooks(table)
        return self.compile(table, **options)

    def _register_in_memory_table(self, op: ops.InMemoryTable) -> None:
        self.con.register(op.name, op.data.to_pyarrow(op.schema))
        self._hidden_tables[op.name] = self.current_database

    def _drop_cached_table(self, name: str) -> None:
        """The garbage collector may call this in the middle of a statement, so it waits."""
        self._hidden_tables[name] = self.current_database

    def _drop_unused_tables(self) -> None:
        for name in self._hidden_tables.keys() - {memtable.name for memtable in self._memtables}:
            self.drop_table(name, database=self._hidden_tables.pop(name), force=True)

    def _register_udfs(self, expr: ibis.Expr) -> None:
        for call in expr.op().find(ops.ScalarUDF):
            if call.__input_type__ is not InputType.BUILTIN and type(call) not in self._functions:
                self.con.create_function(type(call).__name__, annotated_function(call))
                self._functions.add(type(call))

    @property
    def current_database(self) -> str:
        return self.con.session.catalog.database

    def list_databases(self, *, like: str | None = None, catalog: str | None = None) -> list[str]:
        query = f"SHOW DATABASES IN {quoted(catalog)}" if catalog else "SHOW DATABASES"
        return self._filter_with_like(self._first_column(query), like)

    def list_tables(self, *, like: str | None = None, database: str | None = None) -> list[str]:
        query = f"SHOW TABLES IN {quoted(database or self.current_database)}"
        return self._filter_with_like({*self._first_column(query)} - {*self._hidden_tables}, like)

    def _first_column(self, query: str) -> list[str]:
        return [row[0] for row in self.raw_sql(query).fetchall()]

    def get_schema(
        self, name: str, *, catalog: str | None = None, database: str | None = None
    ) -> ibis.Schema:
        self._find(name, f"{catalog}.{database}" if catalog else database)
        return self._get_schema_using_query(f"SELECT * FROM {quoted(catalog, database, name)}")

    def _find(self, name: str, database: str | None) -> Table:
        catalog = self.con.session.catalog
        full_name = TableName(catalog.database_name(database and database.lower()), name.lower())
        if (table := catalog.definitions(full_name.database).table(full_name)) is None:
            raise TableNotFound(str(full_name))
        return table

    def _get_schema_using_query(self, query: str) -> ibis.Schema:
        with self._safe_raw_sql(f"SELECT * FROM ({query}\n) LIMIT 0") as rows:
            return ibis_schema(rows.fields, self.con.session.settings[TIME_ZONE])

    def sql(self, query: str, /, **options: Any) -> ibis.Table:
        return super().sql(query.strip().removesuffix(";"), **options)

    def read_csv(
        self,
        path: Path,
        /,
        *,
        table_name: str | None = None,
        header: bool | None = None,
        delim: str | None = None,
    ) -> ibis.Table:
        return self._read("read_csv", path, table_name, header=header, delim=delim)

    def read_json(self, path: Path, /, *, table_name: str | None = None) -> ibis.Table:
        return self._read("read_json", path, table_name)

    def read_parquet(self, path: Path, /, *, table_name: str | None = None) -> ibis.Table:
        return self._read("read_parquet", path, table_name)

    def _read(self, reader: str, path: Path, name: str | None, **options: object) -> ibis.Table:
        name, source = name or gen_name(reader), file_source(reader, os.fspath(path), **options)
        self.raw_sql(f"CREATE OR REPLACE TEMPORARY VIEW {quoted(name)} AS SELECT * FROM {source}")
        return self.table(name)

    def create_database(self, name: str, /, *, catalog: None = None, force: bool = False) -> None:
        self.raw_sql(f"CREATE DATABASE {'IF NOT EXISTS' * force} {quoted(name)}")

    def create_table(
        self,
        name: str,
        /,
        obj: Any = None,
        *,
        schema: Any = None,
        database: str | None = None,
        temp: bool = False,
        overwrite: bool = False,
        partitioned_by: str | Sequence[str] = (),
    ) -> ibis.Table:
        """Make a table of an expression or a frame, or an empty one of a schema, in one commit."""
        if obj is None and schema is None:
            raise IbisInputError("create_table needs rows, a schema, or both")
        keys = promote_list(partitioned_by)
        if obj is None:
            definition = table_definition(ibis.schema(schema), keys)
        else:
            partitioning = f"PARTITIONED BY ({listed(keys)})" if keys else ""
            definition = f"{partitioning} AS {self._prepared(typed(as_table(obj, schema)))}"
        kind = f"{'OR REPLACE' * overwrite} {'TEMPORARY' * temp} TABLE"
        self.raw_sql(f"CREATE {kind} {quoted(database, name)} {definition}")
        return self.table(name, database=database)

    def create_view(
        self, name: str, /, obj: ibis.Table, *, database: str | None = None, overwrite: bool = False
    ) -> ibis.Table:
        query = self._prepared(typed(obj))
        self.raw_sql(f"CREATE {'OR REPLACE' * overwrite} VIEW {quoted(database, name)} AS {query}")
        return self.table(name, database=database)

    def insert(
        self, name: str, /, obj: Any, *, database: str | None = None, overwrite: bool = False
    ) -> None:
        """Add rows, or put them in the place of all the table's, in one commit."""
        source, target = as_table(obj), self._find(name, database)
        verb = "OVERWRITE TABLE" if overwrite else "INTO"
        columns = listed(filled_columns(source, target))
        self.raw_sql(f"INSERT {verb} {quoted(database, name)} ({columns}) {self._prepared(source)}")

    def upsert(self, name: str, /, obj: Any, on: str, *, database: str | None = None) -> None:
        """Update the rows whose column `on` matches, and add the rest, in one commit."""
        source = as_table(obj)
        columns = filled_columns(source, self._find(name, database))
        query = self._prepared(source.rename(dict(zip(columns, source.columns, strict=True))))
        self.raw_sql(merge(quoted(database, name), query, columns, on))

    def rename_table(self, old_name: str, new_name: str) -> None:
        self.raw_sql(f"ALTER TABLE {quoted(old_name)} RENAME TO {quoted(new_name)}")

    def truncate_table(self, name: str, /, *, database: str | None = None) -> None:
        self.raw_sql(f"TRUNCATE TABLE {quoted(database, name)}")

    def drop_table(self, name: str, /, *, database: str | None = None, force: bool = False) -> None:
        self.raw_sql(f"DROP TABLE {'IF EXISTS' * force} {quoted(database, name)}")

    def drop_view(self, name: str, /, *, database: str | None = None, force: bool = False) -> None:
        self.raw_sql(f"DROP VIEW {'IF EXISTS' * force} {quoted(database, name)}")

    def drop_database(self, name: str, /, *, catalog: None = None, force: bool = False) -> None:
        self.raw_sql(f"DROP DATABASE {'IF EXISTS' * force} {quoted(name)}")
