"""Plans the map tasks of a scan."""

from __future__ import annotations

from dataclasses import replace

from warre.core.types.data_types import is_complex, is_text
from warre.exec.operators.rows import FILLER
from warre.exec.physical_nodes import ReadSplit
from warre.exec.planner.buckets import wanted_buckets
from warre.exec.planner.exchanges import OpenStage
from warre.exec.resources import Resources
from warre.exec.stages import TaskInputs
from warre.sql.plan.conditions import conditions_of
from warre.sql.plan.nodes import Scan, row_source
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.interface.source import Split

_SMALLEST_SCRIPT_SPLIT = 4 << 20
_GROWTH_WHEN_READ = 2  # a byte of a file is more work than a byte of rows
_RESULT_PER_TASK = 128 << 20


def scan_stage(
    scan: Scan, resources: Resources, *, feeds_script: bool, result_size: float = 0
) -> OpenStage:
    """`result_size` is that of the rows that go straight from this scan to the client."""
    snapshot = scan.snapshot
    assert snapshot is not None
    columns = {column.key: field for column, field in scan.fields.items()}
    if not columns:  # only the row count matters, so read what is cheapest
        candidates = scan.table.partition_columns + scan.table.columns
        columns = {FILLER: min(candidates, key=lambda c: is_text(c.type) or is_complex(c.type))}
    conditions = conditions_of(scan.predicate, scan.fields)
    request = ScanRequest(scan.table, columns, conditions, wanted_buckets(scan.table, conditions))
    preferred_size = None
    if feeds_script:  # a script uses one core, where a pipeline uses all
        even_share = snapshot.size // resources.workers + 1
        preferred_size = min(max(even_share, _SMALLEST_SCRIPT_SPLIT), resources.operator_memory)
    elif result_size > 2 * _RESULT_PER_TASK:  # the client waits for a whole task's rows
        preferred_size = min(
            int(snapshot.size * _RESULT_PER_TASK / result_size) + 1, resources.operator_memory
        )
    least = resources.spread_for(snapshot.size * _GROWTH_WHEN_READ)
    sizing = SplitSizing(
        resources.task_memory, resources.split_size, preferred_size, least, resources.local_workers
    )
    splits = snapshot.splits(request, sizing)
    node = ReadSplit(
        scan.table, scan.fields, scan.predicate, request=request, summary=snapshot.describe()
    )
    return OpenStage(node, [{node: split} for split in splits] or [{}])


def with_small_first_tasks(stage: OpenStage) -> OpenStage:
    """Split a scan's first task into small ones, so that a LIMIT can stop early."""
    node = row_source(stage.fragment)
    if not isinstance(node, ReadSplit) or not isinstance(split := stage.inputs[0].get(node), Split):
        return stage
    firsts: list[TaskInputs] = [{node: small} for small in split.starting_small()]
    return replace(stage, inputs=[*firsts, *stage.inputs[1:]])
