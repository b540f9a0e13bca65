"""Makes a lost shuffle file again, by running the task that made it.

Other tasks may have read parts of the first file, so the second can stand in only if each of its
blocks has the same rows. Each attempt has one seed for `rand()`, but `uuid()` or users' code may
give other rows, and then the whole job has to start over.
"""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable

from warre.core.errors import ShuffleLost
from warre.exec.cluster.fetching import Loss, LostPage
from warre.exec.cluster.scratch import Scratch
from warre.exec.cluster.shuffle_files import FileSummary, url_of
from warre.exec.cluster.shuffle_index import ShuffleIndex

Rerun = Callable[[int], Awaitable[FileSummary]]
"""Runs the task with that number."""

_MOST_RERUNS = 3


class Lineage:
    def __init__(self, folder: Scratch) -> None:
        self._folder = folder
        self._origins: dict[int, tuple[ShuffleIndex, Rerun]] = {}
        self._locks: dict[tuple[int, int], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._losses: Counter[tuple[int, ...]] = Counter()

    def record(self, index: ShuffleIndex, rerun: Rerun) -> None:
        self._origins[index.id] = index, rerun

    def forget(self) -> None:
        self._origins.clear()

    async def restore(self, loss: Loss | LostPage) -> bool:
        """Whether it ran a task. It does not if another reader has had the file made already."""
        index, rerun = self._origins[loss.shuffle]
        if isinstance(loss, LostPage):
            if (number := index.forget_page(loss.url)) is not None:
                self._count((loss.shuffle, -1, number), loss.url)
            return False
        url, key = url_of(self._folder, loss.task, loss.file), (loss.shuffle, loss.task)
        async with self._locks[key]:
            if index.file_of(loss.task) != loss.file:
                return False
            self._count(key, url)
            if not index.replace_file(loss.task, await rerun(loss.task)):
                raise ShuffleLost(
                    f"the shuffle file {url} was lost, and its task gives other rows each time"
                )
            return True

    def _count(self, key: tuple[int, ...], url: str) -> None:
        self._losses[key] += 1
        if self._losses[key] > _MOST_RERUNS:
            raise ShuffleLost(f"the shuffle file {url} was lost each time that it was made")
