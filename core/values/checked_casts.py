"""Casts that fail on the first value that they would lose, at any depth of a complex type."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from warre.core.errors import DataError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    BINARY,
    DataType,
    MapType,
    StructType,
    is_complex,
    is_text,
    polars_type,
)
from warre.core.values.cast_losses import AFTER, BEFORE, Loss
from warre.core.values.casts import item_type
from warre.core.values.text_forms import display_text

FindLosses = Callable[[DataType, DataType], Sequence[Loss]]
Refuse = Callable[[str, Loss], DataError]
"""Gives the error for a value, as text, and the way in which it would be lost."""

_Path = tuple[int | None, ...]

_MOST_SHOWN = 60
_KEYS = AFTER.list.eval(pl.element().struct.field("key"))
_MERGED_KEYS = Loss(
    "has keys that would become equal",
    "give the keys a type that tells them apart",
    (_KEYS.list.n_unique() < AFTER.list.len(),),
)


@dataclass(frozen=True)
class Check:
    """A loss to look for in the members of type `source` of a value.

    `path` leads to them. Each step is a struct field's index, or None for a list's items.
    """

    path: _Path
    source: DataType
    loss: Loss

    def first_lost(self, before: pl.Series, after: pl.Series) -> str | None:
        pairs = pl.DataFrame({"before": self._members(before), "after": self._members(after)})
        lost = self.loss.rows_in(pairs)
        return _shown(lost.head(1), self.source) if lost.height else None

    def _members(self, values: pl.Series) -> pl.Series:
        for place in self.path:
            values = values.explode(keep_nulls=False) if place is None else values.struct[place]
        return values


@cache  # VALUES may cast thousands of cells, one by one
def checks_of(source: DataType, target: DataType, find: FindLosses) -> tuple[Check, ...]:
    return tuple(
        Check(path, old, loss)
        for path, old, new in _changed_members((), source, target)
        if not is_complex(new)
        for loss in find(old, new)
    )


@cache
def key_checks(source: DataType, target: DataType) -> tuple[Check, ...]:
    """The checks that a cast does not make two keys of a map equal."""
    return tuple(
        Check(path, old, _MERGED_KEYS)
        for path, old, new in _changed_members((), source, target)
        if isinstance(old, MapType) and isinstance(new, MapType) and old.key != new.key
    )


def checked_cast(
    value: pl.Expr,
    cast: Callable[[pl.Expr], pl.Expr],
    target: DataType,
    checks: Sequence[Check],
    refuse: Refuse,
) -> pl.Expr:
    def kernel(before: pl.Series, after: pl.Series) -> pl.Series:
        for check in checks:
            if (shown := check.first_lost(before, after)) is not None:
                raise refuse(shown, check.loss)
        return after

    return over_batches(kernel, [value, cast(value)], polars_type(target))


def _changed_members(
    path: _Path, source: DataType, target: DataType
) -> Iterator[tuple[_Path, DataType, DataType]]:
    if source == target:
        return
    yield path, source, target
    if isinstance(source, StructType) and isinstance(target, StructType):
        for place, (old, new) in enumerate(zip(source.fields, target.fields, strict=True)):
            yield from _changed_members((*path, place), old.type, new.type)
    elif is_complex(source):
        yield from _changed_members((*path, None), item_type(source), item_type(target))


def _shown(row: pl.DataFrame, data_type: DataType) -> str:
    as_text = BEFORE.bin.encode("hex") if data_type is BINARY else display_text(BEFORE, data_type)
    text: str = row.select(as_text).item()
    text = text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "..."
    if data_type is BINARY:
        return f"unhex({text!r})"
    return repr(text) if is_text(data_type) or not text.isprintable() else text
