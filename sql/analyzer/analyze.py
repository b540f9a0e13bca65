"""The analyzer's entry point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from warre.catalog.model import Table
from warre.core.types.data_types import Field
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.double_shifts import refuse_double_shifts
from warre.sql.analyzer.environment import Environment
from warre.sql.analyzer.macros import Macro
from warre.sql.analyzer.queries.query import plan_query
from warre.sql.analyzer.scope import Scope
from warre.sql.analyzer.sources.views import plan_view
from warre.sql.analyzer.stored_types import with_stored_types
from warre.sql.analyzer.writes.inserts import DirectoryTarget, InsertTarget, plan_inserts
from warre.sql.analyzer.writes.mutations import Mutation, plan_mutation
from warre.sql.expr.nodes import Column
from warre.sql.parser.limits import MAX_PLAN_DEPTH
from warre.sql.parser.syntax import Syntax, parse_query
from warre.sql.plan.nodes import Plan, Shared

__all__ = [
    "DirectoryTarget",
    "InsertTarget",
    "Insertion",
    "Mutation",
    "Selection",
    "analyze",
    "analyze_view",
    "check_macro",
]


@dataclass(frozen=True)
class Selection:
    """An analyzed query. `names` has a name for each column of the plan, and may repeat one."""

    plan: Plan
    names: tuple[str, ...]

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(map(Field, self.names, (column.type for column in self.plan.columns)))


@dataclass(frozen=True)
class Insertion:
    targets: tuple[InsertTarget | DirectoryTarget, ...]


def analyze(syntax: Syntax, environment: Environment) -> Selection | Insertion | Mutation:
    context = Context(environment.in_dialect(syntax.dialect), syntax, plan_query)
    with context.errors_at(syntax.tree):
        if isinstance(syntax.tree, exp.MultitableInserts):
            targets = plan_inserts(syntax.tree, context)
            _check([target.plan for target in targets], context)
            return Insertion(targets)
        if isinstance(syntax.tree, exp.Update | exp.Delete | exp.Merge):
            mutation = plan_mutation(syntax.tree, context)
            _check((mutation.rows,), context)
            return mutation
        rows = plan_query(syntax.tree, context)
        result = with_stored_types(rows, context.builder, is_printed=environment.prints_result)
        _check((result.plan,), context)
        return Selection(result.plan, tuple(entry.name for entry in result.scope.entries))


def analyze_view(view: Table, environment: Environment) -> Selection:
    """The stored query of a view or a materialized view."""
    assert view.view is not None
    syntax = parse_query(view.view.text, dialect=view.view.dialect)
    context = Context(environment, syntax, plan_query)
    plan = plan_view(view, context).plan
    _check_depth((plan,), context)
    return Selection(plan, tuple(column.name for column in view.all_columns))


def check_macro(macro: Macro, environment: Environment) -> None:
    context, body = Context(environment, macro.body, plan_query), macro.body.tree
    if query := body.find(exp.Select):
        raise context.error(query, "a macro cannot hold a subquery")
    arguments = [Column(parameter.name, parameter.type) for parameter in macro.parameters]
    Binder(context, Scope(), "a macro").macro_body(macro, arguments)
    used = {node.name for node in body.find_all(exp.Column)}
    if unused := [parameter.name for parameter in macro.parameters if parameter.name not in used]:
        raise context.error(body, f"the macro does not use its parameter {unused[0]!r}")


def _check(roots: Sequence[Plan], context: Context) -> None:
    _check_depth(roots, context)
    if "from_utc_timestamp" in context.syntax.text.lower():  # other queries skip the search
        for plan in roots:
            refuse_double_shifts(plan, context.settings)


def _check_depth(roots: Iterable[Plan], context: Context) -> None:
    level = set(roots)
    for _ in range(MAX_PLAN_DEPTH):
        level = {
            child
            for plan in level
            for child in ((plan.source,) if isinstance(plan, Shared) else plan.inputs)
        }
        if not level:
            return
    message = f"the query has more than {MAX_PLAN_DEPTH} steps in a row; store a part of it first"
    raise context.error(context.syntax.tree, message)
