"""The physical nodes, which the stage planner mixes with the logical plan's.

A stage's tree of nodes is its fragment. Each task runs the fragment on its own share of the rows,
so there a `Sort` or a `Limit` is local to the task.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto

from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Aggregate, GroupingSets, Join, Plan, Scan, SortKey, Unary, Window
from warre.storage.interface.scans import ScanRequest


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadSplit(Scan):
    """Reads the task's split. It holds no `snapshot`, so that a task stays small."""

    request: ScanRequest
    summary: str


class Exchange(StrEnum):
    """How one stage's rows are divided among the tasks of the next."""

    BROADCAST = auto()  # every task gets all of them
    GATHER = auto()  # one task gets all of them
    SPLIT = auto()  # each task gets some whole blocks
    HASH = auto()  # rows with equal keys go to one task
    RANGE = auto()  # each task's rows sort before the next task's
    COLUMN = auto()  # each row names its task
    POSITION = auto()  # each task gets an equal part of every batch


@dataclass(frozen=True, eq=False)
class Receive(Plan):
    """Reads the task's share of an earlier stage's output."""

    stage: int
    exchange: Exchange
    fields: tuple[Column, ...]
    detail: str = ""  # for EXPLAIN, such as the keys

    @property
    def description(self) -> str:
        return self.exchange + self.detail

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.fields


@dataclass(frozen=True, eq=False)
class PartialAggregate(Aggregate):
    """The map side of an aggregate: the keys, and state columns in place of each call's value.

    One that `flushes` passes its groups on whenever they fill its memory, so a key may recur.
    """

    flushes: bool


@dataclass(frozen=True, eq=False)
class PartialGroupingSets(GroupingSets):
    """A partial aggregate for grouping sets. Its labels are the keys of the final aggregate."""

    flushes: bool


@dataclass(frozen=True, eq=False)
class FinalAggregate(Aggregate):
    """The reduce side: turns states into values. It first `merges` them if a key may recur."""

    merges: bool


@dataclass(frozen=True, eq=False)
class FirstDistinct(Unary):
    """The first `count` distinct rows of the task, which then reads no further."""

    count: int


@dataclass(frozen=True)
class FirstRanks:
    """The first `count` ranks by a key. If they are dense, rows that tie take only one."""

    key: SortKey
    count: int
    is_dense: bool


@dataclass(frozen=True, eq=False)
class RankingWindow(Window):
    """A window of one rank, which may leave out rows that are not among the `wanted` ranks."""

    wanted: FirstRanks


@dataclass(frozen=True, eq=False, kw_only=True)
class HashJoin(Join):
    """Matches rows on the key columns, then on `condition`. With no keys it tries every pair."""

    left_keys: tuple[Column, ...]
    right_keys: tuple[Column, ...]
    null_safe: tuple[bool, ...]
    builds_left: bool
