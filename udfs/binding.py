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
from typing import Any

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

    `resources` are the paths of ADD FILE. A function asks `check_file` before it opens one.
    `user` is the name with which a server's client logged in.
    """

    settings: Settings
    database: str
    now: datetime
    resources: tuple[str, ...] = ()
    user: str | None = None
    check_file: Callable[[str], None] = lambda _: None


@dataclass(frozen=True)
class Body:
    """A lambda for known parameter types. `kernels/higher_order.py` says how to `run` it."""

    type: DataType
    run: Callable[..., pl.Series]


@dataclass(frozen=True)
class LambdaArgument:
    """`bind` takes the types of the parameters, and the type that the lambda must give, if any."""

    arity: int
    bind: Callable[[Sequence[DataType], DataType | None], Body]


@dataclass(frozen=True)
class Argument:
    """`constant` is None unless the value is the same on every row.

    Called with a type, it gives the value cast to that type, as a Python object.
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


class Guarding(Enum):
    """How earlier arguments decide which rows reach a later one."""

    NONE = auto()
    UNTIL_FALSE = auto()  # AND
    UNTIL_TRUE = auto()  # OR
    UNTIL_NOT_NULL = auto()  # COALESCE
    BRANCHES = auto()  # CASE and IF: condition, value, condition, value, ..., default


@dataclass(frozen=True)
class Scalar:
    """A scalar function for known argument types.

    `lower` takes one Polars expression for each argument, and gives an elementwise expression
    of exactly `polars_type(result)`. Each argument is a column or a literal, so using it twice
    costs nothing, unless the function is `plain`: one that uses each argument once, and is
    left nested so that Polars can push it into a scan.

    It runs on rows that a guard excludes too, so it must not raise unless it says `may_fail`;
    then its arguments are NULL, or `when_excluded`, on those rows. A `volatile` function gives
    another value on each call, and gets one more argument, some column, from which to learn the
    row count.
    """

    parameters: tuple[DataType, ...]
    result: DataType
    lower: Callable[..., pl.Expr]
    may_fail: bool = False
    volatile: bool = False
    plain: bool = False
    guarding: Guarding = Guarding.NONE
    when_excluded: bool | None = None


class Fold(Enum):
    """What `merge` does to each state column, where it is that simple. Windows take short cuts."""

    SUM = auto()
    MIN = auto()
    MAX = auto()


@dataclass(frozen=True)
class Aggregator:
    """An aggregate function for known argument types, in three steps that allow a combiner.

    `partial` reduces argument columns to state, and `merge` reduces state columns to the same
    state. Both run in `group_by().agg()` and, with no keys, in `select()` over rows that may be
    none. `final` is elementwise, from state columns to `polars_type(result)`. A row whose first
    argument is NULL must count for nothing. `user` is set if the work is done by a user's class.

    One that `sees_nulls` gets an extra first argument, which is NULL only on rows that do not
    count. ORDER BY inside a call is ignored unless the function `is_order_sensitive`.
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
    """Where each row stands among sorted rows. Its `peers` tie with it in the window's order.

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

    `lower` takes a `Place` and a column for each argument, and is elementwise. Its first argument
    comes from `rows_back` rows earlier. One that `reads_frame` gets only the row and frame of the
    place, and may read a frame's first and last rows, and its first and last that are not NULL.
    """

    parameters: tuple[DataType, ...]
    result: DataType
    lower: Callable[..., pl.Expr]
    reads_frame: bool = False
    rows_back: int = 0


@dataclass(frozen=True)
class Tabular:
    """A table function for known argument types.

    `lower` takes a column for each argument, and gives an elementwise expression for each field:
    a list with an item for each row that is made or, with `one_row`, the value itself.
    `expected_rows` is a guess at how many it makes of each row.
    """

    parameters: tuple[DataType, ...]
    fields: tuple[Field, ...]
    lower: Callable[..., Sequence[pl.Expr]]
    one_row: bool = False
    expected_rows: float = 5
