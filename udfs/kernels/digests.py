"""Digests in hexadecimal: by hashlib or, for enough values, by a compiled kernel."""

from __future__ import annotations

import hashlib
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import map_distinct, over_distinct
from warre.core.scanning.start_up import BY_PYTHON, is_worth_scanning

_WORK_OF_A_CALL = 16  # the bytes that a parser reads while Python digests a short value


def hex_digest(algorithm: str, value: pl.Expr) -> pl.Expr:
    """Of text or bytes. The algorithm has hashlib's name."""
    return over_distinct(partial(_digests, algorithm), [value.cast(pl.Binary)], pl.String())


def _digests(algorithm: str, values: pl.Series) -> pl.Series:
    if is_worth_scanning(len(values) * _WORK_OF_A_CALL, BY_PYTHON):
        from warre.core.scanning.columns import hex_digests

        if (digests := hex_digests(algorithm, values)) is not None:
            return digests
    digest = partial(getattr(hashlib, algorithm), usedforsecurity=False)
    return map_distinct(lambda data: digest(data).hexdigest(), [values], pl.String())
