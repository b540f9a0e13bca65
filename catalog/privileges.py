"""The privileges that can be granted."""

from __future__ import annotations

from enum import StrEnum


class Privilege(StrEnum):
    SELECT = "SELECT"
    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"
    CREATE = "CREATE"  # tables and views in a database, or databases in the warehouse
    USAGE = "USAGE"  # see a database, and call its functions


ON_COLUMNS = (Privilege.SELECT, Privilege.INSERT, Privilege.UPDATE)
ON_TABLES = (*ON_COLUMNS, Privilege.DELETE)
SHARED_ACCOUNT = "shared account"  # of a shared password; no name in a users file has a space
