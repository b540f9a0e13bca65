"""The answers to the calls that list the catalog, in the columns that JDBC prescribes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from glob import escape

import polars as pl

from warre.catalog.model import ConstraintKind, Table, TableName
from warre.catalog.names import LOCAL_CATALOG, split_database
from warre.core.types import data_types
from warre.core.types.data_types import (
    CharType,
    DataType,
    DecimalType,
    Field,
    VarcharType,
    polars_type,
)
from warre.ddl.constraints import referenced
from warre.result import Result
from warre.server.errors import Refused
from warre.server.hive.messages import Struct
from warre.server.hive.row_sets import type_family
from warre.session import Session

_Row = Mapping[str, object]  # what it leaves out is NULL

_PATTERN_PIECE = re.compile(r"\\.|\.\*|.", re.DOTALL)
_LONGEST_PATTERN = 1000
_WILDCARDS = {"%": "*", "*": "*", ".*": "*", "_": "?"}
_TABLE_TYPES = ("MATERIALIZED_VIEW", "TABLE", "VIEW")
_NEVER_NULL = (ConstraintKind.NOT_NULL, ConstraintKind.PRIMARY_KEY)
_LONGEST = 2**31 - 1
_NO_ACTION, _NOT_DEFERRABLE, _SEARCHABLE = 3, 7, 3

_JDBC_TYPES: dict[str, tuple[int, int | None]] = {  # the code in java.sql.Types, the largest size
    "VOID": (0, None),
    "BOOLEAN": (16, None),
    "TINYINT": (-6, 3),
    "SMALLINT": (5, 5),
    "INT": (4, 10),
    "BIGINT": (-5, 19),
    "FLOAT": (6, 7),
    "DOUBLE": (8, 15),
    "DECIMAL": (3, data_types.MAX_PRECISION),
    "STRING": (12, _LONGEST),
    "CHAR": (1, 255),
    "VARCHAR": (12, 65535),
    "BINARY": (-2, _LONGEST),
    "DATE": (91, 10),
    "TIMESTAMP": (93, 29),
    "INTERVAL_YEAR_MONTH": (1111, None),
    "INTERVAL_DAY_TIME": (1111, None),
    "ARRAY": (2003, None),
    "MAP": (2000, None),
    "STRUCT": (2002, None),
}
_NUMBERS = ("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL")

_Rows = Callable[[Struct, Session], Iterable[_Row]]
LISTINGS: dict[str, Callable[[Struct, Session], Result]] = {}
"""By the name of the call. Each takes its request."""


def _listing(method: str, columns: str) -> Callable[[_Rows], _Rows]:
    """A column is `NAME:type`, or `NAME` for a STRING."""
    parts = (column.partition(":") for column in columns.split())
    fields = [Field(name, data_types.Primitive(kind or "string")) for name, _, kind in parts]

    def register(rows: _Rows) -> _Rows:
        def answer(request: Struct, session: Session) -> Result:
            schema = {field.name: polars_type(field.type) for field in fields}
            return Result(fields, [pl.DataFrame(list(rows(request, session)), schema)])

        LISTINGS[method] = answer
        return rows

    return register


@_listing("GetCatalogs", "TABLE_CAT")
def _catalogs(request: Struct, session: Session) -> Iterable[_Row]:
    """As in Hive there are none, until one is attached."""
    attached = session.catalog.attached.names()
    return [{"TABLE_CAT": name} for name in sorted([*attached, LOCAL_CATALOG]) if attached]


@_listing("GetSchemas", "TABLE_SCHEM TABLE_CATALOG")
def _schemas(request: Struct, session: Session) -> Iterator[_Row]:
    names = _databases(request, session)
    if not request.catalogName and request.schemaName in (None, "", "%"):
        for attached in session.catalog.attached.names():
            names += (
                each.name for each in session.catalog.definitions_at_hand(attached).databases()
            )
    for catalog, name in (_place(each, request) for each in names):
        yield {"TABLE_SCHEM": name, "TABLE_CATALOG": catalog or ""}


@_listing("GetTableTypes", "TABLE_TYPE")
def _table_types(request: Struct, session: Session) -> Iterable[_Row]:
    return [{"TABLE_TYPE": name} for name in _TABLE_TYPES]


@_listing(
    "GetTables",
    """TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME
    SELF_REFERENCING_COL_NAME REF_GENERATION""",
)
def _tables(request: Struct, session: Session) -> Iterator[_Row]:
    wanted = {name.upper() for name in request.tableTypes or _TABLE_TYPES}
    for table in _matching_tables(request, session):
        kind = table.noun.upper().replace(" ", "_") if table.view else "TABLE"
        if wanted & {kind, table.type_name}:
            yield {**_name(table.name, request), "TABLE_TYPE": kind, "REMARKS": table.comment}


@_listing(
    "GetColumns",
    """TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int
    BUFFER_LENGTH:tinyint DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF
    SQL_DATA_TYPE:int SQL_DATETIME_SUB:int CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE
    SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT""",
)
def _columns(request: Struct, session: Session) -> Iterator[_Row]:
    matches = _matcher(request.columnName)
    for table in map(session.catalog.for_listing, _matching_tables(request, session)):
        for position, column in enumerate(table.all_columns, 1):
            if not matches(column.name):
                continue
            own = [each for each in table.constraints if column.name in each.columns]
            is_nullable = not any(each.kind in _NEVER_NULL and each.enabled for each in own)
            defaults = (each.expression for each in own if each.kind is ConstraintKind.DEFAULT)
            yield {
                **_name(table.name, request),
                **_type_details(column.type),
                "COLUMN_NAME": column.name,
                "NULLABLE": int(is_nullable),
                "IS_NULLABLE": "YES" if is_nullable else "NO",
                "REMARKS": column.comment,
                "COLUMN_DEF": next(defaults, None),
                "ORDINAL_POSITION": position,
                "IS_AUTO_INCREMENT": "NO",
            }


@_listing(
    "GetFunctions",
    "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME",
)
def _functions(request: Struct, session: Session) -> Iterator[_Row]:
    """Only a permanent function has a schema. The others are in every one."""
    matches, is_in_schema = _matcher(request.functionName), _matcher(request.schemaName)
    for full_name in session.user_code.function_names(session.dialect()):
        database, _, name = full_name.rpartition(".")
        if matches(name) and (not database or is_in_schema(database)):
            yield {
                "FUNCTION_SCHEM": database or None,
                "FUNCTION_NAME": name,
                "FUNCTION_TYPE": 0,  # JDBC's word for unknown
                "SPECIFIC_NAME": full_name,
            }


@_listing(
    "GetTypeInfo",
    """TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS
    NULLABLE:smallint CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean
    FIXED_PREC_SCALE:boolean AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint
    MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int SQL_DATETIME_SUB:int NUM_PREC_RADIX:int""",
)
def _type_info(request: Struct, session: Session) -> Iterator[_Row]:
    for name, (code, size) in _JDBC_TYPES.items():
        yield {
            "TYPE_NAME": name,
            "DATA_TYPE": code,
            "PRECISION": size,
            "NULLABLE": 1,
            "CASE_SENSITIVE": name in ("STRING", "CHAR", "VARCHAR"),
            "SEARCHABLE": 0 if name in ("ARRAY", "MAP", "STRUCT") else _SEARCHABLE,
            "UNSIGNED_ATTRIBUTE": name not in _NUMBERS,
            "FIXED_PREC_SCALE": False,
            "AUTO_INCREMENT": False,
            "MINIMUM_SCALE": 0,
            "MAXIMUM_SCALE": size if name == "DECIMAL" else 0,
            "NUM_PREC_RADIX": 10 if name in _NUMBERS else None,
        }


@_listing("GetPrimaryKeys", "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEY_SEQ:int PK_NAME")
def _primary_keys(request: Struct, session: Session) -> Iterator[_Row]:
    for table in _named_tables(_schema_of(request, session), request.tableName, session):
        for key in table.constraints:
            if key.kind is ConstraintKind.PRIMARY_KEY:
                for position, column in enumerate(key.columns, 1):
                    place = {"COLUMN_NAME": column, "KEY_SEQ": position, "PK_NAME": key.name}
                    yield {**_name(table.name), **place}


@_listing(
    "GetCrossReference",
    """PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME
    FKCOLUMN_NAME KEY_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int""",
)
def _foreign_keys(request: Struct, session: Session) -> Iterator[_Row]:
    wanted = _named_tables(request.parentSchemaName, request.parentTableName, session)
    parents = {table.id for table in wanted}
    for table in _named_tables(request.foreignSchemaName, request.foreignTableName, session):
        for key in table.constraints:
            if key.parent_id in parents and (found := referenced(key, session.catalog.metastore)):
                parent, parent_columns = found
                for at, column in enumerate(key.columns):
                    yield {
                        **_name(parent, prefix="PK"),
                        **_name(table.name, prefix="FK"),
                        "PKCOLUMN_NAME": parent_columns[at],
                        "FKCOLUMN_NAME": column,
                        "KEY_SEQ": at + 1,
                        "UPDATE_RULE": _NO_ACTION,
                        "DELETE_RULE": _NO_ACTION,
                        "FK_NAME": key.name,
                        "DEFERRABILITY": _NOT_DEFERRABLE,
                    }


def _type_details(data_type: DataType) -> _Row:
    family = type_family(data_type)
    code, size = _JDBC_TYPES[family]
    digits = 0 if data_type in data_types.INTEGERS else None
    match data_type:
        case DecimalType(precision, scale):
            size, digits = precision, scale
        case CharType(length) | VarcharType(length):
            size = length
    return {
        "DATA_TYPE": code,
        "TYPE_NAME": str(data_type) if data_types.is_complex(data_type) else str(data_type).upper(),
        "COLUMN_SIZE": size,
        "DECIMAL_DIGITS": digits,
        "NUM_PREC_RADIX": 10 if family in _NUMBERS else None,
    }


def _name(name: TableName, request: Struct | None = None, prefix: str = "") -> _Row:
    catalog, database = _place(name.database, request)
    parts = {"TABLE_CAT": catalog, "TABLE_SCHEM": database, "TABLE_NAME": name.table}
    return {prefix + column: part for column, part in parts.items()}


def _place(database: str, request: Struct | None) -> tuple[str | None, str]:
    """A client that names no catalog knows an attached database as the schema `lake.sales`."""
    if request and request.catalogName:
        return request.catalogName, split_database(database)[1]
    return None, database


def _databases(request: Struct, session: Session) -> list[str]:
    """The full names of those that match. No attached catalog is asked unless it is named."""
    catalog, pattern = session.catalog, request.schemaName
    named = (request.catalogName or "").lower()
    if "." in (pattern or "").replace(".*", ""):
        named, pattern = pattern.lower().split(".", 1)
        named = named.replace("\\", "")
    found = catalog.definitions_in(named if named in catalog.attached.names() else None).databases()
    matches = _matcher(pattern)
    return [each.name for each in found if matches(split_database(each.name)[1])]


def _matching_tables(request: Struct, session: Session) -> Iterator[Table]:
    return _tables_in(_databases(request, session), _matcher(request.tableName), session)


def _schema_of(request: Struct, session: Session) -> str | None:
    is_attached = (request.catalogName or "").lower() in session.catalog.attached.names()
    return f"{request.catalogName}.{request.schemaName}" if is_attached else request.schemaName


def _named_tables(database: str | None, table: str | None, session: Session) -> Iterator[Table]:
    """The local tables with these exact names. A name that is not given matches any."""
    names = [each.name for each in session.catalog.metastore.databases()]
    databases = [name for name in names if not database or name == database.lower()]
    return _tables_in(databases, lambda name: not table or name == table.lower(), session)


def _tables_in(
    databases: Iterable[str], is_wanted: Callable[[str], bool], session: Session
) -> Iterator[Table]:
    for database in databases:
        temporary_last = sorted(session.catalog.tables(database), key=lambda t: t.temporary)
        by_name = {table.name.table: table for table in temporary_last}
        yield from (by_name[name] for name in sorted(by_name) if is_wanted(name))


def _matcher(pattern: str | None) -> Callable[[str], bool]:
    """JDBC's `%`, `_` and backslash, and also Hive's `*` and `.*`."""
    if pattern and len(pattern) > _LONGEST_PATTERN:
        raise Refused(f"a pattern can have at most {_LONGEST_PATTERN:,} characters")
    pieces = _PATTERN_PIECE.findall((pattern or "%").lower())
    glob = "".join(_WILDCARDS.get(piece) or escape(piece[-1]) for piece in pieces)
    return lambda name: fnmatchcase(name, glob)
