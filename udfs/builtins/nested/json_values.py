"""Reading JSON text as typed values."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import map_distinct
from warre.core.frames.sizes import slices_of
from warre.core.scanning.start_up import BY_PYTHON, is_worth_scanning
from warre.core.types.data_types import (
    BOOLEAN,
    INSTANT,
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
from warre.core.values.maps import without_repeated_keys
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.json_documents import json_document, json_text
from warre.udfs.kernels.lists import Items, entries_of, in_batches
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
_BLOCK_SIZE = 4 << 20
_BREAK_EVEN = BY_PYTHON // 4  # shaping a document costs more than parsing it


@scalar(
    "from_json",
    "from_json(json, schema)",
    Example("""from_json('{"a": 1, "b": ["x"]}', 'a INT, b ARRAY<STRING>').b[0]""", "x"),
)
def from_json(call: Invocation) -> Scalar:
    """The JSON as a struct of the listed fields, or as a type such as `'MAP<STRING, INT>'`.

    Keys match in the schema's letter case. A member that is absent or does not fit is NULL, and so
    is each field of text that is no JSON.
    """
    types = parameters(call, STRICT_TEXT, STRICT_TEXT)
    written = _schema(constant(call, 1, STRING) or "")

    def kernel(texts: pl.Series, _: pl.Series) -> pl.Series:
        blocks = (block.to_series() for block in slices_of(texts.to_frame(), _BLOCK_SIZE))
        values = pl.concat(_typed(call, _cut_up(block, written), written) for block in blocks)
        if not isinstance(written, StructType):
            return values
        has_text = texts.str.strip_chars() != ""
        return pl.select(pl.when(has_text).then(values.struct.unnest().to_struct())).to_series()

    return in_batches(types, _lower_case(written), kernel)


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
            return StructType(
                tuple(Field(f.name.lower(), _lower_case(f.type), f.name) for f in fields)
            )
    return data_type


def _with_text_leaves(data_type: DataType) -> DataType:
    match data_type:
        case ArrayType(element):
            return ArrayType(_with_text_leaves(element))
        case MapType(_, value):
            return MapType(STRING, _with_text_leaves(value))
        case StructType(fields):
            return StructType(tuple(Field(f.name, _with_text_leaves(f.type)) for f in fields))
    return STRING


def _cut_up(texts: pl.Series, schema: DataType) -> pl.Series:
    """The documents in the schema's shape, with text at the leaves."""
    shape = _with_text_leaves(schema)
    members = '{"v":' + texts + "}"  # the kernel reads only objects

    def parsed(texts: pl.Series) -> pl.Series:
        return map_distinct(partial(_member, shape), [texts], polars_type(shape))

    if not is_worth_scanning(int(texts.str.len_bytes().cast(pl.Int64).sum()), _BREAK_EVEN):
        return parsed(members)
    from warre.udfs.kernels.json_values import scan_shaped

    if (found := scan_shaped(members, "v", shape)) is None:
        return parsed(members)
    is_taken, values = found
    if is_taken.all():
        return values
    places = pl.concat([is_taken.arg_true(), (~is_taken).arg_true()]).arg_sort()
    return pl.concat([values, parsed(members.filter(~is_taken))]).gather(places)


def _member(shape: DataType, text: str) -> Any:
    value = (json_document(text) or {}).get("v")
    if isinstance(shape, ArrayType) and isinstance(value, dict):
        return _shaped([value], shape) if isinstance(shape.element, StructType) else None
    try:
        return _shaped(value, shape)
    except RecursionError:
        return None


def _shaped(value: Any, shape: DataType) -> Any:
    match shape, value:
        case StructType(fields), dict():
            return {field.name: _shaped(value.get(field.name), field.type) for field in fields}
        case ArrayType(element), list():
            return [_shaped(item, element) for item in value]
        case MapType(_, element), dict():
            return [{"key": json_text(k), "value": _shaped(v, element)} for k, v in value.items()]
    return json_text(value) if shape is STRING else None


def _typed(call: Invocation, texts: pl.Series, data_type: DataType) -> pl.Series:
    text = pl.lit(texts)
    value: pl.Expr
    match data_type:
        case StructType(fields):
            read = {
                field.name.lower(): _typed(call, member, field.type)
                for field, member in zip(fields, texts.struct.unnest(), strict=True)
            }
            value = pl.when(text.is_not_null()).then(pl.DataFrame(read).to_struct())
        case ArrayType(element):
            items = Items(texts)
            return items.regrouped(_typed(call, items.values, element))
        case MapType(key, element):
            entries = Items(texts)
            keys, values = entries.values.struct.unnest()
            maps = entries.regrouped(
                entries_of(_typed(call, keys, key), _typed(call, values, element))
            )
            value = without_repeated_keys(pl.lit(maps), MapType(key, _lower_case(element)))
        case _ if data_type in INTEGERS:
            value = text.cast(polars_type(data_type), strict=False)
        case _ if data_type is BOOLEAN:
            value = pl.when(text.is_in(["true", "false"])).then(text == "true")
        case _:
            value = call.cast(text, STRING, data_type)
    return pl.select(value).to_series()
