"""The syntax that means the same as in Hive. `sql.expr.trino` adds Trino's rules for types."""

from __future__ import annotations

from warre.udfs.registry import share

share(__name__, "and or not = <> < <= > >= <=> in like isnull isnotnull")
share(__name__, "istrue isfalse isnottrue isnotfalse case coalesce nullif struct . grouping")
share(__name__, "current_user current_schema version")
