"""logfmt: `key=value` pairs in any order. A column reads the key of its name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from warre.core.cancel_points import cancel_point
from warre.core.scanning.kernels.grammars import MOST_KEYS
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    INSTANT,
    STRING,
    TIMESTAMP,
    VOID,
    DataType,
)
from warre.storage.formats.logs import times
from warre.storage.formats.logs.layout import (
    ISO_8601,
    QUOTED,
    Field,
    Layout,
    column_name,
    group,
    literal,
    without_noise,
)
from warre.storage.formats.scanning.sieve import Sieve
from warre.storage.formats.text.survey import excerpts
from warre.storage.fs.files import DataFile

_KEY = r'[^ ="\x00\x1b]+'
_VALUE = rf'"{QUOTED}"|(?:[^ "][^ ]*)?'
_PAIR = rf"{_KEY}(?:=(?:{_VALUE}))?"
_LINE = rf" *(?:{_KEY} +)*{_KEY}=(?:{_VALUE})(?: +{_PAIR})* *\z"
SIGNATURE = rf"[\w.@/-]+=(?:{_VALUE})(?: +[\w.@/-]+(?:=(?:{_VALUE}))?)* *\z"

ESCAPES = {'\\"': '"', "\\\\": "\\", "\\n": "\n", "\\t": "\t", "\\r": "\r"}
# A number with a leading zero, or too long to be exact, is an identifier.
_SHAPES: dict[DataType, str] = {
    BIGINT: r"-?(0|[1-9][0-9]{0,17})",
    DOUBLE: r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?",
    BOOLEAN: "true|false",
    INSTANT: times.ISO,
}


def logfmt_layout(columns: Iterable[tuple[str, DataType]]) -> Layout:
    fields = tuple(_field(name, data_type) for name, data_type in columns)
    return Layout((group("pairs", _LINE),), fields, SIGNATURE)


def infer_logfmt(
    files: Sequence[DataFile], properties: Mapping[str, str]
) -> list[tuple[str, DataType]]:
    sieve = Sieve()

    def lines() -> Iterator[str]:
        for excerpt in excerpts(files, properties):
            texts = pl.Series(sieve.logfmt(excerpt.blocks(may_skip=True)).split("\n"))
            for line in without_noise(texts):
                cancel_point()
                yield line

    return _columns_of(lines())


def unknown_keys(lines: pl.Series, fields: Iterable[Field]) -> frozenset[str]:
    """The keys of these lines that none of the fields reads."""
    if not (known := {field.key for field in fields if field.key}):
        return frozenset()
    pairs = lines.filter(lines.str.contains(rf"\A{_LINE}")).str.extract_all(_PAIR).explode()
    keys = pairs.str.split_exact("=", 1).struct[0].drop_nulls().unique()
    return frozenset(key for key in keys if _is_name(key) and column_name(key) not in known)


def _is_name(key: str) -> bool:
    return bool(re.search("[A-Za-z0-9]", key))


def _columns_of(lines: Iterable[str]) -> list[tuple[str, DataType]]:
    """The keys of these lines, each in the narrowest type that holds its values."""
    values: dict[str, set[str]] = {}
    for line in filter(re.compile(_LINE.replace(r"\z", r"\Z")).match, lines):
        for key, value in re.findall(rf"({_KEY})(?:=({_VALUE}))?", line):
            if _is_name(key):
                values.setdefault(column_name(key), set()).add(value.strip('"'))
    return [(name, _type_of(seen - {""})) for name, seen in values.items()][:MOST_KEYS]


def _type_of(values: set[str]) -> DataType:
    if not values:
        return VOID
    fitting = (
        data_type
        for data_type, shape in _SHAPES.items()
        if all(re.fullmatch(shape, value) for value in values)
    )
    return next(fitting, STRING)


def _field(name: str, data_type: DataType) -> Field:
    other = r'[^A-Za-z0-9 ="]'
    key = f"{other}+".join(map(literal, column_name(name).split("_")))
    pattern = rf"\A *(?:{_PAIR} +)*?{other}*(?i:{key}){other}*((?:=(?:{_VALUE}))?)(?: |\z)"

    def text(pairs: pl.Expr) -> pl.Expr:
        assigned = pairs.str.extract(pattern)
        quoted = assigned.str.slice(2).str.head(-1).str.replace_many(ESCAPES)
        bare = pl.when(assigned == "").then(pl.lit("true")).otherwise(assigned.str.slice(1))
        return pl.when(assigned.str.starts_with('="')).then(quoted).otherwise(bare)

    field = Field(name, "pairs", data_type, cut=text, key=column_name(name))
    if data_type in (TIMESTAMP, INSTANT):
        return replace(field, type=INSTANT, read_time=times.parse_any_iso, time_format=ISO_8601)
    return field
