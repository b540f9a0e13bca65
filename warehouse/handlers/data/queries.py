"""Queries, and the statements that write their rows."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

import polars as pl

from warre.core.settings import REWRITES_VALUES, TIME_ZONE
from warre.core.types.data_types import holds_instants
from warre.handlers.dispatch import handle
from warre.query.planning import analyze_query, job_for
from warre.result import Result
from warre.session import Session
from warre.sql.analyzer.analyze import Mutation, Selection
from warre.sql.plan.constant_columns import with_narrow_constants
from warre.sql.plan.nodes import Plan
from warre.sql.statements.nodes import Query


@handle.register
def run_query(statement: Query, session: Session) -> Result:
    analyzed = analyze_query(statement.syntax, session)
    if isinstance(analyzed, Selection):
        return result_of(analyzed, session)

    from warre.handlers.data.rewrites import mutate  # a SELECT starts sooner without these
    from warre.handlers.data.writes import insert

    if isinstance(analyzed, Mutation):
        return Result(rows_affected=mutate(analyzed, session))
    return Result(rows_affected=insert(analyzed.targets, session))


def result_of(selection: Selection, session: Session) -> Result:
    if session.settings[REWRITES_VALUES]:
        selection = replace(selection, plan=with_narrow_constants(selection.plan))
    fields = selection.fields
    zone = session.settings[TIME_ZONE] if any(holds_instants(f.type) for f in fields) else "UTC"
    return Result(fields, _rows(selection.plan, session), zone, dialect=session.settings.dialect)


def _rows(plan: Plan, session: Session) -> Generator[pl.DataFrame]:
    with job_for(plan, session) as (job, prepared):
        yield from job.run(prepared)
