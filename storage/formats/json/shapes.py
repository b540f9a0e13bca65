"""JSON values in the shape of a column's type, with text at the leaves. Two readers make them.

`Shaper` takes any JSON. `read_plain` is Polars' reader, for blocks on which the two must agree.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.types.data_types import (
    DOUBLE,
    INTEGERS,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    StructType,
    is_complex,
    is_text,
    polars_type,
)
from warre.storage.formats.json.documents import json_text
from warre.storage.formats.text.regular_blocks import line_ends

_MAPPING = "mapping."
_EXACT_DIGITS = 15  # that survive a trip through a double
_TOP_SIZE = 16 << 10
_PLAIN_KEY = re.compile(r"[\w@$#. :-]+", re.ASCII)


@dataclass(frozen=True)
class Keys:
    """How the keys of an object are matched to the names of columns and fields."""

    mappings: Mapping[str, str]
    ignores_case: bool
    has_dots: bool

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> Keys:
        return cls(
            {
                name.removeprefix(_MAPPING).lower(): key
                for name, key in properties.items()
                if name.startswith(_MAPPING)
            },
            properties.get("case.insensitive", "true").lower() != "false",
            properties.get("dots.in.keys", "").lower() == "true",
        )

    def written(self, name: str) -> str:
        return self.mappings.get(name.lower(), name)

    def folded(self, key: str) -> str:
        key = key.lower() if self.ignores_case else key
        return key.replace(".", "_") if self.has_dots else key

    def members(self, value: Any, names: Sequence[Sequence[str]]) -> list[Any]:
        """For each field, the value under the first of its keys that an object has."""
        folded = None
        found = []
        for keys in names:
            if keys[0] in value:
                found.append(value[keys[0]])
                continue
            if folded is None:
                folded = {self.folded(key): item for key, item in reversed(value.items())}
            found.append(next((folded[k] for k in map(self.folded, keys) if k in folded), None))
        return found


def shape_of(data_type: DataType, key_of: Callable[[str], str] = str) -> pl.DataType:
    match data_type:
        case ArrayType(element):
            return pl.List(shape_of(element, key_of))
        case MapType(_, value):
            return pl.List(pl.Struct({"key": pl.String(), "value": shape_of(value, key_of)}))
        case StructType(fields):
            return pl.Struct({key_of(field.name): shape_of(field.type, key_of) for field in fields})
    return pl.String()


class Shaper:
    """What does not fit becomes NULL, and is counted in `misfits`."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self.misfits = 0

    def shaped(self, value: Any, data_type: DataType) -> Any:
        if value is None:
            return None
        if not is_complex(data_type):
            return _encodable(value if isinstance(value, str) else json_text(value))
        match data_type, value:
            case ArrayType(element), list():
                return [self.shaped(item, element) for item in value]
            case _, "":
                return None
            case ArrayType(element), _:
                return [self.shaped(value, element)]
            case MapType(_, item_type), dict():
                return [
                    {"key": _encodable(key), "value": self.shaped(item, item_type)}
                    for key, item in value.items()
                ]
            case StructType(fields), dict() | list():
                if isinstance(value, dict):
                    value = self._keys.members(
                        value, [[self._keys.written(f.name)] for f in fields]
                    )
                items = [*value, *[None] * len(fields)]
                return {
                    f.name: self.shaped(item, f.type)
                    for f, item in zip(fields, items, strict=False)
                }
        self.misfits += 1
        return None


def can_read_plain(columns: Sequence[TableColumn], keys: Keys) -> bool:
    leaves = [leaf for column in columns for leaf in _named_types(column.name, column.type)]
    return not any(column.former_names for column in columns) and all(
        _PLAIN_KEY.fullmatch(keys.written(name))
        and not isinstance(data_type, MapType)
        and not (keys.has_dots and "_" in keys.written(name))
        for name, data_type in leaves
    )


def read_plain(data: bytes, columns: Sequence[TableColumn], keys: Keys) -> list[pl.Series] | None:
    """The columns of lines that each hold one object, or None if Polars may not read them right.

    A column of numbers may have its final type.
    """
    top = data[:_TOP_SIZE].decode(errors="ignore")

    def key_of(name: str) -> str:
        key = keys.written(name)
        if not keys.ignores_case or f'"{key}"' in top:
            return key
        seen = re.search(rf'"({re.escape(key)})"\s*:', top, re.IGNORECASE | re.ASCII)
        return seen[1] if seen else key

    schema = {key_of(column.name): shape_of(column.type, key_of) for column in columns}
    if len(schema) < len(columns) or not data.startswith(b"{"):
        return None
    # Numbers are read sooner as such, but one that is quoted or too large fails the block.
    numbers = {
        key_of(c.name): polars_type(c.type) for c in columns if c.type in (*INTEGERS, DOUBLE)
    }
    rows = _read_ndjson(data, schema | numbers) if numbers else None
    if rows is None and (rows := _read_ndjson(data, schema or {"": pl.String()})) is None:
        return None
    ends = line_ends(data)
    if len(ends) != rows.height:
        return None
    doubts, of_nulls = set[str](), set[str]()
    for column, values in zip(columns, rows, strict=False):
        doubts.update(_doubts(values, column.type, keys.ignores_case))
        if keys.ignores_case and values.has_nulls():
            of_nulls.update(_other_cases(values.name))
    searched = data
    if of_nulls and not doubts:
        spans = pl.DataFrame({"start": ends.shift(fill_value=0), "end": ends})
        spans = spans.filter(rows.select(pl.any_horizontal(pl.all().is_null())).to_series())
        if spans.height < rows.height // 4:
            searched = b"".join(data[start:end] for start, end in spans.iter_rows())
    return None if _has_any(searched, doubts | of_nulls) else rows.get_columns()


def _read_ndjson(data: bytes, schema: Mapping[str, pl.DataType]) -> pl.DataFrame | None:
    try:
        return pl.read_ndjson(data, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _has_any(data: bytes, patterns: set[str]) -> bool:
    pattern = "|".join(sorted(patterns))
    return bool(patterns and pl.Series([data]).cast(pl.String).str.contains(pattern).item())


def _doubts(values: pl.Series, data_type: DataType, ignores_case: bool) -> Iterator[str]:
    """Patterns of text that would mean that these values are not what `Shaper` gives.

    Polars misses a key in another letter case, and respells a number or object that it makes text.
    """
    key = values.name
    is_item = isinstance(data_type, ArrayType)
    while isinstance(data_type, ArrayType):
        values, data_type = values.explode().drop_nulls(), data_type.element
    if isinstance(data_type, StructType):
        for field, members in zip(
            data_type.fields, values.drop_nulls().struct.unnest(), strict=True
        ):
            if ignores_case and members.has_nulls():
                yield from _other_cases(members.name)
            yield from _doubts(members, field.type, ignores_case)
        return
    before = r"[\[,]\s*" if is_item else rf'"{_literal(key)}"\s*:\s*'
    if is_text(data_type):
        is_nested = values.str.starts_with("{") | values.str.starts_with("[")
        if values.str.contains("\0", literal=True).any():
            yield r"\\u[dD]"  # half of a surrogate pair
        if is_nested.any():
            yield rf"{before}[\[{{]"
        if values.cast(pl.Float64, strict=False).is_not_null().any():
            yield rf"{before}(?:-?[0-9]+[.eE]|-0|-?[0-9]{{19}})"
    elif isinstance(data_type, DecimalType):
        yield rf"{before}-?[0-9.]{{{_EXACT_DIGITS + 1}}}"


def _other_cases(key: str) -> Iterator[str]:
    for place, letter in enumerate(key):
        if letter.isalpha():
            start, rest = _literal(key[:place] + letter.swapcase()), _literal(key[place + 1 :])
            yield rf'"{start}(?i-u:{rest})"\s*:'


def _literal(key: str) -> str:
    return str(pl.escape_regex(key))


def _named_types(name: str, data_type: DataType) -> Iterator[tuple[str, DataType]]:
    yield name, data_type
    match data_type:
        case ArrayType(element):
            yield from _named_types(name, element)
        case StructType(fields):
            for field in fields:
                yield from _named_types(field.name, field.type)


def _encodable(text: str) -> str:
    """JSON may escape half of a surrogate pair, which UTF-8 cannot hold."""
    if text.isascii():
        return str(text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
