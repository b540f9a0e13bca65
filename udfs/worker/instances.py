"""Pickles the instances of a user's aggregate, without their class, which every worker has."""

from __future__ import annotations

import io
from typing import Any

import cloudpickle

_running: list[Any] = [None]  # a worker runs one class at a time


class InstancePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles instances of one class. They unpickle only while it is the latest one created."""

    def __init__(self, a_class: Any) -> None:
        self._buffer = io.BytesIO()
        super().__init__(self._buffer)
        _running[0] = a_class

    def dumps(self, instance: Any) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self.clear_memo()
        self.dump(instance)
        return self._buffer.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if value is _running[0]:  # a class from a notebook would be copied with each instance
            return _running_class, ()
        if value is _running_class or type(value) is _running[0]:
            return NotImplemented
        return super().reducer_override(value)


def _running_class() -> Any:
    return _running[0]
