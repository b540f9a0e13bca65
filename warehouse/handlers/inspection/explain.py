"""EXPLAIN."""

from __future__ import annotations

from collections import deque
from contextlib import AbstractContextManager

from warre.core.errors import Forbidden, Unsupported
from warre.exec.explain import explain, graphviz
from warre.exec.job import Job
from warre.exec.stage_graph import stage_graph
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.mutations import rehearse_mutation
from warre.query.planning import analyze_query, job_for
from warre.query.writes import rehearse_insert
from warre.rebuild.explanation import rehearse_rebuild
from warre.result import Result
from warre.sql.analyzer.analyze import Mutation, Selection
from warre.sql.plan.nodes import Plan
from warre.sql.statements.base import Explain, Query
from warre.sql.statements.nodes import CreateTable
from warre.sql.statements.views import CreateMaterializedView, CreateView, RebuildMaterializedView
from warre.state.catalog import SessionCatalog


@handler
def explain_statement(statement: Explain, engine: Engine, catalog: SessionCatalog) -> Result:
    """EXPLAIN ANALYZE runs the statement, but commits nothing."""
    heading: list[str] = []
    with _planned(statement, heading, engine, catalog) as (job, plan):
        if engine.activity.is_confidential:
            raise Forbidden("a plan counts hidden rows, so it takes SELECT on each table in full")
        if statement.analyze:
            deque(job.run(plan), maxlen=0)
        else:
            job.rehearse(plan)
    if statement.graphviz:
        return Result.of_text(["graphviz"], zip(graphviz(stage_graph(job))))
    return Result.of_text(["explain"], zip([*heading, *explain(stage_graph(job))]))


def _planned(
    statement: Explain, heading: list[str], engine: Engine, catalog: SessionCatalog
) -> AbstractContextManager[tuple[Job, Plan]]:
    match statement.statement:
        case Query(syntax) | CreateTable(query=syntax) if syntax is not None:
            analyzed = analyze_query(syntax, engine)
        case CreateView(query=query) | CreateMaterializedView(query=query):
            analyzed = analyze_query(query, engine)
        case RebuildMaterializedView(name) as rebuild:
            view = catalog.find_view(name, materialized=True)
            return rehearse_rebuild(view, engine, rebuild.reason_for_full, heading)
        case _:
            raise Unsupported("EXPLAIN of a statement that runs no query")

    if isinstance(analyzed, Selection):
        return job_for(analyzed.plan, engine)
    if isinstance(analyzed, Mutation):
        return rehearse_mutation(analyzed, engine)
    return rehearse_insert(analyzed.targets, engine)
