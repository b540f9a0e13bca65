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
    """Whether the function must be pickled with its code, and not as a name to import."""
    modules = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    return function.__module__ in modules or "<locals>" in function.__qualname__


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _restored_code(marshalled: bytes, lines: list[str]) -> CodeType:
    """Unpickle a code object and cache its source lines, since a notebook's cell has no file."""
    code: CodeType = marshal.loads(marshalled)
    linecache.cache[code.co_filename] = len(lines), None, lines, code.co_filename
    return code
