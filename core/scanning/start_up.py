"""Decides when the kernels are worth loading, which takes about a fifth of a second.

They are loaded for a file that an exact parser would take longer than that to read, or once smaller
inputs have added up to as much.
"""

from __future__ import annotations

BY_PYTHON, BY_JSON_PATHS, BY_POLARS = 3 << 20, 6 << 20, 32 << 20
"""The bytes that an exact parser of each kind reads in about that time."""

_SMALLEST_BLOCK = 4 << 10  # a smaller block is parsed faster than a scan is set up

_share_spent = 0.0


def is_worth_scanning(size: int, break_even: int, file_size: int = 0) -> bool:
    global _share_spent
    if size < _SMALLEST_BLOCK:
        return False
    _share_spent += 1 if file_size >= break_even else size / break_even
    return _share_spent >= 1
