"""The text of a result's cells."""

from __future__ import annotations

from functools import partial

import polars as pl

from warre.control_characters import ESCAPES
from warre.core.types.data_types import INSTANT, STRING, Field, replacing
from warre.core.values.casts import cast
from warre.core.values.text_forms import display_text
from warre.result import Result


def cell_texts(frame: pl.DataFrame, result: Result) -> pl.DataFrame:
    """One of a result's frames as Hive's command line prints it. NULL stays null."""
    pairs = enumerate(zip(*in_zone(result), strict=True))
    cells = {f"text {at}": display_text(value, field.type) for at, (field, value) in pairs}
    # A text may be a constant, which a bare `select` would not repeat for each row.
    return frame.lazy().with_columns(**cells).select(*cells).collect()


def in_zone(result: Result) -> tuple[list[Field], list[pl.Expr]]:
    """The result's fields and values, with each instant as text in the result's zone."""
    fields = [Field(field.name, replacing(field.type, INSTANT, STRING)) for field in result.fields]
    pairs = enumerate(zip(result.fields, fields, strict=True))
    shown = partial(cast, zone=result.zone, dialect=result.dialect)
    return fields, [shown(pl.nth(at), old.type, new.type) for at, (old, new) in pairs]


def spelled_out(text: pl.Expr) -> pl.Expr:
    """The texts on one line each, with control characters written as escapes."""
    return text.str.replace_many(list(map(chr, ESCAPES)), list(ESCAPES.values()))
