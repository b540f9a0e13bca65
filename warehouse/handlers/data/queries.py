"""Queries, and the statements that write their rows."""

from __future__ import annotations

from dataclasses import replace

from warre.handlers.dispatch import handler
from warre.query.dependencies import Dependencies
from warre.query.engine import Engine
from warre.query.planning import analyze_query, query_environment
from warre.query.selections import prepare_selection, run_selection
from warre.result import Result
from warre.sql.analyzer.analyze import Mutation, Selection
from warre.sql.statements.base import Query


@handler
def run_query(statement: Query, engine: Engine) -> Result:
    syntax = statement.syntax
    environment = replace(query_environment(engine), prints_result=engine.activity.prints_rows)
    if known := engine.plans.find(syntax, environment):
        return run_selection(known, engine)
    dependencies = Dependencies(environment)
    analyzed = analyze_query(syntax, engine, dependencies.watched)
    if isinstance(analyzed, Selection):
        prepared = prepare_selection(analyzed, engine)
        engine.plans.keep(syntax, prepared, dependencies)
        return run_selection(prepared, engine)

    from warre.query.mutations import mutate  # a SELECT starts sooner without these
    from warre.query.writes import insert

    if isinstance(analyzed, Mutation):
        return Result(rows_affected=mutate(analyzed, engine))
    return Result(rows_affected=insert(analyzed.targets, engine))
