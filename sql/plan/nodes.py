"""The logical plan: every kind of node, and the rows and columns that each gives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

from warre.catalog.model import Format, Table, TableColumn, TableName
from warre.sql.expr.nodes import TRUE, AggregateCall, Column, Expr, Subquery
from warre.sql.expr.nodes import Plan as Plan
from warre.sql.expr.window_calls import WindowCall
from warre.storage.interface.sink import TableWriter
from warre.storage.interface.source import Snapshot
from warre.udfs.binding import Tabular
from warre.udfs.python.kinds import UserTable
from warre.udfs.python.steps import Step


@dataclass(frozen=True, eq=False)
class Unary(Plan):
    """A node with one input, whose columns it keeps unless it says otherwise."""

    input: Plan

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.input.columns

    @property
    def inputs(self) -> tuple[Plan, ...]:
        return (self.input,)

    def with_inputs(self, *inputs: Plan) -> Plan:
        return replace(self, input=inputs[0])


@dataclass(frozen=True, eq=False)
class Scan(Plan):
    """The rows of a table for which `predicate` is true.

    The optimizer sets `predicate`. Then `bind_snapshots` says which version of the table is read.
    """

    table: Table
    fields: Mapping[Column, TableColumn]
    predicate: Expr = TRUE
    snapshot: Snapshot | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.fields)


@dataclass(frozen=True, eq=False)
class Values(Plan):
    """Rows of expressions that read no column. A SELECT with no FROM reads one empty row."""

    fields: tuple[Column, ...]
    rows: tuple[tuple[Expr, ...], ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields


@dataclass(frozen=True, eq=False)
class Shared(Plan):
    """One use of a plan that has several, such as a CTE; all hold the same `source` object.

    `fields` maps this use's own columns to the source's. The source is not among `inputs`.
    """

    source: Plan
    fields: Mapping[Column, Column]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.fields)


@dataclass(frozen=True, eq=False)
class Filter(Unary):
    """The rows for which the predicate is true.

    The terms of an AND short-circuit: a later one cannot fail on a row that an earlier one rejects.
    """

    predicate: Expr


@dataclass(frozen=True, eq=False)
class Project(Unary):
    """One column for each item. A column that maps to itself passes through."""

    items: Mapping[Column, Expr]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.items)


@dataclass(frozen=True, eq=False)
class Aggregate(Unary):
    """One row for each distinct value of the input columns `keys`; with no keys, exactly one."""

    keys: tuple[Column, ...]
    calls: Mapping[Column, AggregateCall]

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.keys, *self.calls)


@dataclass(frozen=True, eq=False)
class GroupingSets(Unary):
    """The rows of an aggregate by each of several sets of keys.

    `keys` maps each output key to its input column. `sets` maps each value of `set_id` to the keys
    that it groups by; the other keys are NULL in that set's rows.
    """

    keys: Mapping[Column, Column]
    calls: Mapping[Column, AggregateCall]
    set_id: Column
    sets: Mapping[int, tuple[Column, ...]]

    @property
    def labels(self) -> tuple[Column, ...]:
        """The columns that identify an output row: the keys and the set's id."""
        return (*self.keys, self.set_id)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.labels, *self.calls)


class JoinKind(Enum):
    INNER = "inner"
    LEFT = "left"
    RIGHT = "right"
    FULL = "full"
    SEMI = "semi"  # the left rows that have a match
    ANTI = "anti"  # the left rows that have none


@dataclass(frozen=True, eq=False)
class Join(Plan):
    """The left columns, then the right ones unless it is a semi or anti join.

    Two rows match where `condition` is true. A cross join is an inner join on TRUE.
    """

    kind: JoinKind
    left: Plan
    right: Plan
    condition: Expr = TRUE

    @property
    def columns(self) -> tuple[Column, ...]:
        if self.kind in (JoinKind.SEMI, JoinKind.ANTI):
            return self.left.columns
        return self.left.columns + self.right.columns

    @property
    def inputs(self) -> tuple[Plan, ...]:
        return self.left, self.right

    def with_inputs(self, *inputs: Plan) -> Plan:
        return replace(self, left=inputs[0], right=inputs[1])


@dataclass(frozen=True, eq=False)
class Lateral(Unary):
    """Joins each input row to the rows that the subquery `rows` gives for it, as `fields`.

    The optimizer's first rule turns it into a `Join`. `kind` is never RIGHT or FULL.
    """

    kind: JoinKind
    rows: Subquery
    fields: tuple[Column, ...]
    condition: Expr = TRUE

    @property
    def columns(self) -> tuple[Column, ...]:
        is_filter = self.kind in (JoinKind.SEMI, JoinKind.ANTI)
        return self.input.columns + (() if is_filter else self.fields)


@dataclass(frozen=True, eq=False)
class Hinted(Unary):
    """Passes its input through, with a hint to the join above: broadcast it, or stream it."""

    broadcast: bool


@dataclass(frozen=True, eq=False)
class Barrier(Unary):
    """Passes on the rows of a view whose reader may not read its tables.

    Only a harmless filter may move below it, where there are rows that the reader must not see.
    """

    view: TableName


@dataclass(frozen=True, eq=False)
class Union(Plan):
    """All the rows of all the branches, whose columns match `fields` by position and type."""

    branches: tuple[Plan, ...]
    fields: tuple[Column, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields

    @property
    def inputs(self) -> tuple[Plan, ...]:
        return self.branches

    def with_inputs(self, *inputs: Plan) -> Plan:
        return replace(self, branches=inputs)


@dataclass(frozen=True, eq=False)
class Loop:
    """Ties a `Recursion` to the `EarlierRows` in its step. It fails after `limit` rounds."""

    name: str
    limit: int


@dataclass(frozen=True, eq=False)
class Recursion(Plan):
    """The rows of `anchor`, and then of `step`, run again and again until it gives none.

    The columns of both match `fields` by position and type. With `drops_repeats`, a round loses
    the rows that an earlier one gave.
    """

    anchor: Plan
    step: Plan
    fields: tuple[Column, ...]
    loop: Loop
    drops_repeats: bool = False

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields

    @property
    def inputs(self) -> tuple[Plan, ...]:
        return self.anchor, self.step

    def with_inputs(self, *inputs: Plan) -> Plan:
        return replace(self, anchor=inputs[0], step=inputs[1])


@dataclass(frozen=True, eq=False)
class EarlierRows(Plan):
    """In a recursion's step, the rows of the last round."""

    fields: tuple[Column, ...]
    loop: Loop
    expected_rows: float = 1

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields


@dataclass(frozen=True)
class SortKey:
    column: Column
    descending: bool = False
    nulls_last: bool = False


@dataclass(frozen=True, eq=False)
class Sort(Unary):
    """ORDER BY: a total order, which the projections, filters and limits above it keep."""

    keys: tuple[SortKey, ...]


@dataclass(frozen=True, eq=False)
class Distribute(Unary):
    """DISTRIBUTE BY and SORT BY: rows with equal `keys` meet in one task, sorted by `order`."""

    keys: tuple[Column, ...]
    order: tuple[SortKey, ...]


@dataclass(frozen=True, eq=False)
class Window(Unary):
    """Each input row, and calls over the rows that have equal `keys`, taken in `order`."""

    keys: tuple[Column, ...]
    order: tuple[SortKey, ...]
    calls: Mapping[Column, WindowCall]

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.input.columns, *self.calls)


@dataclass(frozen=True, eq=False)
class Limit(Unary):
    count: int
    offset: int = 0


@dataclass(frozen=True, eq=False)
class Generate(Unary):
    """For each input row, the rows of a table function, beside the input columns `kept`.

    Where the function gives no row, `outer` asks for one of NULLs.
    """

    kept: tuple[Column, ...]
    name: str
    function: Tabular | UserTable
    arguments: tuple[Expr, ...]
    fields: tuple[Column, ...]
    outer: bool

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.kept + self.fields


class SampleUnit(Enum):
    ROWS = "rows"
    PERCENT = "percent"
    BYTES = "bytes"


@dataclass(frozen=True, eq=False)
class Sample(Unary):
    """A table's first rows. A percentage or a size is measured against the files of its scan."""

    amount: float
    unit: SampleUnit


@dataclass(frozen=True)
class Script:
    """A command, the row formats of its pipes, the paths of ADD FILE, and what has been SET.

    With `rest_in_last`, the last output column takes the rest of the line, tabs included.
    """

    command: str
    input_format: Format
    output_format: Format
    rest_in_last: bool
    resources: tuple[str, ...]
    settings: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Transform(Unary):
    """Pipes the input columns `arguments` through a script, and reads `fields` back."""

    arguments: tuple[Column, ...]
    script: Script
    fields: tuple[Column, ...]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields


@dataclass(frozen=True, eq=False)
class PythonStep(Unary):
    """Runs a Python mapper or reducer on the columns `arguments`, and gives the columns `fields`.

    A reducer's key is the first `key_count` arguments, and it gets each key's rows in `order`. The
    input column `placement`, if there is one, has the number of each row's reducer.
    """

    step: Step
    arguments: tuple[Column, ...]
    fields: tuple[Column, ...]
    key_count: int = 0
    order: tuple[SortKey, ...] = ()
    placement: Column | None = None

    @property
    def keys(self) -> tuple[Column, ...]:
        return self.arguments[: self.key_count]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields


@dataclass(frozen=True, eq=False)
class Reread(Unary):
    """Reads in full the files whose names are in its input, so that they can be rewritten.

    `origin` is the file name column of a scan below, whose snapshot is read again. `fields` is as
    in a scan.
    """

    origin: Column
    fields: Mapping[Column, TableColumn]

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(self.fields)


@dataclass(frozen=True, eq=False)
class Write(Unary):
    """Writes its input to staged files, and gives no columns. A multi-insert is a union of them."""

    writer: TableWriter

    @property
    def columns(self) -> tuple[Column, ...]:
        return ()


def row_source(node: Plan) -> Plan:
    """The first node at or below this one that is neither a projection nor a filter."""
    while isinstance(node, Project | Filter):
        node = node.input
    return node
