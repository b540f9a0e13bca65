"""Runs once the small inputs of joins that a query spells out several times."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace

from warre.exec.planner.concurrency import Once, Turns
from warre.exec.planner.exchanges import Finished
from warre.exec.planner.runtime_filters import KeyFilters
from warre.sql.plan.fingerprints import shape_of
from warre.sql.plan.nodes import Plan, Scan
from warre.sql.plan.traversal import all_nodes


class Repeats:
    """`room` is the bytes of rows that it may keep until the query ends."""

    def __init__(self, query: Plan, key_filters: KeyFilters, turns: Turns, room: int) -> None:
        self._scans = Counter(node.table.id for node in all_nodes(query) if isinstance(node, Scan))
        self._key_filters = key_filters
        self._room = room
        self._kept: dict[Hashable, Once[Finished | None]] = defaultdict(lambda: Once(turns))

    def finished(self, plan: Plan, run: Callable[[], Finished]) -> Finished:
        """What `run` gives, or the rows that it gave for a plan like this one."""
        scans = [node for node in plan.walk() if isinstance(node, Scan)]
        may_recur = all(self._scans[scan.table.id] > 1 for scan in scans)
        if not may_recur or (shape := shape_of(plan)) is None:
            return run()
        if shape not in self._kept and any(map(self._key_filters.narrows, scans)):
            return run()  # which gives only the rows that this use needs
        own: list[Finished] = []

        def run_and_keep() -> Finished | None:
            own.append(run())
            return own[0] if self._make_room(own[0]) else None

        kept = self._kept[shape].get(run_and_keep)
        if own or kept is None:
            return own.pop() if own else run()
        rows = kept.output.whole.renamed([column.key for column in plan.columns])
        return Finished(replace(kept.output, partitions=[rows]), plan.columns)

    def _make_room(self, finished: Finished) -> bool:
        output = finished.output
        fits = output.is_real and output.whole.is_in_memory and output.size < self._room
        self._room -= int(output.size) * fits
        return fits
