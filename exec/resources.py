"""How a query's memory budget is shared out, and the sizes that follow from it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from warre.core.context import OPERATOR_GROWTH
from warre.core.settings import (
    BROADCAST_JOINS,
    MEMORY,
    OPTIMIZER,
    REDUCERS,
    SCRATCH_SIZE,
    SPLIT_SIZE,
    WORKERS,
    Settings,
)

_MOST_REDUCERS = 1009
_FAN_OUT_ON_CLUSTER = 1024
_LEAST_FAN_OUT = 32
_SIZE_WORTH_A_BLOCK = 128 << 10
_SIZE_WORTH_A_WORKER = 8 << 20
_SHARE_SLACK = 1.05  # blocks are not cut, so exact shares would leave some for an extra task


@dataclass(frozen=True)
class Resources:
    """A third of the budget holds blocks between stages, and the running tasks share half."""

    memory: int
    workers: int
    split_size: int | None
    fixed_reducers: int | None
    may_broadcast: bool
    optimizes: bool
    overlaps_stages: bool
    file_settings: Mapping[str, str]
    scratch_size: int | None
    cluster_threads: Callable[[], int] | None = None  # now; `workers` is as the job began

    @classmethod
    def of(cls, settings: Settings) -> Resources:
        return cls(
            settings[MEMORY],
            settings[WORKERS],
            settings[SPLIT_SIZE],
            settings[REDUCERS],
            settings[BROADCAST_JOINS],
            settings[OPTIMIZER],
            settings[WORKERS] > 1,
            settings.for_files(),
            settings[SCRATCH_SIZE],
        )

    def on_cluster(self, threads: Callable[[], int], thread_memory: int) -> Resources:
        """`threads` counts those of all the cluster's workers."""
        now = threads()
        return replace(
            self,
            memory=thread_memory * now,
            workers=now,
            overlaps_stages=now > 1,
            cluster_threads=threads,
        )

    @property
    def is_cluster(self) -> bool:
        return self.cluster_threads is not None

    @property
    def local_workers(self) -> int:
        """The tasks at once in one process. A cluster's machines are taken to be like this one."""
        return WORKERS.default() if self.is_cluster else self.workers

    @property
    def block_memory(self) -> int:
        return self.memory // 3

    @property
    def task_memory(self) -> int:
        return max(1, self.memory // 2 // self.workers)

    @property
    def operator_memory(self) -> int:
        """An operator's memory budget: the bytes of rows that one task can sort or hash."""
        return max(1, self.task_memory // OPERATOR_GROWTH)

    def spread_for(self, size: float) -> int:
        """The fewest tasks for so many bytes. On one machine a lone task uses every core."""
        worth = max(1, int(size // _SIZE_WORTH_A_WORKER))
        return min(self.cluster_threads(), worth) if self.cluster_threads else 1

    def share_of(self, size: float) -> int:
        """The most of so many bytes of rows that one task should get."""
        if self.spread_for(size) == 1:
            return self.operator_memory
        even = size / self._tasks_for(size)
        return min(self.operator_memory, math.ceil(even * _SHARE_SLACK))

    def reducers_for(self, size: float, least: int = 1) -> int:
        """Past the fan-out, this is a multiple of it, so that two passes can partition the rows."""
        if self.fixed_reducers:
            return self.fixed_reducers
        count = self._tasks_for(size)
        if self.is_cluster and size <= self.fan_out * self.operator_memory:
            count = min(count, self.fan_out)  # a second pass costs more than idle threads
        count = min(max(least, count), self.fan_out**2 if self.is_cluster else _MOST_REDUCERS)
        return count if count <= self.fan_out else self.fan_out * math.ceil(count / self.fan_out)

    @property
    def fan_out(self) -> int:
        """The most partitions that one pass cuts a task's rows into.

        With more, the blocks get tiny, and their number grows with the square of the input.
        """
        if self.fixed_reducers or self.is_cluster:
            return self.fixed_reducers or _FAN_OUT_ON_CLUSTER
        return max(_LEAST_FAN_OUT, self.operator_memory // _SIZE_WORTH_A_BLOCK)

    def _tasks_for(self, size: float) -> int:
        """A multiple of the tasks that run at once, so that the last wave leaves no worker idle."""
        at_once = self.spread_for(size)
        return at_once * max(1, math.ceil(size / (self.operator_memory * at_once)))
