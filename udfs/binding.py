"""What a function's declaration is given, and what it gives back.

A function is a *binder*: it looks at an `Invocation`, which has the types of the arguments,
and returns an implementation for those types. The analyzer casts each argument to the type
that the implementation lists in `parameters`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any, Protocol

import polars as pl

from warre.core.dialects import Dialect
from warre.core.errors import SemanticError
from warre.core.settings import TIME_ZONE, Settings
from warre.core.types.data_types import DataType, Field
from warre.core.values.casts import cast
from warre.udfs.python.kinds import UserAggregate


@dataclass(frozen=True)
class FunctionContext:
    """What a result may depend on besides the arguments. It is fixed for one statement.

    `resources` are the paths of ADD FILE. A function must call `check_file` before it opens a file.
    `user` is the name with which a server's client logged in.
    """

    settings: Settings
    database: str
    started: datetime
    resources: tuple[str, ...] = ()
    user: str | None = None
    check_file: Callable[[str], None] = lambda _: None
    note_clock_read: Callable[[], None] = lambda: None

    @property
    def now(self) -> datetime:
        """The statement's time. A plan that has read it is not used again."""
        self.note_clock_read()
        return self.started


@dataclass(frozen=True)
class Body:
    """A lambda for known parameter types. `kernels/higher_order.py` says how to `run` it."""

    arity: int
    type: DataType
    run: Callable[..., pl.Series]


@dataclass(frozen=True)
class LambdaArgument:
    """`bind` takes the types of the parameters, and the type that the lambda must give, if any."""

    arity: int
    bind: Callable[[Sequence[DataType], DataType | None], Body]


@dataclass(frozen=True)
class Argument:
    """One argument of a call. `constant` is None unless its value is the same on every row.

    Otherwise `constant(type)` returns the value cast to that type, as a Python object.
    """

    type: DataType
    constant: Callable[[DataType], Any] | None = None
    lambda_: LambdaArgument | None = None


@dataclass(frozen=True)
class Invocation:
    """One call of a function. `describe` gives the call as SQL, for a run-time error."""

    name: str
    arguments: tuple[Argument, ...]
    function_context: FunctionContext
    describe: Callable[[], str]
    in_window: bool = False

    @property
    def types(self) -> tuple[DataType, ...]:
        return tuple(argument.type for argument in self.arguments)

    @property
    def dialect(self) -> Dialect:
        return self.function_context.settings.dialect

    @property
    def zone(self) -> str:
        return self.function_context.settings[TIME_ZONE]

    def cast(self, value: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
        """What CAST gives in this session."""
        return cast(value, source, target, self.zone, self.dialect)

    def mismatch(self, expected: str) -> SemanticError:
        """The error for arguments that the function does not take."""
        given = ", ".join(map(str, self.types))
        return SemanticError(f"{self.name} takes {expected}, but was given ({given})")

    def refusal(self, value: object, fault: str) -> SemanticError:
        """The error for a constant that could only give NULL or nonsense."""
        name = self.name if self.name.isidentifier() else f"the operator {self.name}"
        return SemanticError(f"{name} cannot use {value!r}: {fault}")


class Cost(Enum):
    """Whether a call takes longer than looking up an earlier answer."""

    LOW = auto()
    HIGH = auto()
    HIGH_IN_POLARS = auto()  # which by itself runs it once for each value of a Parquet dictionary


class Guarding(Enum):
    """How a function short-circuits: which rows go on from an argument to the next."""

    NONE = auto()
    UNTIL_FALSE = auto()  # AND
    UNTIL_TRUE = auto()  # OR
    UNTIL_NOT_NULL = auto()  # COALESCE
    BRANCHES = auto()  # CASE and IF: condition, value, condition, value, ..., default


@dataclass(frozen=True)
class Attempt:
    """A function that may fail, in the two parts that TRY needs.

    `lower` never raises. `fails` takes its result and then the arguments, and is true on the rows
    on which the function would.
    """

    lower: Callable[..., pl.Expr]
    fails: Callable[..., pl.Expr]


@dataclass(frozen=True)
class Scalar:
    """A scalar function for known argument types.

    `lower` takes one Polars expression for each argument, and returns an elementwise expression of
    exactly `polars_type(result)`. Each argument is a column or a literal, so it may be used twice
    at no cost.

    - A `plain` function uses each argument once. Its arguments stay nested expressions, so that
      Polars can push it into a scan.
    - `lower` also runs on rows that a CASE, AND or OR excludes, so it must not raise unless it
      sets `may_fail`. Then its arguments are NULL, or `when_excluded`, on those rows.
    - A `volatile` function gives another value on each call. It gets one extra column, which
      tells it the number of rows.
    - One whose `cost` is not LOW runs once for each distinct row, where rows repeat.
    """

    parameters: tuple[DataType, ...]
    result: DataType
    lower: Callable[..., pl.Expr]
    may_fail: bool = False
    volatile: bool = False
    plain: bool = False
    guarding: Guarding = Guarding.NONE
    when_excluded: bool | None = None
    cost: Cost = Cost.LOW
    attempt: Attempt | None = None


class Fold(Enum):
    """What `merge` does to every state column, if it is that simple. It enables fast paths."""

    SUM = auto()
    MIN = auto()
    MAX = auto()


class Ranked(Protocol):
    """Groups of values that can be read in rising order. None is empty, and no value is NULL."""

    sizes: pl.Series

    def at(self, ranks: pl.Series) -> pl.DataFrame:
        """Each group's `value` of that rank, from 0, with the rows `before` it and its `count`."""


@dataclass(frozen=True)
class Aggregator:
    """An aggregate function for known argument types, in three steps that allow a combiner.

    `partial` reduces argument columns to state columns, and `merge` reduces several states to one.
    Both run in `group_by().agg()` or, with no keys, in `select()`, possibly over no rows. `final`
    is elementwise, from state columns to `polars_type(result)`.

    A row whose first argument is NULL must be ignored. `user` is set if a user's class does the
    work.

    One that `sees_nulls` gets an extra first argument, which is NULL only on rows that do not
    count. ORDER BY inside a call is ignored unless the function `is_order_sensitive`.
    One that `is_sketch` has a bounded state, and is given its rows a chunk at a time.

    Two more steps make window frames fast, and go with this `partial` only. `of_row` is the state
    of a single row, elementwise, as doubles with a NULL among them if the row does not count. With
    it, `merge` must be arithmetic with `sum`, `min` and `max`, in which order does not matter.
    `of_ranked` is the result for each group, if it is read off the first argument's ranks.
    """

    parameters: tuple[DataType, ...]
    result: DataType
    partial: Callable[..., Sequence[pl.Expr]]
    merge: Callable[..., Sequence[pl.Expr]]
    final: Callable[..., pl.Expr]
    fold: Fold | None = None
    user: UserAggregate | None = None
    sees_nulls: bool = False
    is_order_sensitive: bool = False
    is_sketch: bool = False
    of_row: Callable[..., Sequence[pl.Expr]] | None = None
    of_ranked: Callable[[Ranked], pl.Series] | None = None


@dataclass(frozen=True, eq=False)
class Span:
    """For each row, the row numbers from `start` up to but not including `end`."""

    start: pl.Expr
    end: pl.Expr

    @property
    def size(self) -> pl.Expr:
        return self.end - self.start

    def holds(self, row: pl.Expr) -> pl.Expr:
        return (row >= self.start) & (row < self.end)


@dataclass(frozen=True, eq=False)
class Place:
    """Each row's position in a sorted window. Its `peers` are the rows that tie with it.

    `peer_group` numbers the sets of peers in each partition, from 1.
    """

    row: pl.Expr
    partition: Span
    peers: Span
    peer_group: pl.Expr
    frame: Span


@dataclass(frozen=True)
class Analytic:
    """A window function for known argument types.

    `lower` takes a `Place` and a column for each argument, and is elementwise. With `rows_back`, as
    for LAG, the first argument is shifted by that many rows. With `reads_frame`, only the `row` and
    `frame` of the place are valid, and the function may read only a frame's first and last rows,
    and its first and last that are not NULL.
    """

    parameters: tuple[DataType, ...]
    result: DataType
    lower: Callable[..., pl.Expr]
    reads_frame: bool = False
    rows_back: int = 0


@dataclass(frozen=True)
class Tabular:
    """A table function for known argument types.

    `lower` takes a column for each argument, and returns an elementwise expression for each field:
    a list with an item for each output row or, with `one_row`, the value itself. `expected_rows` is
    the planner's estimate of the output rows for each input row. Work that the fields share goes in
    `prepare`, which turns the arguments into one column, and `lower` then takes that alone.
    """

    parameters: tuple[DataType, ...]
    fields: tuple[Field, ...]
    lower: Callable[..., Sequence[pl.Expr]]
    one_row: bool = False
    expected_rows: float = 5
    prepare: Callable[..., pl.Expr] | None = None
