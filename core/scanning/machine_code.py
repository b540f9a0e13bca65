"""Runs kernels from machine code that is compiled once and kept.

Importing Numba takes as long as scanning a gigabyte, so only compiling does. The code is kept
beside Python's own, or in the user's cache folder where the install is read-only.
"""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs
import xxhash
from numpy.typing import NDArray

_SOURCES = Path(__file__).with_name("kernels")
_DIGEST_SIZE = 16
_LARGEST_REUSED_BUFFER = 24 << 20
_ENTRY_POINT = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)  # whose calls release the GIL

_lock = threading.Lock()
_loaded: dict[str, Callable[[int], int]] = {}


def run_kernel(name: str, *arguments: int | NDArray[Any]) -> int:
    """Calls `kernel` of that module. Each array must have the item type that it declares."""
    if name not in _loaded:
        with _lock:
            _loaded[name] = _loaded.get(name) or _load(name)
    words: list[int] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            assert argument.flags.c_contiguous
            words += (argument.ctypes.data, argument.size)
        else:
            words.append(argument)
    frame = (ctypes.c_int64 * len(words))(*words)
    return _loaded[name](ctypes.addressof(frame))


def object_code(name: str, folders: Sequence[Path]) -> bytes:
    """The kernel's code from the first folder that has it, or else compiled and saved."""
    file_name = f"{name}.{_version()}.o"
    code = next(filter(None, (_read(folder / file_name) for folder in folders)), None)
    if code is None:
        _announce_compiling()
        from warre.core.scanning.kernels.building import object_file

        code = object_file(name, _symbol(name), _machine())
        any(_write(folder / file_name, code) for folder in folders)
    return code


def _load(name: str) -> Callable[[int], int]:
    folders = [_SOURCES / "__pycache__", platformdirs.user_cache_path("warre") / "kernels"]
    _keep_freed_blocks()
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code(name, folders)))
    engine.finalize_object()
    return _ENTRY_POINT(engine.get_function_address(_symbol(name)))


@cache
def _keep_freed_blocks() -> None:
    """Spare a scan the page faults of fresh memory for each block, a tenth or more of its time.

    glibc keeps freed memory for reuse up to twice the largest buffer that it has seen freed.
    """
    bytes(_LARGEST_REUSED_BUFFER)


def _symbol(name: str) -> str:
    return f"warre_{name}"


@cache
def _announce_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling the text scanners, which takes a few seconds, once", file=sys.stderr)


@cache
def _version() -> str:
    """A hash of everything that the machine code depends on."""
    checks_bounds = os.environ.get("NUMBA_BOUNDSCHECK")
    facts = (llvmlite.__version__, llvm.get_process_triple(), _processor(), checks_bounds)
    sources = (path.read_bytes() for path in sorted(_SOURCES.glob("*.py")))
    return xxhash.xxh3_64_hexdigest(b"".join([repr(facts).encode(), *sources]))


def _processor() -> tuple[str, str]:
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), features


def _machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())


def _read(path: Path) -> bytes | None:
    """The saved code, or None if it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    digest, code = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    return code if digest == xxhash.xxh3_128_digest(code) else None


def _write(path: Path, code: bytes) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(xxhash.xxh3_128_digest(code) + code)
    except OSError:
        return False
    return True
