"""Stages and their tasks: plain data that says what to run, and what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from warre.exec.shuffle.blocks import Blocks, joined
from warre.exec.shuffle.writer import Partitioner
from warre.sql.expr.nodes import Column, Literal
from warre.sql.plan.nodes import Plan, Project, Values
from warre.sql.plan.traversal import expressions_of
from warre.storage.interface.source import Split

TaskInputs = Mapping[Plan, Split | Blocks | tuple[int, ...]]
"""For each scan its split, for each receive its blocks, for each union the branches to run."""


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
    def tasks(self) -> list[Task]:
        return [
            Task(self.fragment, own, self.partitioner, at) for at, own in enumerate(self.inputs)
        ]


@dataclass(frozen=True)
class StageOutput:
    """Each partition has the blocks of all the tasks, in the tasks' order."""

    stage: int
    partitions: Sequence[Blocks]
    size: float

    @property
    def has_run(self) -> bool:
        """False under EXPLAIN, where an output has an estimated size but no columns or rows."""
        return bool(self.partitions[0].schema)

    @property
    def whole(self) -> Blocks:
        return joined(self.partitions)
