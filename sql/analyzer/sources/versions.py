"""FOR VERSION AS OF and FOR TIMESTAMP AS OF."""

from __future__ import annotations

from sqlglot import exp

from warre.catalog.model import Table
from warre.core.types.data_types import DATE, INSTANT, INTEGERS, TIMESTAMP, is_text
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Scope
from warre.sql.expr.constants import evaluate
from warre.storage.interface.source import AsOf


def table_as_of(table: Table, clause: exp.Version, context: Context) -> Table:
    kind, node = context.parts(clause, "this", "expression")
    value = Binder(context, Scope(), "AS OF").bind(node)
    with context.errors_at(node):
        if kind == "VERSION":
            is_valid = value.type in INTEGERS or is_text(value.type)
            if not is_valid or (version := evaluate(value)) is None:
                raise context.error(node, "VERSION AS OF takes a whole number, or a name in quotes")
            as_of = AsOf(version=version)
        else:
            is_valid = value.type in (DATE, TIMESTAMP, INSTANT) or is_text(value.type)
            if not is_valid or (time := evaluate(context.builder.cast(value, INSTANT))) is None:
                raise context.error(
                    node, "TIMESTAMP AS OF takes a time such as '2024-01-31 18:00:00'"
                )
            as_of = AsOf(time=time)
        return context.environment.table_as_of(table, as_of)
