"""Our errors as Hive's clients expect them: with a SQLSTATE."""

from __future__ import annotations

import re

from TCLIService.ttypes import TStatus, TStatusCode

from warre.core import errors
from warre.core.errors import WarreError
from warre.server.errors import Gone, Refused
from warre.server.hive.messages import Struct

SUCCESS = TStatus(TStatusCode.SUCCESS_STATUS)

_STATES: dict[type, str] = {
    errors.ParseError: "42601",
    errors.SemanticError: "42000",
    errors.Forbidden: "42501",
    errors.Unsupported: "0A000",
    errors.DataError: "22000",
    errors.ConstraintBroken: "23000",
    errors.Conflict: "40001",
    errors.UserCodeError: "38000",
    errors.StorageError: "58030",
    errors.ClusterError: "58000",
    errors.Cancelled: "HY008",
    Refused: "53000",
    Gone: "HY010",
    WarreError: "XX000",
}
_NO_SUCH_TABLE = "42S02"
_LONGEST_NAME = 1000
_NAME = re.compile(r"[\w.`]*")


def failure(error: WarreError) -> Struct:
    state = next(_STATES[kind] for kind in type(error).__mro__ if kind in _STATES)
    message, notes = f"FAILED: {error.kind}: {error}", None
    if isinstance(error, errors.UnknownTable) and error.position:
        # PyHive's dialect and dbt tell that a table is missing by these words of Hive's.
        name = _NAME.findall(error.position.around(_LONGEST_NAME)[1])[0]
        state, notes = _NO_SUCH_TABLE, [f"SemanticException: Table not found {name}"]
        message += f"\nTable not found {name}"
    message = message.encode(errors="replace").decode()
    return TStatus(TStatusCode.ERROR_STATUS, notes, state, 1, message)
