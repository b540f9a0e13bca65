"""The nodes that a stage's fragment has beside those of the logical plan.

Inside a fragment every node works on one task's rows: a `Sort` or a `Limit` is local.
"""

from __future__ import annotations

from dataclasses import dataclass

from warre.sql.expr.nodes import Column
from warre.sql.plan.nodes import Aggregate, GroupingSets, Join, Plan, Scan
from warre.storage.interface.scans import ScanRequest


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadSplit(Scan):
    """Reads the task's split. It holds no `snapshot`, so that a task stays small."""

    request: ScanRequest
    summary: str


@dataclass(frozen=True, eq=False)
class Receive(Plan):
    """Reads the task's share of an earlier stage's output. `shuffle` says how it was shared."""

    stage: int
    shuffle: str
    fields: tuple[Column, ...]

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
    """The same for grouping sets. Its labels are the keys of the reduce side."""

    flushes: bool


@dataclass(frozen=True, eq=False)
class FinalAggregate(Aggregate):
    """The reduce side: values from states, which it `merges` if a key may come more than once."""

    merges: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class HashJoin(Join):
    """Matches rows on the key columns, then on `condition`. With no keys it tries every pair."""

    left_keys: tuple[Column, ...]
    right_keys: tuple[Column, ...]
    null_safe: tuple[bool, ...]
    builds_left: bool
