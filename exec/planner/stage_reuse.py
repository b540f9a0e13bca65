"""Stage reuse: where a query repeats a join's build side, runs it once and keeps its rows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import cast

from warre.exec.planner.concurrency import Once, PlanningThreads
from warre.exec.planner.exchanges import MaterializedStage
from warre.exec.planner.runtime_filters import RuntimeFilters
from warre.exec.shuffle.blocks import Blocks
from warre.sql.plan.fingerprints import fingerprint
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import all_nodes


class StageReuse:
    """`memory` is the bytes of rows that it may keep until the query ends."""

    def __init__(
        self, query: Plan, runtime_filters: RuntimeFilters, threads: PlanningThreads, memory: int
    ) -> None:
        self._scans = Counter(node.table.id for node in all_nodes(query) if isinstance(node, Scan))
        self._runtime_filters = runtime_filters
        self._memory = memory
        self._kept: dict[Hashable, Once[MaterializedStage | None]] = defaultdict(
            lambda: Once(threads)
        )

    def get(self, plan: Plan, run: Callable[[], MaterializedStage]) -> MaterializedStage:
        """The rows kept for a plan with the same fingerprint, or else those that `run` gives."""
        scans = [node for node in plan.walk() if isinstance(node, Scan)]
        may_recur = all(self._scans[scan.table.id] > 1 for scan in scans)
        if not may_recur or (key := fingerprint(plan)) is None:
            return run()
        if key not in self._kept and any(map(self._runtime_filters.narrows, scans)):
            return run()  # a runtime filter may drop rows that another use needs
        own: list[MaterializedStage] = []

        def run_and_keep() -> MaterializedStage | None:
            own.append(run())
            return own[0] if self._reserve(own[0]) else None

        kept = self._kept[key].get(run_and_keep)
        if own or kept is None:
            return own.pop() if own else run()
        rows = cast(Blocks, kept.output.whole).renamed([column.key for column in plan.columns])
        return MaterializedStage(replace(kept.output, partitions=[rows]), plan.columns)

    def _reserve(self, finished: MaterializedStage) -> bool:
        output = finished.output
        fits = output.has_run and output.whole.is_in_memory and output.size < self._memory
        self._memory -= int(output.size) * fits
        return fits
