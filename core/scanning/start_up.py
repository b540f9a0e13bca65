"""Decides when the kernels are worth loading, which takes about a tenth of a second.

They are loaded once the exact parsers have had that much work, so a small input never pays.
"""

from __future__ import annotations

BY_PYTHON, BY_POLARS = 2 << 20, 6 << 20
"""The bytes that an exact parser of each kind reads in about that time."""

_SMALLEST_BLOCK = 4 << 10  # less is parsed sooner than a scan is set up

_share_spent = 0.0


def is_worth_scanning(size: int, break_even: int) -> bool:
    global _share_spent
    if size < _SMALLEST_BLOCK:
        return False
    _share_spent += size / break_even
    return _share_spent >= 1
