"""Infers the output types of a MapReduce step that declares none, from all its rows.

Until the types are known, each row is kept pickled, with the annotation that fits its batch.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from numbers import Integral, Real
from types import GenericAlias, NoneType
from typing import Any, get_args, get_origin

import polars as pl

from warre.core.errors import UserCodeError
from warre.core.types.data_types import BINARY
from warre.udfs.python.python_types import python_type
from warre.udfs.worker.row_calls import brief

PACKED_COLUMNS = {"data": python_type(BINARY), "annotation": python_type(BINARY)}


class RowPacker:
    """Takes the place of a `RowMaker`, and pickles each row instead of converting it."""

    plain_width = None

    def __init__(self, maker: str) -> None:
        self._maker = maker

    def row(self, given: Any) -> Sequence[Any]:
        try:
            return pickle.dumps(given)
        except (pickle.PicklingError, AttributeError, TypeError):
            raise _undeclared(self._maker, brief(given)) from None

    def frame(self, rows: Sequence[Any]) -> pl.DataFrame:
        annotation = pickle.dumps(_annotation_of(self._maker, [*map(pickle.loads, rows)]))
        return pl.DataFrame({"data": rows}).with_columns(annotation=pl.lit(annotation))


def unpack(data: bytes) -> Iterator[Any]:
    yield pickle.loads(data)


def row_annotation(maker: str, packed: Iterable[bytes]) -> Any:
    """An annotation that fits every batch. A column that only ever held None is `str`."""
    annotations = [*map(pickle.loads, packed)] or [tuple[str, str]]
    return _settled(_common(maker, annotations))


def _undeclared(maker: str, what: str) -> UserCodeError:
    return UserCodeError(
        f"{maker} gave {what}, for which no SQL type can be guessed; give values of one type, "
        "and declare it as in\n  -> Iterator[tuple[str, int]]"
    )


def _annotation_of(maker: str, values: Sequence[Any]) -> Any:
    annotations: list[Any] = []
    for kind in set(map(type, values)):
        alike: list[Any] = [value for value in values if type(value) is kind]
        if issubclass(kind, tuple):
            if len(lengths := set(map(len, alike))) > 1:
                raise _undeclared(maker, f"tuples of {min(lengths)} and of {max(lengths)} values")
            members = (_annotation_of(maker, column) for column in zip(*alike, strict=True))
            annotations.append(GenericAlias(tuple, tuple(members)))
        elif issubclass(kind, dict):
            entries = [entry for value in alike for entry in value.items()]
            parts = (_annotation_of(maker, [entry[at] for entry in entries]) for at in (0, 1))
            annotations.append(GenericAlias(dict, tuple(parts)))
        elif issubclass(kind, list | set | frozenset):
            annotations.append(GenericAlias(list, _annotation_of(maker, [*chain(*alike)])))
        elif kind is not bool and issubclass(kind, Real):
            annotations.append(int if issubclass(kind, Integral) else float)
        else:
            annotations.append(kind)
    return _common(maker, annotations)


def _common(maker: str, annotations: Iterable[Any]) -> Any:
    known = set(annotations) - {NoneType}
    if len(known) <= 1:
        return next(iter(known), NoneType)
    if known == {int, float}:
        return float
    (origin, _), *others = {(get_origin(each), len(get_args(each))) for each in known}
    if origin is None or others:
        names = sorted(str(each) if get_origin(each) else each.__name__ for each in known)
        raise _undeclared(maker, f"{' and '.join(names)} in one place")
    members = zip(*map(get_args, known), strict=True)
    return GenericAlias(origin, tuple(_common(maker, each) for each in members))


def _settled(annotation: Any) -> Any:
    if origin := get_origin(annotation):
        return GenericAlias(origin, tuple(map(_settled, get_args(annotation))))
    return str if annotation is NoneType else annotation
