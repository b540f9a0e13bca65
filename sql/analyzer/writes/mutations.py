"""UPDATE, DELETE and MERGE, as the files to replace and the rows to write in their place.

    affected = the rows that the statement acts on, each with its file and row number
    removed  = those of them that are updated or deleted
    files    = the distinct files of removed
    rows     = (Reread(files) ANTI JOIN removed) UNION ALL the updated and inserted rows

`affected` is shared, so each condition is evaluated once for a row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from warre.catalog.model import Table, TableColumn
from warre.core.settings import MERGE_CHECKS_CARDINALITY
from warre.core.types.data_types import BIGINT, INT
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.query import with_ctes
from warre.sql.analyzer.scope import Relation, Scope
from warre.sql.analyzer.sources.tables import find_table, plan_from
from warre.sql.analyzer.writes.actions import (
    Side,
    cells_of,
    check_clauses,
    check_privileges,
    side_of,
)
from warre.sql.analyzer.writes.store_assignment import (
    default_of,
    enforced,
    guarded,
    is_default,
    stored,
)
from warre.sql.expr.builder import aggregate_call, conjunction, operator
from warre.sql.expr.nodes import FALSE, TRUE, Column, Expr, Literal
from warre.sql.plan.nodes import (
    Aggregate,
    Filter,
    Join,
    JoinKind,
    Plan,
    Project,
    Reread,
    Scan,
    Shared,
    Union,
)
from warre.sql.plan.traversal import keep_only, widened
from warre.storage.interface.scans import FILE_NAME, ROW_NUMBER

_IDENTITY = (FILE_NAME, ROW_NUMBER)

# The join of a MERGE, by whether it has clauses for unmatched target and source rows.
_JOINS = {
    (False, False): JoinKind.INNER,
    (True, False): JoinKind.LEFT,
    (False, True): JoinKind.RIGHT,
    (True, True): JoinKind.FULL,
}

Action = exp.Update | exp.Delete | exp.Insert


@dataclass(frozen=True)
class Mutation:
    """An analyzed UPDATE, DELETE or MERGE, as three plans.

    `files` gives the names of the files to replace, and `rows` the rows to write in their place.
    `count` gives the number of rows that are updated, deleted or inserted.
    """

    table: Table
    files: Plan
    rows: Plan
    count: Plan
    inserts_unmatched: bool
    kind: str  # UPDATE, DELETE or MERGE


@dataclass(frozen=True)
class _Target:
    """A scan of the table, with the file and the number of each row beside its columns."""

    table: Table
    relation: Relation
    values: dict[TableColumn, Column]
    identity: tuple[Column, ...]


def plan_mutation(statement: exp.Update | exp.Delete | exp.Merge, context: Context) -> Mutation:
    context = with_ctes(statement, context)
    target = _target(statement, context)
    if isinstance(statement, exp.Merge):
        return _merge(statement, target, context)
    source_part = "from_" if isinstance(statement, exp.Update) else "using"
    where, tables, *_ = context.parts(
        statement, "where", source_part, "this", "expressions", "with_"
    )
    plan, scope = target.relation.plan, target.relation.scope
    if tables:
        source, scope = _beside_target(tables, target, context)
        plan = Join(JoinKind.INNER, plan, source.plan, TRUE)
    if where:
        plan = Filter(plan, Binder(context, scope, "WHERE").condition(where.this))
    if tables and isinstance(statement, exp.Delete):  # a row may match any number of times
        plan = Aggregate(plan, target.identity, {})
    plan, (choice,) = widened(plan, [Literal(0, INT)])
    affected = _Affected(target, plan, choice, [(statement, scope)], context)
    if tables and isinstance(statement, exp.Update):
        return affected.mutation_of_single_matches("WHERE")
    return affected.mutation()


def _beside_target(tables: exp.From, target: _Target, context: Context) -> tuple[Relation, Scope]:
    """The statement's other tables, and the scope of the target's columns and theirs."""
    source, own = plan_from(tables, context), target.relation.scope
    if repeated := source.scope.qualifiers & own.qualifiers:
        message = f"two tables are called {min(repeated)[-1]!r}; give one of them another alias"
        raise context.error(tables.this, message)
    return source, Scope(own.entries + source.scope.entries)


def _target(statement: exp.Update | exp.Delete | exp.Merge, context: Context) -> _Target:
    node = statement.this
    if not isinstance(node, exp.Table) or node.args.get("sample"):
        raise context.error(node, "only a table can have its rows changed")
    table = find_table(node, context)
    with context.errors_at(node):
        check_privileges(statement, table, context)
    of_target = replace(context, ctes={}, is_target=True)
    relation = plan_from(exp.From(this=node, expressions=[]), of_target)
    scan = relation.plan
    assert isinstance(scan, Scan)
    fields = {**scan.fields, **{Column(field.name, field.type): field for field in _IDENTITY}}
    values = {field: column for column, field in fields.items()}
    identified = Relation(replace(scan, fields=fields), relation.scope)
    return _Target(table, identified, values, tuple(values[field] for field in _IDENTITY))


def _merge(statement: exp.Merge, target: _Target, context: Context) -> Mutation:
    using, on, whens, *_ = context.parts(statement, "using", "on", "whens", "this", "with_")
    check_clauses(whens, context)
    source, both = _beside_target(exp.From(this=using, expressions=[]), target, context)
    stored_rows = target.relation
    sides = {side_of(when) for when in whens}
    source_rows, (marker,) = widened(source.plan, [TRUE])
    condition = Binder(context, both, "ON").condition(on)
    kind = _JOINS[Side.TARGET_ONLY in sides, Side.SOURCE_ONLY in sides]
    pairs = Join(kind, stored_rows.plan, source_rows, condition)

    has_target, has_source = (operator("isnotnull", c) for c in (target.identity[-1], marker))
    tests = {
        Side.BOTH: [has_target, has_source] if Side.TARGET_ONLY in sides else [has_target],
        Side.TARGET_ONLY: [operator("not", has_source)],
        Side.SOURCE_ONLY: [operator("not", has_target)],
    }
    scopes = {Side.BOTH: both, Side.TARGET_ONLY: stored_rows.scope, Side.SOURCE_ONLY: source.scope}
    arms: list[Expr] = []
    actions = []
    for number, when in enumerate(sorted(whens, key=lambda w: side_of(w) is Side.SOURCE_ONLY)):
        condition, action, *_ = context.parts(when, "condition", "then", "matched", "source")
        scope = scopes[side_of(when)]
        test = Binder(context, scope, "WHEN").condition(condition) if condition else TRUE
        arms += [conjunction([*tests[side_of(when)], test]), Literal(number, INT)]
        actions.append((action, source.scope if action.args.get("star") else scope))
    plan, (choice,) = widened(pairs, [operator("case", *arms, Literal(None, INT))])
    affected = _Affected(target, plan, choice, actions, context)
    if Side.BOTH in sides and context.settings[MERGE_CHECKS_CARDINALITY]:
        return affected.mutation_of_single_matches("ON")
    return affected.mutation()


@dataclass(frozen=True)
class _Affected:
    """The rows that a statement acts on, and the plans that are derived from them.

    The column `choice` of `plan` holds each row's index into `actions`, or NULL for none. Each
    action is paired with the scope of its expressions.
    """

    target: _Target
    plan: Plan
    choice: Column
    actions: Sequence[tuple[Action, Scope]]
    context: Context

    def mutation(self) -> Mutation:
        table = self.target.table
        removed = self._removed()
        file = removed.columns[0]
        files = Relation.of(Aggregate(removed, (file,), {}))
        written = [
            enforced(table, (), self._new_rows(number, action, scope), self.context.environment)
            for number, (action, scope) in enumerate(self.actions)
            if not isinstance(action, exp.Delete)
        ]
        rows = _union([self._kept(files.shared().plan), *written])
        inserts = any(isinstance(action, exp.Insert) for action, _ in self.actions)
        kind = self.context.syntax.tree.key.upper()
        return Mutation(table, files.shared().plan, rows, self._count(), inserts, kind)

    def mutation_of_single_matches(self, clause: str) -> Mutation:
        """The mutation, which fails if `clause` matches a row to several of the source's."""
        mutation = self.mutation()
        check = self._rows_matched_twice(mutation.kind, clause)
        return replace(mutation, files=_union([mutation.files, check]))

    def _rows_matched_twice(self, kind: str, clause: str) -> Plan:
        """The cardinality check: a plan with no rows, which fails if a row matches twice."""
        rows, own = self._use()
        file, number = (own[column] for column in self.target.identity)
        matches, count = Filter(rows, operator("isnotnull", number)), Column("count", BIGINT)
        counted = Aggregate(matches, (file, number), {count: aggregate_call("count")})
        message = (
            f"a row of {self.target.table.name} matches more than one row of the {kind}'s source; "
            f"make the source unique on the columns in {clause}"
        )
        repeated = Filter(counted, operator(">", count, Literal(1, BIGINT)))
        return Project(repeated, {file.fresh(): guarded(file, {message: FALSE})})

    def _count(self) -> Plan:
        rows, own = self._use()
        return Aggregate(
            rows, (), {Column("count", BIGINT): aggregate_call("count", own[self.choice])}
        )

    def _use(self) -> tuple[Plan, dict[Column, Column]]:
        own = {column: column.fresh() for column in self.plan.columns}
        return Shared(self.plan, {copy: column for column, copy in own.items()}), own

    def _removed(self) -> Plan:
        """The file and row number of each row that is updated or deleted.

        INSERT actions are numbered last, so one comparison excludes them.
        """
        rows, own = self._use()
        count = sum(not isinstance(action, exp.Insert) for action, _ in self.actions)
        removed = Filter(rows, operator("<", own[self.choice], Literal(count, INT)))
        return keep_only(removed, tuple(own[column] for column in self.target.identity))

    def _kept(self, files: Plan) -> Plan:
        """The rows of the replaced files that the statement leaves unchanged."""
        table, removed = self.target.table, self._removed()
        fields = {Column(f.name, f.type): f for f in (*table.all_columns, *_IDENTITY)}
        *values, file, number = fields
        pairs = zip((file, number), removed.columns, strict=True)
        same_row = conjunction(operator("=", *pair) for pair in pairs)
        kept = Join(
            JoinKind.ANTI, Reread(files, self.target.identity[-1], fields), removed, same_row
        )
        return keep_only(kept, tuple(values))

    def _new_rows(self, number: int, action: Action, scope: Scope) -> Plan:
        table, context = self.target.table, self.context
        use = Relation(self.plan, scope).shared()
        own = dict(zip(self.plan.columns, use.plan.columns, strict=True))
        is_update = isinstance(action, exp.Update)
        cells = cells_of(action, table, self.target.relation.scope, scope, context)
        binder = Binder(context, use.scope, "SET" if is_update else "VALUES")

        def value(column: TableColumn) -> Expr:
            cell = cells.get(column.name)
            if cell is None and is_update:
                return own[self.target.values[column]]
            if cell is None or is_default(cell):
                return default_of(table, column, context.environment)
            return stored(binder.bind(cell), column, cell, context)

        chosen = Filter(use.plan, operator("=", own[self.choice], Literal(number, INT)))
        return Project(chosen, {Column(c.name, c.type): value(c) for c in table.all_columns})


def _union(branches: Sequence[Plan]) -> Plan:
    fields = tuple(column.fresh() for column in branches[0].columns)
    return Union(tuple(branches), fields) if branches[1:] else branches[0]
