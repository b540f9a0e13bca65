"""EXPLAIN."""

from __future__ import annotations

from collections import deque

from warre.core.errors import Unsupported
from warre.exec.explain import explain, graphviz
from warre.exec.stage_graph import stage_graph
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.mutations import rehearse_mutation
from warre.query.planning import analyze_query, environment_of, job_for
from warre.query.writes import rehearse_insert
from warre.result import Result
from warre.sql.analyzer.analyze import Mutation, Selection, analyze_view
from warre.sql.statements.nodes import CreateTable, Explain, Query
from warre.sql.statements.views import CreateMaterializedView, CreateView, RebuildMaterializedView
from warre.state.catalog import SessionCatalog


@handler
def explain_statement(statement: Explain, engine: Engine, catalog: SessionCatalog) -> Result:
    """EXPLAIN ANALYZE runs the statement, but commits nothing."""
    match statement.statement:
        case Query(syntax) | CreateTable(query=syntax) if syntax is not None:
            analyzed = analyze_query(syntax, engine)
        case CreateView(query=query) | CreateMaterializedView(query=query):
            analyzed = analyze_query(query, engine)
        case RebuildMaterializedView(name):
            view = catalog.find_view(name, materialized=True)
            analyzed = analyze_view(view, environment_of(engine))
        case _:
            raise Unsupported("EXPLAIN of a statement that runs no query")

    if isinstance(analyzed, Selection):
        planned = job_for(analyzed.plan, engine)
    elif isinstance(analyzed, Mutation):
        planned = rehearse_mutation(analyzed, engine)
    else:
        planned = rehearse_insert(analyzed.targets, engine)
    with planned as (job, plan):
        if statement.analyze:
            deque(job.run(plan), maxlen=0)
        else:
            job.rehearse(plan)
    column, describe = ("graphviz", graphviz) if statement.graphviz else ("explain", explain)
    return Result.of_text([column], zip(describe(stage_graph(job))))
