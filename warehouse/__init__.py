"""Warre, a Hive-style SQL warehouse. `warre.connect(path)` opens one."""

from importlib import import_module
from typing import TYPE_CHECKING

from warre.core import forks as _forks  # noqa: F401  (it must see each fork from now on)
from warre.dbapi.exceptions import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from warre.dbapi.standard import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
    apilevel,
    paramstyle,
    threadsafety,
)

__version__ = "0.1.0"

__all__ = [
    "BINARY", "DATETIME", "NUMBER", "ROWID", "STRING", "Binary", "Connection", "Cursor",
    "DataError", "DatabaseError", "Date", "DateFromTicks", "Error", "IntegrityError",
    "InterfaceError", "InternalError", "NotSupportedError", "OperationalError", "ProgrammingError",
    "Rows", "Time", "TimeFromTicks", "Timestamp", "TimestampFromTicks", "Warning", "apilevel",
    "connect", "increment_counter", "paramstyle", "threadsafety", "udaf", "udf", "udtf",
]  # fmt: skip

# These load on first use: they import Polars, whose thread pool the command must size first.
if TYPE_CHECKING:
    from warre.dbapi.connection import Connection, connect
    from warre.dbapi.cursor import Cursor
    from warre.dbapi.rows import Rows
    from warre.udfs.python.counters import increment_counter
    from warre.udfs.python.decorators import udaf, udf, udtf
else:
    _HOMES = {
        "connect": "warre.dbapi.connection",
        "Connection": "warre.dbapi.connection",
        "Cursor": "warre.dbapi.cursor",
        "Rows": "warre.dbapi.rows",
        "increment_counter": "warre.udfs.python.counters",
        "udaf": "warre.udfs.python.decorators",
        "udf": "warre.udfs.python.decorators",
        "udtf": "warre.udfs.python.decorators",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'warre' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return sorted({*globals(), *_HOMES})
