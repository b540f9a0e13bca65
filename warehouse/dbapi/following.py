"""A followed query for Python programs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice

from warre.dbapi.rows import Rows
from warre.follow.follower import Follower


class Following(Iterator[Rows]):
    """Gives `Rows` at once, and then whenever there is a change.

    If it `is_stream`, they are the new rows. Otherwise they are the whole result.
    """

    def __init__(
        self,
        follower: Follower,
        timeout: float | None,
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.is_stream = follower.is_stream
        self._follower, self._timeout, self._guard = follower, timeout, guard
        # The first look is now, so that whatever is written after this call is new.
        look = follower.look()
        self._pending = chain(list(islice(look, 1)), look)

    def __next__(self) -> Rows:
        started, has_looked = time.monotonic(), False
        with self._guard():
            while (result := next(self._pending, None)) is None:
                is_late = self._timeout is not None and time.monotonic() - started > self._timeout
                if self._follower.has_ended or (is_late and has_looked):
                    break
                self._follower.wait()
                self._pending, has_looked = chain(self._follower.look()), True
        if result is None:
            raise StopIteration
        return Rows(result, self._guard)
