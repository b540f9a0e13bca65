"""Runs one task: its pipeline into its shuffle writer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import polars as pl

from warre.core.cancel_points import cancelled_by
from warre.core.context import Counters, TaskContext
from warre.core.errors import Internal, WarreError, error_number, io_error, is_transient
from warre.core.frames.batch_kernels import plain_kernel_errors
from warre.core.frames.streams import POLARS_REWRITES
from warre.core.types.data_types import is_text
from warre.exec.physical_nodes import ReadSplit, Receive
from warre.exec.python.pool import PythonWorkers
from warre.exec.shuffle.blocks import BlockKeeper, with_own_nested_values, with_own_strings
from warre.exec.shuffle.writer import Partitions, ShuffleWriter
from warre.exec.stages import Task, only_gives_literals
from warre.exec.task.pipeline import Pipeline
from warre.sql.expr.nodes import TRUE, Column
from warre.sql.plan.nodes import Filter, Plan, Project, Sort, Union, Window
from warre.storage.interface.sink import StagedFile, TableWriter
from warre.storage.interface.source import Split

Written = TypeVar("Written", covariant=True)


@dataclass(frozen=True)
class TaskOutput(Generic[Written]):
    written: Written
    staged: Sequence[tuple[TableWriter, StagedFile]]
    counters: Counters


@plain_kernel_errors()
def run_task(
    task: Task, context: TaskContext, workers: PythonWorkers, store: BlockKeeper | None = None
) -> TaskOutput[Partitions]:
    context.cancellation.check()
    pipeline = Pipeline(task.inputs, context, workers)
    writer = ShuffleWriter(task.partitioner, context, store)
    copies_strings = _may_pin_text(task)
    copies_nested = task.number > 0 and any(map(_picks_rows, task.fragment.walk()))

    def write(batch: pl.DataFrame) -> None:
        context.cancellation.check()
        batch = with_own_nested_values(batch) if copies_nested else batch
        writer.write(with_own_strings(batch) if copies_strings else batch)

    try:
        with cancelled_by(context.cancellation.check):
            frame = pipeline.build(task.fragment)
            if only_gives_literals(task.fragment):
                write(frame.collect(engine="in-memory"))
            else:
                frame.sink_batches(write, engine="streaming", optimizations=POLARS_REWRITES)
        partitions = writer.finish(frame.collect_schema)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _diagnosis(task, error) from error
    finally:
        pipeline.close()
    context.meter.is_done = True
    return TaskOutput(partitions, pipeline.staged, context.counters)


def _may_pin_text(task: Task) -> bool:
    """Whether its output strings may be views that keep much larger buffers alive.

    The first task's are not copied, unless it parses text: many stages have no other task.
    """
    if any(isinstance(each, Split) and each.is_text for each in task.inputs.values()):
        return True
    return task.number > 0 and not all(map(_keeps_all_text, task.fragment.walk()))


def _keeps_all_text(node: Plan) -> bool:
    match node:
        case ReadSplit():
            return node.predicate == TRUE
        case Project(_, items):
            return all(
                isinstance(value, Column) or not is_text(c.type) for c, value in items.items()
            )
    return isinstance(node, Receive | Sort | Union | Window)


def _picks_rows(node: Plan) -> bool:
    return node.predicate != TRUE if isinstance(node, ReadSplit) else isinstance(node, Filter)


def _diagnosis(task: Task, error: Exception) -> WarreError:
    for source in () if is_transient(error) else task.inputs.values():
        if isinstance(source, Split) and (cause := source.explain_failure(error)):
            return cause
    if isinstance(error, OSError) or error_number(error):
        return io_error(f"a task could not use the disk: {error}", error)
    return Internal(f"{type(error).__name__} in a task: {error}")
