"""What JSON text holds: its keys, its length and its schema."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.scanning.kernels.json_node_codes import OBJECT
from warre.core.types.data_types import INT, STRING, ArrayType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.json_documents import Number, json_document, json_text
from warre.udfs.kernels.json_trees import JsonFunction, array_lengths
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, parameters

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues


@scalar(
    "json_array_length", "json_array_length(json)", Example("json_array_length('[1, [2]]')", "2")
)
def json_array_length(call: Invocation) -> Scalar:
    """The number of items in a JSON array, or NULL for anything else."""

    def length(text: str) -> int | None:
        return len(items) if isinstance(items := json_document(text), list) else None

    return JsonFunction(length, array_lengths, INT).bound(parameters(call, STRICT_TEXT))


@scalar(
    "json_object_keys",
    "json_object_keys(json)",
    Example("""json_object_keys('{"a": 1}')""", '["a"]'),
)
def json_object_keys(call: Invocation) -> Scalar:
    """The keys of a JSON object, or NULL for anything else."""

    def keys(text: str) -> list[str | None] | None:
        return (
            list(map(json_text, members))
            if isinstance(members := json_document(text), dict)
            else None
        )

    def all_keys(roots: JsonValues) -> pl.Series:
        objects = roots.only(OBJECT)
        members = objects.children()
        return objects.by_row(members.lists(members.keys()).gather(objects.rows))

    return JsonFunction(keys, all_keys, ArrayType(STRING)).bound(parameters(call, STRICT_TEXT))


@scalar(
    "schema_of_json",
    "schema_of_json(json)",
    Example("""schema_of_json('{"a": [1, 2.5]}')""", "STRUCT<a: ARRAY<DOUBLE>>"),
)
def schema_of_json(call: Invocation) -> Scalar:
    """A schema with which `from_json` reads text like this, or NULL if it is no JSON."""

    def schema(text: str) -> str | None:
        document = json_document(text)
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
    if kinds == {Number}:
        return "BIGINT" if all(re.fullmatch("-?[0-9]{1,18}", n) for n in values) else "DOUBLE"
    return "BOOLEAN" if kinds == {bool} else "STRING"
