"""The type of a column, and how its values are spelled, from a sample of its cells."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from warre.core.cancel_points import cancel_point
from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    INSTANT,
    STRING,
    TIMESTAMP,
    VOID,
    DataType,
    DecimalType,
)
from warre.storage.formats.cells.lenient_values import (
    DATE_ORDER,
    DECIMAL_MARK,
    NOT_FINITE,
    LenientReader,
    bare_number,
    with_decimal_mark,
)
from warre.storage.formats.schema.zones import Zones

_FEW_CELLS = 256
_CELL = pl.col("cell")
_HAS_MARK = re.compile("[.,]")
_PLAIN = re.compile(r"\A-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?\Z")
_PLAIN_FRACTION = re.compile(r"\.(?![0-9]{3}\Z)")  # three digits could be a group
_WHOLE = re.compile(r"\A[+-]?[0-9]+\Z")
_SHORT = re.compile(r"\A.{1,18}\Z")
_TRUTH = re.compile(r"\A(?:true|false)\Z", re.IGNORECASE | re.ASCII)
_NUMBER_LIKE = re.compile(rf"\A[^a-df-z]*\Z|{'|'.join(map(re.escape, NOT_FINITE))}", re.IGNORECASE)
_DAY_FIRST = re.compile(r"\A[0-9]{1,2}(/[0-9]{1,2}/|-[0-9]{1,2}-[0-9]{4})")
_DATE_LIKE = r"^(?:[0-9]{4}[-/.]|[0-9]{1,2}/|[0-9]{1,2}[-.][0-9]{1,2}[-.][0-9]{4}|.*[A-Za-z]{3})"


def distinct(cells: Iterable[str], absent: Sequence[str]) -> pl.DataFrame:
    cancel_point()
    stripped = (cell.strip() for cell in dict.fromkeys(cells))
    return pl.Series(
        "cell", [cell for cell in stripped if cell not in absent], pl.String
    ).to_frame()


def _all(cells: pl.DataFrame, test: pl.Expr) -> bool:
    """Try a few cells first, since most columns fail on those."""
    cancel_point()
    holds = test.fill_null(False).all()
    parts = [cells.head(_FEW_CELLS), cells] if cells.height > _FEW_CELLS else [cells]
    return bool(cells.height) and all(part.select(holds).item() for part in parts)


def _matches(cells: pl.DataFrame, pattern: re.Pattern[str]) -> Iterator[bool]:
    """Match with Python's `re`, since Polars would recompile the pattern for each column."""
    cancel_point()
    return (bool(cell is not None and pattern.search(cell)) for cell in cells["cell"].to_list())


def _all_match(cells: pl.DataFrame, pattern: re.Pattern[str]) -> bool:
    return bool(cells.height) and all(_matches(cells, pattern))


@cache
def _is_number(mark: str) -> pl.Expr:
    """A code with leading zeros, such as 007, is not a number."""
    plain = with_decimal_mark(bare_number(_CELL), mark)
    is_special = _CELL.str.to_lowercase().is_in(list(NOT_FINITE))
    return is_special | ~plain.str.contains("^[+-]?0[0-9]")


def decimal_mark(columns: Iterable[tuple[str, pl.DataFrame]], separator: str | None) -> str | None:
    shown, doubtful = set(), None
    for name, cells in columns:
        if not any(_matches(cells, _HAS_MARK)):
            continue
        if _all_match(cells, _PLAIN) and any(_matches(cells, _PLAIN_FRACTION)):
            shown.add(".")
            continue
        marks = {mark for mark in ".," if _all(cells, _is_number(mark))}
        if len(marks) == 1:
            shown |= marks
        elif marks and (marked := cells.filter(_CELL.str.contains("[.,]"))).height:
            doubtful = name, marked.item(0, 0)
    if len(shown) == 1:
        return shown.pop()
    if doubtful and ("," in doubtful[1] or separator == ";"):
        if separator == "," and not shown:
            return "."
        raise _ambiguous(*doubtful, f"'{DECIMAL_MARK}' = '.'", "','")
    return None


def date_order(columns: Iterable[tuple[str, pl.DataFrame]]) -> str | None:
    shown, doubtful = set(), None
    for name, cells in columns:
        if not _all_match(cells, _DAY_FIRST):
            continue
        orders = {
            order for order in ("dmy", "mdy") if _are_dates(cells, LenientReader(None, order))
        }
        if len(orders) == 1:
            shown |= orders
        elif orders and not _are_dates(cells, LenientReader()):
            doubtful = name, cells.filter(LenientReader().read(_CELL, DATE).is_null()).item(0, 0)
    if len(shown) == 1:
        return shown.pop()
    if doubtful:
        raise _ambiguous(*doubtful, f"'{DATE_ORDER}' = 'dmy'", "'mdy'")
    return None


def _ambiguous(column: str, cell: str, setting: str, other: str) -> SemanticError:
    return SemanticError(
        f"the value {cell!r} of {column} is ambiguous, and no other settles it; "
        f"add TBLPROPERTIES ({setting}), or {other}"
    )


def _are_dates(cells: pl.DataFrame, lenient: LenientReader) -> bool:
    is_like = bool(lenient.formats) or _all(
        cells, _CELL.str.contains(_DATE_LIKE) & _CELL.str.contains("[0-9]{2}")
    )
    return is_like and _all(cells, lenient.read(_CELL, TIMESTAMP).is_not_null())


def cell_type(cells: pl.DataFrame, lenient: LenientReader) -> DataType:
    """VOID if no cell has a value."""
    if cells.is_empty():
        return VOID
    mark = lenient.decimal_mark or "."
    if mark == "." and _all_match(cells, _PLAIN):  # far quicker than the full test
        return number_type(cells)
    if _all_match(cells, _TRUTH):
        return BOOLEAN
    if _all_match(cells, _NUMBER_LIKE) and _all(cells, _is_number(mark)):
        return number_type(cells.select(with_decimal_mark(bare_number(_CELL), mark).alias("cell")))
    return text_type(cells, lenient)


def number_type(plain: pl.DataFrame) -> DataType:
    if not _all_match(plain, _WHOLE):
        return DOUBLE
    if _all_match(plain, _SHORT) or _all(plain, _CELL.cast(pl.Int64, strict=False).is_not_null()):
        return BIGINT
    return DecimalType(38) if _all(plain, _CELL.str.len_bytes() <= 38) else STRING


def text_type(cells: pl.DataFrame, lenient: LenientReader) -> DataType:
    if not _are_dates(cells, lenient):
        return STRING
    if not lenient.formats and _all(cells, ~_CELL.str.contains(":")):
        return DATE
    return TIMESTAMP if _are_clocks(cells, lenient) else INSTANT


def _are_clocks(cells: pl.DataFrame, lenient: LenientReader) -> bool:
    """Whether none of the times states a zone, tested by reading them in two zones."""
    here, there = (replace(lenient, zones=Zones(zone)) for zone in ("UTC", "GMT+1"))
    return _all(cells, here.read(_CELL, TIMESTAMP) == there.read(_CELL, TIMESTAMP))
