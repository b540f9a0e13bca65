"""What a scan asks of a table: columns, conditions on their values, and splits of some size."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from warre.catalog.model import Table, TableColumn
from warre.core.settings import WORKERS
from warre.core.types.data_types import BIGINT, DATE, INTEGERS, STRING

FILE_NAME = TableColumn(-1, "input__file__name", STRING)
"""A virtual column, which any scan can give: the URI of the row's file."""

ROW_NUMBER = TableColumn(-2, "row__number", BIGINT)
"""Another: the row's place in its file, from 0. A scan that gives it reads each file whole."""

FILE_OFFSET = TableColumn(-3, "block__offset__inside__file", BIGINT)
"""Like `ROW_NUMBER`, but in a text file it is the byte at which the row's line starts."""

POSITIONS = (ROW_NUMBER, FILE_OFFSET)

KEY_TYPES = (*INTEGERS, STRING, DATE)
"""Those in which equal values have equal bytes and hashes, whatever the session's settings."""


@dataclass(frozen=True)
class Bound:
    """A comparison that every wanted row passes. A source may use it to skip data, or ignore it."""

    column: TableColumn
    operator: Literal["=", "<", "<=", ">", ">="]
    value: Any

    def may_hold(self, least: Any, most: Any, value: Any) -> bool:
        """Whether something in this range may pass. `value` is the bound's, in the range's form."""
        match self.operator:
            case "=":
                return bool(least <= value <= most)
            case "<" | "<=":
                return bool(least < value or (least == value and self.operator == "<="))
        return bool(most > value or (most == value and self.operator == ">="))


@dataclass(frozen=True)
class Containing:
    """Text that the column holds in every wanted row, perhaps as its start or end."""

    column: TableColumn
    text: str
    is_start: bool = False
    is_end: bool = False


@dataclass(frozen=True)
class AnyOf:
    """Every wanted row meets all the conditions of some alternative."""

    alternatives: tuple[tuple[Condition, ...], ...]


Condition = Bound | Containing | AnyOf


def keys_in(conditions: Iterable[Condition]) -> dict[TableColumn, list[Any]]:
    """For each column that must equal one of a few values, those values."""
    keys: dict[TableColumn, list[Any]] = {}
    for condition in conditions:
        if isinstance(condition, Bound) and condition.operator == "=":
            keys[condition.column] = [condition.value]
        elif isinstance(condition, AnyOf):
            choices = [keys_in(alternative) for alternative in condition.alternatives]
            for column in choices[0]:
                if all(column in choice for choice in choices):
                    keys.setdefault(column, [v for choice in choices for v in choice[column]])
    return keys


def _bounds_on(
    columns: Collection[TableColumn], conditions: Iterable[Condition]
) -> Iterator[Condition]:
    for condition in conditions:
        if isinstance(condition, Bound) and condition.column in columns:
            yield condition
        elif isinstance(condition, AnyOf):
            kept = tuple(tuple(_bounds_on(columns, each)) for each in condition.alternatives)
            if all(kept):
                yield AnyOf(kept)


@dataclass(frozen=True)
class ScanRequest:
    """`columns` maps each name in the frame to the column, data or partition, that it holds."""

    table: Table
    columns: Mapping[str, TableColumn]
    conditions: tuple[Condition, ...] = ()
    buckets: frozenset[int] | None = None  # those that hold every wanted row, by today's rule
    may_stop_early: bool = False  # as under a LIMIT

    @property
    def data_bounds(self) -> list[Condition]:
        """What the conditions say of the values of data columns, by bounds and choices of them."""
        return list(_bounds_on(self.table.columns, self.conditions))

    @property
    def has_positions(self) -> bool:
        return any(column in POSITIONS for column in self.columns.values())


@dataclass(frozen=True)
class SplitSizing:
    """How large splits should be. Sizes are in bytes as stored."""

    task_memory: int
    fixed_size: int | None = None  # the user's setting, which overrules the rest
    preferred_size: int | None = None  # replaces the source's own choice, where memory allows
    parallelism: int = 1  # how many splits will be read at once
    workers: int = field(default_factory=WORKERS.default)  # the most tasks at once in one process
