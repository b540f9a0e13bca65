"""Queries, and the statements that write their rows."""

from __future__ import annotations

from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import analyze_query
from warre.query.selections import result_of
from warre.result import Result
from warre.sql.analyzer.analyze import Mutation, Selection
from warre.sql.statements.nodes import Query


@handler
def run_query(statement: Query, engine: Engine) -> Result:
    analyzed = analyze_query(statement.syntax, engine)
    if isinstance(analyzed, Selection):
        return result_of(analyzed, engine)

    from warre.query.mutations import mutate  # a SELECT starts sooner without these
    from warre.query.writes import insert

    if isinstance(analyzed, Mutation):
        return Result(rows_affected=mutate(analyzed, engine))
    return Result(rows_affected=insert(analyzed.targets, engine))
