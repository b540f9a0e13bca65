"""Hiding all or part of a value."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from warre.core.frames.batch_kernels import over_distinct
from warre.core.types.data_types import (
    DATE,
    INT,
    INTEGERS,
    STRING,
    CharType,
    DataType,
    VarcharType,
    is_text,
    polars_type,
)
from warre.core.values.datetimes import date_from_days, first_of_month
from warre.core.values.text_forms import field_text
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.digests import hex_digest
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import PRIMITIVE, constant, parameters

_UNMASKED = -1
_ASCII = "".join(map(chr, range(128)))
_OPTIONS = "upper, lower, digit, other, number, day, month, year"

Span = Callable[[pl.Expr, pl.Expr], tuple[pl.Expr | int, pl.Expr]]
"""From a value's length and the function's `n`: where the hidden part starts and ends."""


@dataclass(frozen=True)
class _Options:
    """The constant arguments from `first` on, which are named in _OPTIONS."""

    call: Invocation
    first: int

    def number(self, place: int, default: int) -> int:
        position = self.first + place
        given = constant(self.call, position, INT) if position < len(self.call.types) else None
        return default if given is None else int(given)

    def character(self, place: int, default: str | None) -> str | None:
        position = self.first + place
        if position < len(self.call.types) and is_text(self.call.types[position]):
            return (constant(self.call, position, STRING) or "")[:1] or default
        code = self.number(place, ord(default) if default else _UNMASKED)
        return chr(code) if 0 <= code < 0xD800 else None


@scalar("mask", f"mask(value[, {_OPTIONS}])", Example("mask('Card-1234')", "Xxxx-nnnn"))
def mask(call: Invocation) -> Scalar:
    """Text with capitals as `X`, small letters as `x` and digits as `n`.

    An integer's digits become 1, a date becomes 0001-01-01, and other types give NULL. The
    options name other replacements (a month counts from 0), and -1 leaves that kind as it is.
    """
    return _masked(call, lambda size, _: (0, size), counted=False)


@scalar(
    "mask_first_n",
    "mask_first_n(value[, n, ...])",
    Example("mask_first_n('1234-5678', 4)", "nnnn-5678"),
)
def mask_first_n(call: Invocation) -> Scalar:
    """As `mask`, for the first `n` characters or digits, by default 4."""
    return _masked(call, lambda _, n: (0, n))


@scalar(
    "mask_last_n",
    "mask_last_n(value[, n, ...])",
    Example("mask_last_n('1234-5678', 4)", "1234-nnnn"),
)
def mask_last_n(call: Invocation) -> Scalar:
    """As `mask`, for the last `n` characters or digits, by default 4."""
    return _masked(call, lambda size, n: (size - n, size))


@scalar(
    "mask_show_first_n",
    "mask_show_first_n(value[, n, ...])",
    Example("mask_show_first_n('1234-5678', 2)", "12nn-nnnn"),
)
def mask_show_first_n(call: Invocation) -> Scalar:
    """As `mask`, for all but the first `n` characters or digits, by default 4."""
    return _masked(call, lambda size, n: (n, size))


@scalar(
    "mask_show_last_n",
    "mask_show_last_n(value[, n, ...])",
    Example("mask_show_last_n('1234-5678', 2)", "nnnn-nn78"),
)
def mask_show_last_n(call: Invocation) -> Scalar:
    """As `mask`, for all but the last `n` characters or digits, by default 4."""
    return _masked(call, lambda size, n: (0, size - n))


@scalar("mask_hash", "mask_hash(string)", Example("substr(mask_hash('ABC'), 1, 8)", "b5d4045c"))
def mask_hash(call: Invocation) -> Scalar:
    """The SHA-256 digest of text, in hexadecimal. Other types give NULL."""
    types = parameters(call, PRIMITIVE)
    return _text_mask(types, partial(hex_digest, "sha256"))


def _masked(call: Invocation, span: Span, *, counted: bool = True) -> Scalar:
    types = parameters(call, PRIMITIVE, rest=PRIMITIVE)
    n = max(_Options(call, 1).number(0, 4), 0) if counted else 0
    options = _Options(call, 1 + counted)
    if types[0] is DATE:
        return Scalar(types, DATE, _date_mask(options))
    if types[0] in INTEGERS:
        digit = options.number(4, 1)
        hide = partial(_hide, span, n, {"Nd": str(digit if 0 <= digit <= 9 else 1)}, None)
        return Scalar(types, types[0], partial(_integer_mask, hide, types[0]))
    upper, lower, digits, other = map(options.character, range(4), ("X", "x", "n", None))
    return _text_mask(
        types, partial(_hide, span, n, {"Lu": upper, "Ll": lower, "Nd": digits}, other)
    )


def _hide(
    span: Span, n: int, by_kind: dict[str, str | None], other: str | None, text: pl.Expr
) -> pl.Expr:
    def kernel(texts: pl.Series) -> pl.Series:
        beyond_ascii = texts.filter(texts.str.len_bytes() > texts.str.len_chars())
        met = {*_ASCII, *beyond_ascii.str.join().item()}
        changes = {c: mask for c in met if (mask := by_kind.get(unicodedata.category(c), other))}
        given = pl.first().str
        edges = span(given.len_chars().cast(pl.Int64), pl.lit(n, pl.Int64))
        start, end = (pl.max_horizontal(edge, 0) for edge in edges)
        hidden = given.slice(start, (end - start).clip(0))
        hidden = hidden.str.replace_many(changes) if changes else hidden
        pieces = given.head(start), hidden, given.slice(pl.max_horizontal(start, end))
        return texts.to_frame().select(pl.concat_str(pieces)).to_series()

    return over_distinct(kernel, [text], pl.String())


def _text_mask(types: tuple[DataType, ...], hide: Callable[[pl.Expr], pl.Expr]) -> Scalar:
    source = types[0]
    if not is_text(source):
        return Scalar(types, STRING, lambda *_: pl.lit(None, pl.String))

    def lower(text: pl.Expr, *_: pl.Expr) -> pl.Expr:
        hidden = hide(field_text(text, source))
        return hidden.str.strip_chars_end(" ") if isinstance(source, CharType) else hidden

    widest: dict[type, DataType] = {CharType: CharType(255), VarcharType: VarcharType(65535)}
    return Scalar(types, widest.get(type(source), STRING), lower)


def _integer_mask(
    hide: Callable[[pl.Expr], pl.Expr], data_type: DataType, number: pl.Expr, *_: pl.Expr
) -> pl.Expr:
    digits = number.cast(pl.String).str.strip_prefix("-")
    hidden = hide(digits).cast(pl.Int128) * number.sign()
    return hidden.cast(polars_type(data_type), wrap_numerical=True)


def _date_mask(options: _Options) -> Callable[..., pl.Expr]:
    day, month, year = options.number(5, 1), options.number(6, 0), options.number(7, 0)

    def lower(date: pl.Expr, *_: pl.Expr) -> pl.Expr:
        days = date.dt.day() if day == _UNMASKED else day if 1 <= day <= 31 else 1
        months = date.dt.month() - 1 if month == _UNMASKED else month if 0 <= month <= 11 else 0
        years = date.dt.year() if year == _UNMASKED else pl.lit(max(year, 1), pl.Int64)
        masked = date_from_days(first_of_month(years * 12 + months).to_physical() + days - 1)
        return pl.when(date.is_not_null()).then(masked)

    return lower
