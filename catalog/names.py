"""A database's full name. A local one has no dot, and an attached one is `catalog.database`."""

from __future__ import annotations

LOCAL_CATALOG = "warre"
RESERVED_CATALOGS = (LOCAL_CATALOG, "default")  # information_schema says `default`, as Hive's does
ATHENA_CATALOG = "awsdatacatalog"
HIVE_CATALOGS = (ATHENA_CATALOG, "hive", "spark_catalog")  # as other engines call that of Hive


def split_database(name: str) -> tuple[str | None, str]:
    """The catalog, if the name has one, and the database's name within it."""
    catalog, dot, database = name.partition(".")
    return (catalog, database) if dot else (None, name)


def with_catalog(database: str) -> str:
    """A spelling of a full name that means the same whichever catalog is the current one."""
    return database if "." in database else f"{LOCAL_CATALOG}.{database}"
