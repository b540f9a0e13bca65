"""A database's full name. A local one has no dot, and an attached one is `catalog.database`."""

from __future__ import annotations

LOCAL_CATALOG = "warre"
RESERVED_CATALOGS = (LOCAL_CATALOG, "default")  # information_schema says `default`, as Hive's does
HIVE_CATALOGS = ("awsdatacatalog", "hive", "spark_catalog")
"""What other engines call the catalog of Hive's tables. Each is the local one until attached."""


def split_database(name: str) -> tuple[str | None, str]:
    """The catalog, if the name has one, and the database's name within it."""
    catalog, dot, database = name.partition(".")
    return (catalog, database) if dot else (None, name)


def with_catalog(database: str) -> str:
    """A spelling of a full name that means the same whichever catalog is the current one."""
    return database if "." in database else f"{LOCAL_CATALOG}.{database}"
