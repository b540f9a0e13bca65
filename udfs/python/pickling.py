"""Pickles live functions with their source, so that a worker's traceback can show it."""

from __future__ import annotations

import functools
import io
import linecache
import marshal
from types import CodeType
from typing import Any

import cloudpickle

_CachedFunction: Any = type(functools.cache(len))


def pickled(value: object) -> bytes:
    buffer = io.BytesIO()
    _SourcePickler(buffer).dump(value)
    return buffer.getvalue()


class _SourcePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the name of its file
            return _restored_code, (marshal.dumps(value), linecache.getlines(value.co_filename))
        if isinstance(value, _CachedFunction) and _goes_by_value(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _goes_by_value(function: Any) -> bool:
    """Whether a worker could not import it, or should not."""
    modules = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return function.__module__ in modules or "<locals>" in function.__qualname__


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _restored_code(marshalled: bytes, lines: list[str]) -> CodeType:
    """The lines come along because a notebook's cell is in no file."""
    code: CodeType = marshal.loads(marshalled)
    linecache.cache[code.co_filename] = len(lines), None, lines, code.co_filename
    return code
