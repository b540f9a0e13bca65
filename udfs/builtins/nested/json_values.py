"""Reading JSON text as typed values."""

from __future__ import annotations

import json
import re
from typing import Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.types.data_types import (
    BOOLEAN,
    INSTANT,
    INT,
    INTEGERS,
    STRING,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    is_complex,
    polars_type,
)
from warre.core.types.names import parse_type
from warre.core.values.json_writer import json_name
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.builtins.nested.json_paths import json_member
from warre.udfs.kernels.lists import Items, entries_of, in_batches
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, constant, parameters

_TYPE_SPELLINGS = {
    "long": "bigint",
    "integer": "int",
    "short": "smallint",
    "byte": "tinyint",
    "real": "float",
    "bool": "boolean",
    "text": "string",
    "numeric": "decimal",
    "timestamp_ntz": "timestamp",
    "timestamp_ltz": str(INSTANT),
}
_NAME_BEFORE_TYPE = re.compile(r"((?:^|[<,])\s*)(?:`([^`]+)`|(\w+))(?:\s*:\s*|\s+)(?=\w)")
_TYPE_WORD = re.compile(r"\w+(?=\s*(?:[>,(]|$))")
_TEXTS = pl.List(pl.String())
_ENTRIES = polars_type(MapType(STRING, STRING))


class _Number(str):
    """A number as it was written, so that a decimal loses no digit."""


@scalar(
    "from_json",
    "from_json(json, schema)",
    Example("""from_json('{"a": 1, "b": ["x"]}', 'a INT, b ARRAY<STRING>').b[0]""", "x"),
)
def from_json(call: Invocation) -> Scalar:
    """The JSON as a struct of the listed fields, or as a type such as `'MAP<STRING, INT>'`.

    Keys match in the schema's letter case. A member that is absent or does not fit is NULL.
    """
    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    written = _schema(constant(call, 1, STRING) or "")
    return in_batches(types, _lower_case(written), lambda texts, _: _read(call, texts, written))


def _schema(text: str) -> DataType:
    marked = _NAME_BEFORE_TYPE.sub(lambda m: f"{m[1]}{m[2] or m[3]}:", text.strip())
    spelt = _TYPE_WORD.sub(lambda word: _TYPE_SPELLINGS.get(word[0].lower(), word[0]), marked)
    try:
        schema = parse_type(f"struct<{spelt}>" if re.match("[^<]+?:", spelt) else spelt)
    except SemanticError:
        schema = STRING
    if not is_complex(schema):
        raise SemanticError(f"{text!r} is no schema, such as 'a INT, b STRING' or 'ARRAY<INT>'")
    return schema


def _lower_case(data_type: DataType) -> DataType:
    match data_type:
        case ArrayType(element):
            return ArrayType(_lower_case(element))
        case MapType(key, value) if not is_complex(key):
            return MapType(key, _lower_case(value))
        case MapType():
            raise SemanticError(f"the keys of {data_type} cannot be read from JSON")
        case StructType(fields):
            if not fields or len({field.name.lower() for field in fields}) < len(fields):
                raise SemanticError(f"{data_type} needs fields that have different names")
            return StructType(tuple(Field(f.name.lower(), _lower_case(f.type)) for f in fields))
    return data_type


def _read(call: Invocation, texts: pl.Series, data_type: DataType) -> pl.Series:
    """Parse JSON texts as a type, one level of nesting at a time."""
    rows, text = texts.to_frame("text"), pl.col("text")
    value: pl.Expr
    match data_type:
        case StructType(fields):
            members = rows.select(json_member(text, f.name).alias(f.name) for f in fields)
            read = {f.name.lower(): _read(call, members[f.name], f.type) for f in fields}
            value = pl.when(text.is_not_null()).then(pl.DataFrame(read).to_struct())
        case ArrayType(element):
            items = Items(rows.select(over_values(_item_texts, [text], _TEXTS)).to_series())
            return items.regrouped(_read(call, items.values, element))
        case MapType(key, element):
            entries = Items(rows.select(over_values(_entry_texts, [text], _ENTRIES)).to_series())
            keys, values = entries.values.struct.unnest()
            read_entries = entries_of(_read(call, keys, key), _read(call, values, element))
            return entries.regrouped(read_entries)
        case _ if data_type in INTEGERS:
            value = text.cast(polars_type(data_type), strict=False)
        case _ if data_type is BOOLEAN:
            value = pl.when(text.is_in(["true", "false"])).then(text == "true")
        case _:
            value = call.cast(text, STRING, data_type)
    return rows.select(value).to_series()


def _document(text: str) -> Any:
    try:
        return json.loads(text, parse_float=_Number, parse_int=_Number, parse_constant=_Number)
    except (ValueError, RecursionError):
        return None


def _text(value: Any) -> str | None:
    """A string's own text, and the JSON of anything else."""
    text = value if value is None or isinstance(value, str) else _written(value)
    return text and str(text).encode(errors="replace").decode()


def _written(value: Any) -> str:
    match value:
        case _Number():
            return value
        case list():
            return f"[{','.join(map(_written, value))}]"
        case dict():
            return f"{{{','.join(f'{json_name(k)}:{_written(v)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False)


def _item_texts(text: str) -> list[str | None] | None:
    items = _document(text)
    return list(map(_text, items)) if isinstance(items, list) else None


def _entry_texts(text: str) -> list[dict[str, str | None]] | None:
    if not isinstance(members := _document(text), dict):
        return None
    return [{"key": _text(key), "value": _text(value)} for key, value in members.items()]


@scalar(
    "json_array_length", "json_array_length(json)", Example("json_array_length('[1, [2]]')", "2")
)
def json_array_length(call: Invocation) -> Scalar:
    """The number of items in a JSON array, or NULL for anything else."""

    def length(text: str) -> int | None:
        return len(items) if isinstance(items := _document(text), list) else None

    return in_python(parameters(call, STRICT_TEXT), INT, length)


@scalar(
    "json_object_keys",
    "json_object_keys(json)",
    Example("""json_object_keys('{"a": 1}')""", '["a"]'),
)
def json_object_keys(call: Invocation) -> Scalar:
    """The keys of a JSON object, or NULL for anything else."""

    def keys(text: str) -> list[str | None] | None:
        return list(map(_text, members)) if isinstance(members := _document(text), dict) else None

    return in_python(parameters(call, STRICT_TEXT), ArrayType(STRING), keys)


@scalar(
    "schema_of_json",
    "schema_of_json(json)",
    Example("""schema_of_json('{"a": [1, 2.5]}')""", "STRUCT<a: ARRAY<DOUBLE>>"),
)
def schema_of_json(call: Invocation) -> Scalar:
    """A schema with which `from_json` reads text like this, or NULL if it is no JSON."""

    def schema(text: str) -> str | None:
        document = _document(text)
        return None if document is None else _schema_of([document])

    return in_python(parameters(call, STRICT_TEXT), STRING, schema)


def _schema_of(values: list[Any]) -> str:
    kinds = {type(value) for value in values if value is not None}
    values = [value for value in values if value is not None]
    if kinds == {list}:
        return f"ARRAY<{_schema_of([item for items in values for item in items])}>"
    if kinds == {dict} and (keys := sorted({key for members in values for key in members})):
        names = (key if key.isidentifier() else f"`{key}`" for key in keys)
        types = (_schema_of([members.get(key) for members in values]) for key in keys)
        return f"STRUCT<{', '.join(map('{}: {}'.format, names, types))}>"
    if kinds == {_Number}:
        return "BIGINT" if all(re.fullmatch("-?[0-9]{1,18}", n) for n in values) else "DOUBLE"
    return "BOOLEAN" if kinds == {bool} else "STRING"
