"""What every task runs with: a memory budget, a way to be stopped, and counters."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from warre.core.column_cache import ColumnCache
from warre.core.errors import Cancelled
from warre.core.scratch_budget import ScratchBudget
from warre.core.settings import WORKERS

if TYPE_CHECKING:
    import polars as pl

    from warre.core.user_serdes import LoadSerDe


class MemoryBudget:
    """The bytes that a query's tasks may hold in total. A task that is refused must spill.

    `held_elsewhere` gives the bytes that other processes hold on the query's behalf. A `cache`
    is left what is spare, and gives it up as soon as a task wants it.
    """

    _ids = count()

    def __init__(
        self, limit: int, held_elsewhere: Callable[[], int] = int, cache: ColumnCache | None = None
    ) -> None:
        self.id = next(self._ids)
        self.limit = limit
        self.cache = cache
        self._held_elsewhere = held_elsewhere
        self._held = 0
        self._lock = threading.Lock()
        self.fit_cache()

    @property
    def spare(self) -> int:
        return self.limit - self._held_elsewhere() - self._held

    def fit_cache(self) -> None:
        if self.cache and self.cache.size:
            self.cache.shrink_to(self.spare)

    def try_reserve(self, size: int) -> bool:
        room = self.limit - self._held_elsewhere()
        with self._lock:
            if self._held + size > room:
                return False
            self._held += size
        self.fit_cache()
        return True

    def release(self, size: int) -> None:
        with self._lock:
            self._held -= size


class Cancellation:
    """A flag that any thread may set. Long work checks it between batches."""

    def __init__(self, parent: Cancellation | None = None) -> None:
        self._raised = threading.Event()
        self._parent = parent

    def cancel(self) -> None:
        self._raised.set()

    @property
    def is_cancelled(self) -> bool:
        return self._raised.is_set() or (self._parent is not None and self._parent.is_cancelled)

    def sleep(self, seconds: float) -> None:
        self._raised.wait(seconds)
        self.check()

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled("the statement was cancelled")


@dataclass(frozen=True)
class Reject:
    """How many lines or cells of one batch were unreadable, with where and why for the first.

    In a file that has no lines, `line` is 0 and `count` is the least that there may be.
    """

    table: str
    count: int
    path: str
    line: int
    reason: str


@dataclass(frozen=True, order=True)
class UnknownKey:
    """A key or heading in one of a table's files, which no column reads."""

    table: str
    path: str
    key: str


class Counters:
    """What a query counts: the engine's `totals`, the counters of users' code, and rejects.

    Any thread may update them. A script's output cannot be read again, so `rejected_output` keeps
    some of its faulty lines.
    """

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self.of_user: Counter[str] = Counter()
        self.rejects: list[Reject] = []
        self.unknown_keys: set[UnknownKey] = set()
        self.rejected_output: list[pl.DataFrame] = []

    def add(self, name: str, amount: int = 1) -> None:
        with _COUNTING:
            self.totals[name] += amount

    def add_for_user(self, amounts: Mapping[str, int]) -> None:
        with _COUNTING:
            self.of_user.update(amounts)

    def reject(self, reject: Reject) -> None:
        self.rejects.append(reject)

    def add_unknown_keys(self, keys: Iterable[UnknownKey]) -> None:
        with _COUNTING:
            self.unknown_keys.update(keys)

    def merge(self, other: Counters) -> None:
        with _COUNTING:
            self.totals.update(other.totals)
            self.of_user.update(other.of_user)
            self.rejects.extend(other.rejects)
            self.unknown_keys.update(other.unknown_keys)
            self.rejected_output.extend(other.rejected_output)


_COUNTING = threading.Lock()  # not an attribute, so that counters can be pickled

_SAMPLED_ROWS = 64


@dataclass
class Meter:
    """A task's progress, for progress displays. Sizes are estimates."""

    rows: int = 0
    size: int = 0
    is_done: bool = False

    def add(self, batch: pl.DataFrame) -> None:
        sample = batch.head(_SAMPLED_ROWS)  # measuring all the strings would slow the task
        size = int(sample.estimated_size()) * batch.height // max(1, sample.height)
        with _COUNTING:
            self.rows += batch.height
            self.size += size


OPERATOR_GROWTH = 4
"""A sort or a hash table takes about this many times the size of its rows."""


@dataclass(frozen=True)
class TaskContext:
    """`memory` is shared by the query's tasks; `working_memory` is this task's for its batches."""

    memory: MemoryBudget
    working_memory: int
    scratch: Path
    cancellation: Cancellation = field(default_factory=Cancellation)
    counters: Counters = field(default_factory=Counters)
    file_settings: Mapping[str, str] = field(default_factory=dict)
    reject_sink: Callable[[pl.DataFrame], None] | None = None  # takes every rejected line
    load_serde: LoadSerDe | None = None
    task_number: int = 0  # within its stage
    meter: Meter = field(default_factory=Meter)
    workers: int = field(default_factory=WORKERS.default)  # bounds the task's own threads
    disk: ScratchBudget = field(default_factory=ScratchBudget)  # shared, like `memory`
    # Receives rows that are streamed before the task ends.
    outlet: Callable[[pl.DataFrame], None] | None = None

    @property
    def operator_memory(self) -> int:
        """The bytes of rows that the task can sort or hash."""
        return max(1, self.working_memory // OPERATOR_GROWTH)
