"""The column types of other databases that hold the whole of Warre's values."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql, oracle
from sqlalchemy.types import TypeEngine

from warre.core.types import data_types
from warre.core.types.data_types import (
    BINARY,
    FLOAT,
    INSTANT,
    TIMESTAMP,
    CharType,
    DataType,
    DecimalType,
    VarcharType,
)

FRACTION_DIGITS = 6
MYSQL_TABLE_OPTIONS: dict[str, Any] = {"mysql_charset": "utf8mb4", "mariadb_charset": "utf8mb4"}

_DIGITS_IN_DOUBLE = 15
_LONGEST_VARCHAR = 1000  # MySQL, SQL Server and Oracle each limit it, and the row, in bytes

_MYSQL: dict[DataType, TypeEngine[Any]] = {
    FLOAT: sa.Double(),  # its FLOAT is read back with six digits
    BINARY: mysql.LONGBLOB(),
    TIMESTAMP: mysql.DATETIME(fsp=FRACTION_DIGITS),
    INSTANT: mysql.DATETIME(fsp=FRACTION_DIGITS),
}
# Where SQLAlchemy's own choice would lose something.
_WIDER: dict[str, dict[DataType, TypeEngine[Any]]] = {
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "mssql": {TIMESTAMP: mssql.DATETIME2(precision=FRACTION_DIGITS)},  # type: ignore[no-untyped-call]
    "oracle": {TIMESTAMP: oracle.TIMESTAMP(), INSTANT: oracle.TIMESTAMP(timezone=True)},
    "sqlite": {INSTANT: sa.DateTime()},
}
_TEXT = (
    sa.Text()
    .with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
    .with_variant(sa.NVARCHAR(), "mssql")
)
_PORTABLE: dict[DataType, TypeEngine[Any]] = {
    data_types.BOOLEAN: sa.Boolean(),
    data_types.TINYINT: sa.SmallInteger(),
    data_types.SMALLINT: sa.SmallInteger(),
    data_types.INT: sa.Integer(),
    data_types.BIGINT: sa.BigInteger(),
    data_types.FLOAT: sa.Float(),
    data_types.DOUBLE: sa.Double(),
    data_types.STRING: sa.Text(),
    data_types.BINARY: sa.LargeBinary(),
    data_types.DATE: sa.Date(),
    data_types.TIMESTAMP: sa.DateTime(),
    data_types.INSTANT: sa.DateTime(timezone=True),
}


def export_type(data_type: DataType, dialect: sa.Dialect) -> TypeEngine[Any]:
    """The column's type in the other database: `sa.Text` if its values must be sent as text."""
    match data_type, dialect.name:
        case DecimalType(precision), "sqlite" if precision > _DIGITS_IN_DOUBLE:  # kept as a float
            return _TEXT
        case VarcharType(length), "mysql" | "mariadb" | "mssql" | "oracle" if (
            length > _LONGEST_VARCHAR
        ):
            return _TEXT
        case CharType(length) | VarcharType(length), "mssql":  # the plain ones hold one code page
            return sa.NVARCHAR(2 * length)  # it counts UTF-16 units
    portable = portable_type(data_type)
    if isinstance(portable, sa.Text):
        return _TEXT
    return _WIDER.get(dialect.name, {}).get(data_type, portable)


def fraction_digits(declared: object) -> int:
    """How many digits of a second a reflected column keeps."""
    if isinstance(declared, mysql.DATETIME | mysql.TIMESTAMP):
        return declared.fsp or 0
    if isinstance(declared, oracle.DATE | mssql.SMALLDATETIME):
        return 0
    precision = getattr(declared, "precision", None) if isinstance(declared, sa.DateTime) else None
    return FRACTION_DIGITS if precision is None else min(precision, FRACTION_DIGITS)


def portable_type(data_type: DataType) -> TypeEngine[Any]:
    """A type that every database has. What has no such type is text."""
    match data_type:
        case DecimalType(precision, scale):
            return sa.Numeric(precision, scale)
        case CharType(length):
            return sa.CHAR(length)
        case VarcharType(length):
            return sa.VARCHAR(length)
    return _PORTABLE.get(data_type, sa.Text())
