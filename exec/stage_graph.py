"""A job's stages at one moment, as plain data for whoever shows them."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from warre.exec.job import Job
from warre.exec.physical_nodes import (
    Exchange,
    FinalAggregate,
    FirstDistinct,
    HashJoin,
    PartialAggregate,
    PartialGroupingSets,
    ReadSplit,
    Receive,
)
from warre.exec.stage_reports import StageReport
from warre.sql.expr.nodes import TRUE
from warre.sql.expr.text import expression_text
from warre.sql.plan.nodes import Aggregate, Filter, Plan, Project, PythonStep, Write
from warre.sql.plan.text import node_text, plan_lines


@dataclass(frozen=True)
class Edge:
    """Rows that come from `stage`. `shuffle` says how the tasks share them."""

    stage: int
    shuffle: str
    operator: int  # the place in the outline of the one that reads them


@dataclass(frozen=True)
class Outline:
    """What a stage does: in a few words as `title`, and in full as a tree of `operators`."""

    role: Literal["map", "reduce"]
    title: str
    inputs: tuple[Edge, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class StageView:
    """A stage's progress, for display.

    After a LIMIT or a failure, it may have `ended` with fewer `tasks_done` than `tasks`.
    `rows_seen` and `bytes_seen` grow while a task runs, and estimate what has passed the scans'
    filters or come from other stages. `rows_out` and `bytes_out` are exact, for finished tasks.
    """

    id: int
    outline: Outline
    state: Literal["planned", "running", "ended"]
    tasks: int
    tasks_done: int
    rows_seen: int
    bytes_seen: int
    rows_out: int
    bytes_out: int
    seconds: float
    counters: Mapping[str, int]
    user_counters: Mapping[str, int]


StageGraph = tuple[StageView, ...]

_outlines: WeakKeyDictionary[StageReport, Outline] = WeakKeyDictionary()


def stage_graph(job: Job) -> StageGraph:
    """The job's stages so far; each is planned only as it starts. This is thread-safe."""
    return tuple(map(_view, job.reports.copy()))


def _view(report: StageReport) -> StageView:
    if report not in _outlines:
        _outlines[report] = _outline(report)
    started, ended = report.started, report.ended
    progress = report.progress()
    counters = progress.counters
    return StageView(
        report.id,
        _outlines[report],
        "planned" if started is None else "running" if ended is None else "ended",
        report.tasks,
        tasks_done=progress.tasks_done,
        rows_seen=max(report.rows, progress.rows),
        bytes_seen=max(report.size, progress.size),
        rows_out=report.rows,
        bytes_out=report.size,
        seconds=0 if started is None else (ended or time.perf_counter()) - started,
        counters=dict(sorted(counters.totals.items())),
        user_counters=dict(sorted(counters.of_user.items())),
    )


def _outline(report: StageReport) -> Outline:
    nodes, shares = _inputs_first(report.fragment), report.partitioner
    last_step = [f"Partition into {shares.count} by {shares.kind}"] if shares else []
    inputs = tuple(
        Edge(node.stage, node.description, at)
        for at, node in enumerate(report.fragment.walk(), len(last_step))
        if isinstance(node, Receive)
    )
    exchanges = {node.exchange for node in nodes if isinstance(node, Receive)}
    return Outline(
        "reduce" if exchanges - {Exchange.BROADCAST, Exchange.SPLIT} else "map",
        ", ".join(dict.fromkeys(filter(None, map(_step, nodes)))) or "pass on",
        inputs,
        (*last_step, *plan_lines(report.fragment, _operator_text)),
    )


def _inputs_first(node: Plan) -> list[Plan]:
    return [*(each for child in node.inputs for each in _inputs_first(child)), node]


def _step(node: Plan) -> str | None:
    match node:
        case ReadSplit(table):
            return f"scan {table.name.table}"
        case Write(_, writer):
            return f"write {writer.table.name.table}"
        case PartialAggregate() | PartialGroupingSets() | FinalAggregate() | FirstDistinct():
            return "aggregate"
        case HashJoin():
            return "join"
        case PythonStep():
            return "python"
        case Receive() | Project() | Filter():
            return None
    return type(node).__name__.lower()


def _operator_text(node: Plan) -> str:
    match node:
        case ReadSplit():
            return f"{node_text(node)} ({node.summary})"
        case Receive(stage):
            return f"Shuffle from stage {stage}: {node.description}"
        case PartialAggregate() | PartialGroupingSets() | FinalAggregate():
            step = "Reduce" if isinstance(node, FinalAggregate) else "Combine"
            return step + node_text(node).removeprefix(Aggregate.__name__)
        case FirstDistinct(_, count):
            return f"First {count} distinct"
        case HashJoin(kind, condition=condition):
            keys = zip(node.left_keys, node.right_keys, node.null_safe, strict=True)
            terms = [f"{a.name} {'<=>' if safe else '='} {b.name}" for a, b, safe in keys]
            terms += [expression_text(condition)] * (condition != TRUE)
            return f"Join {kind.value} on {' AND '.join(terms) or 'TRUE'}"
    return node_text(node)
