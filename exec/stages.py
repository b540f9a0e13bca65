"""Stages and their tasks: plain data that says what to run, and what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from warre.exec.shuffle.shares import Share, joined
from warre.exec.shuffle.writer import Partitioner
from warre.sql.expr.nodes import Column, Literal
from warre.sql.plan.nodes import Plan, Project, Values
from warre.sql.plan.traversal import expressions_of
from warre.storage.interface.source import Split

TaskInputs = Mapping[Plan, Split | Share | tuple[int, ...]]
"""For each scan its split, for each receive its share, for each union the branches to run."""


@dataclass(frozen=True)
class Task:
    fragment: Plan
    inputs: TaskInputs
    partitioner: Partitioner | None
    number: int = 0


def only_gives_literals(fragment: Plan) -> bool:
    """Then running it takes less time than starting a thread or a stream."""
    nodes = list(fragment.walk())
    return all(isinstance(node, Project | Values) for node in nodes) and all(
        isinstance(expr, Column | Literal) for node in nodes for expr in expressions_of(node)
    )


@dataclass(frozen=True)
class Stage:
    """One fragment, run once for each set of inputs.

    With a `row_goal`, the tasks after those that reach it need not run.
    """

    id: int
    fragment: Plan
    inputs: Sequence[TaskInputs]
    expected_size: float
    partitioner: Partitioner | None = None
    row_goal: int | None = None

    @property
    def partition_count(self) -> int:
        return self.partitioner.count if self.partitioner else 1

    def task(self, number: int) -> Task:
        return Task(self.fragment, self.inputs[number], self.partitioner, number)


@dataclass(frozen=True)
class StageOutput:
    """Each partition has its rows in the order of the tasks that wrote them."""

    stage: int
    partitions: Sequence[Share]
    size: float

    @property
    def has_run(self) -> bool:
        """False under EXPLAIN, where an output has an estimated size but no columns or rows."""
        return bool(self.partitions[0].schema)

    @cached_property
    def whole(self) -> Share:
        return joined(self.partitions)
