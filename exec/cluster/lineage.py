"""Makes a lost shuffle file again, by running the task that made it.

Other tasks may have read parts of the first file, so the second can stand in only if each of its
blocks has the same rows. Each attempt has one seed for `rand()`, but `uuid()` or users' code may
give other rows, and then the whole job has to start over.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from warre.core.context import Cancellation
from warre.core.errors import ShuffleLost
from warre.exec.cluster.shuffle_files import stored_in
from warre.exec.shuffle.blocks import Blocks

Rerun = Callable[[Cancellation], Sequence[Blocks]]

_MOST_RERUNS = 3


@dataclass
class _Origin:
    partitions: Sequence[Blocks]
    rerun: Rerun
    reruns: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def url(self) -> str:
        return stored_in(self.partitions)[0].extent.url


class Lineage:
    def __init__(self, cancellation: Cancellation) -> None:
        self._restore_for_client = partial(self.restore, cancellation=cancellation)
        self._origins: dict[str, _Origin] = {}

    def record(self, partitions: Sequence[Blocks], rerun: Rerun) -> None:
        if blocks := stored_in(partitions):
            self._origins[blocks[0].extent.url] = _Origin(partitions, rerun)
        for block in blocks:
            block.restore = self._restore_for_client

    def forget(self) -> None:
        self._origins.clear()

    def restore(self, url: str, cancellation: Cancellation) -> bool:
        """Point the file's blocks at a new one. False if another task has done that already."""
        origin = self._origins[url]
        with origin.lock:
            if origin.url != url:
                return False
            origin.reruns += 1
            if origin.reruns > _MOST_RERUNS:
                raise ShuffleLost(f"the shuffle file {url} was lost each time that it was made")
            again = origin.rerun(cancellation)
            if _contents(again) != _contents(origin.partitions):
                raise ShuffleLost(
                    f"the shuffle file {url} was lost, and its task gives other rows each time"
                )
            pairs = list(zip(stored_in(origin.partitions), stored_in(again), strict=True))
            self._origins[pairs[0][1].extent.url] = origin
            for block, twin in pairs:
                block.extent = twin.extent
            return True


def _contents(partitions: Sequence[Blocks]) -> list[list[tuple[int, int]]]:
    return [[(block.rows, block.digest) for block in stored_in([each])] for each in partitions]
