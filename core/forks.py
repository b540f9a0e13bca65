"""Keeps a forked child of the user's program from hanging, and from harming its parent.

A child has copies of our objects and descriptors, but none of our threads. Polars does not restart
its threads, so a query in the child would wait for them for ever.
"""

from __future__ import annotations

import os
import re
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

_THREADS = "/proc/self/task"
_POLARS_THREAD = re.compile(rb"polars-\d|async-executor")


class _File(Protocol):
    def fileno(self) -> int: ...


_owned: weakref.WeakSet[object] = weakref.WeakSet()
_files: weakref.WeakSet[_File] = weakref.WeakSet()
_inherited: weakref.WeakSet[object] = weakref.WeakSet()
_had_polars_threads = _lost_polars_threads = False


def own(thing: object) -> None:
    """Mark an object as this process's. A forked child never collects it, so never cleans it up."""
    _owned.add(thing)


def is_inherited(thing: object) -> bool:
    return thing in _inherited


def close_in_children(file: _File) -> None:
    """Close a lock file or pipe in forked children, which would otherwise keep it open."""
    _files.add(file)


def finalize(thing: object, clean_up: Callable[[], object]) -> Callable[[], object]:
    """Like `weakref.finalize`, but only this process cleans up, and not a child as it exits."""
    owner = os.getpid()
    return weakref.finalize(thing, lambda: os.getpid() == owner and clean_up())


@contextmanager
def temporary_folder(parent: os.PathLike[str] | None = None, prefix: str = "tmp") -> Iterator[str]:
    """Unlike a `TemporaryDirectory`, it is not removed by a child as it exits."""
    import shutil
    import tempfile

    folder, owner = tempfile.mkdtemp(prefix=prefix, dir=parent), os.getpid()
    try:
        yield folder
    finally:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)


def has_lost_polars_threads() -> bool:
    return _lost_polars_threads


def _polars_has_threads() -> bool:
    """Whether Polars has started threads, for us or for the user's program.

    Where the system cannot list threads, assume so once any query has run.
    """
    if "polars" not in sys.modules:
        return False
    if not os.path.isdir(_THREADS):
        return "warre.handlers.data.queries" in sys.modules
    for thread in os.listdir(_THREADS):
        # It may have ended.
        with suppress(OSError), open(f"{_THREADS}/{thread}/comm", "rb") as name:
            if _POLARS_THREAD.match(name.read()):
                return True
    return False


def _before_fork() -> None:
    global _had_polars_threads
    _had_polars_threads = _had_polars_threads or _polars_has_threads()


def _in_child() -> None:
    global _lost_polars_threads
    _lost_polars_threads = _had_polars_threads
    for thing in _owned:
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))  # outlasts even the interpreter's exit
        _inherited.add(thing)
    with open(os.devnull, "r+b") as nothing:
        for file in _files:
            with suppress(OSError, ValueError):  # it is closed
                os.dup2(nothing.fileno(), file.fileno(), inheritable=False)


os.register_at_fork(before=_before_fork, after_in_child=_in_child)
