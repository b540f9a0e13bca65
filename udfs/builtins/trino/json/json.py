"""Functions of JSON, which take text or a value of the type JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.scanning.kernels import json_node_codes as kinds
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    STRING,
    DataType,
    is_numeric,
    is_text,
)
from warre.core.types.trino_types import JSON
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.json_trees import JsonFunction, array_lengths, compact_texts
from warre.udfs.kernels.specializing import specialized
from warre.udfs.kernels.trino.json_documents import (
    ABSENT,
    CANONICAL,
    is_string,
    is_whole,
    parsed,
    scalar_text,
    written,
)
from warre.udfs.kernels.trino.json_extraction import (
    all_found_at,
    found_at,
    json_at,
    path_steps,
    scalars_at,
)
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, STRICT_TEXT, Parameter, cast_to, kept, parameters

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_MAY_BE_REWRITTEN = "[0-9][.eE]|-0"
_KINDS_OF: dict[DataType, tuple[int, ...]] = {
    BIGINT: (kinds.NUMBER,),
    DOUBLE: (kinds.NUMBER,),
    BOOLEAN: (kinds.TRUE, kinds.FALSE),
}
_DOCUMENT = kept("json or varchar", lambda given: given == JSON or is_text(given), STRING)
_SOUGHT = Parameter(
    "boolean, number or varchar",
    lambda given: (
        LONG.choose(given)
        or (DOUBLE if is_numeric(given) else BOOLEAN if given is BOOLEAN else None)
        or STRICT_TEXT.choose(given)
    ),
)


@scalar("json_parse", "json_parse(string)", Example("""json_parse('[1, "a"]')""", '[1,"a"]'))
def json_parse(call: Invocation) -> Scalar:
    """The JSON value that the text spells, with each object's keys in order."""
    return failing(CANONICAL.bound(parameters(call, STRICT_TEXT)), _invalid)


def _invalid(text: str) -> str:
    return f"{text[:60]!r} is not valid JSON; try(...) gives NULL for such text"


@scalar("json_format", "json_format(json)", Example("json_format(JSON '[1, 2]')", "[1,2]"))
def json_format(call: Invocation) -> Scalar:
    """The value's text. Unlike a cast, it keeps the quotes of a string."""
    types = parameters(call, cast_to(JSON, "json", lambda given: given == JSON))
    return Scalar(types, STRING, lambda text: text, plain=True)


@scalar(
    "json_extract_scalar",
    "json_extract_scalar(json, path)",
    Example("""json_extract_scalar('{"a": [{"b": 1.50}]}', '$.a[0].b')""", "1.50"),
)
def json_extract_scalar(call: Invocation) -> Scalar:
    """The text of the string, number or boolean at a path, or NULL.

    A path starts with `$`, and goes on with `.key`, `[0]` and `["key"]`.
    """

    def lower(text: pl.Expr, path: str) -> pl.Expr:
        return over_batches(partial(scalars_at, path_steps(path)), [text], pl.String())

    return specialized(call, parameters(call, _DOCUMENT, STRICT_TEXT), STRING, lower, on=[1])


@scalar(
    "json_extract",
    "json_extract(json, path)",
    Example("""json_extract('{"a": [1, 2]}', '$.a')""", "[1,2]"),
)
def json_extract(call: Invocation) -> Scalar:
    """The JSON value at a path, or NULL."""
    return _at_path(call, JSON, json_at, compact_texts)


@scalar("json_size", "json_size(json, path)", Example("json_size('[[1, 2]]', '$[0]')", "2"))
def json_size(call: Invocation) -> Scalar:
    """How many members the object or array at a path has. Any other value has none."""

    def size(steps: Sequence[str], text: str) -> int | None:
        value = found_at(steps, text)
        return None if value is ABSENT else len(value) if isinstance(value, list | dict) else 0

    return _at_path(call, BIGINT, size, lambda found: found.by_row(found.sizes))


def _at_path(
    call: Invocation,
    result: DataType,
    exactly: Callable[..., object],
    quickly: Callable[[JsonValues], pl.Series],
) -> Scalar:
    def lower(text: pl.Expr, path: str) -> pl.Expr:
        steps = path_steps(path)
        return JsonFunction(
            partial(exactly, steps), lambda roots: quickly(all_found_at(steps, roots)), result
        ).lower(text)

    return specialized(call, parameters(call, _DOCUMENT, STRICT_TEXT), result, lower, on=[1])


@scalar("json_array_length", "json_array_length(json)", Example("json_array_length('[1, 2]')", "2"))
def json_array_length(call: Invocation) -> Scalar:
    """The length of a JSON array, or NULL for anything else."""
    return JsonFunction(_of_array(len), array_lengths, BIGINT).bound(parameters(call, _DOCUMENT))


@scalar(
    "json_array_get",
    "json_array_get(json, position)",
    Example("json_array_get('[1, [2, 3]]', -1)", "[2,3]"),
)
def json_array_get(call: Invocation) -> Scalar:
    """An item of a JSON array, counting from 0 or back from -1. A string loses its quotes."""

    def item(items: list[Any], at: int) -> str | None:
        value = items[at] if -len(items) <= at < len(items) else None
        return written(value) if isinstance(value, list | dict) else scalar_text(value)

    def items(roots: JsonValues, places: pl.Series) -> pl.Series:
        found = roots.item(places.fill_null(0).to_numpy())
        texts = found.texts()
        may_change = texts.str.contains(_MAY_BE_REWRITTEN).fill_null(False).to_numpy()
        found.leave(may_change & found.are(kinds.ARRAY, kinds.OBJECT))
        return found.by_row(texts)

    function = JsonFunction(_of_array(item), items, JSON, kinds.AS_WRITTEN)
    return function.bound(parameters(call, _DOCUMENT, LONG))


@scalar(
    "json_array_contains",
    "json_array_contains(json, value)",
    Example("json_array_contains('[1, 2]', 2)", "true"),
)
def json_array_contains(call: Invocation) -> Scalar:
    """Whether a JSON array has an item of that type and value."""
    types = parameters(call, _DOCUMENT, _SOUGHT)

    def is_same(item: Any, sought: object) -> bool:
        if types[1] in (BIGINT, DOUBLE):
            is_number = isinstance(item, Number) and is_whole(item) == (types[1] is BIGINT)
            return is_number and (Decimal(item) if types[1] is BIGINT else float(item)) == sought
        return item is sought if types[1] is BOOLEAN else is_string(item) and item == sought

    def contains(items: list[Any], sought: object) -> bool:
        return any(is_same(item, sought) for item in items)

    def all_contain(roots: JsonValues, sought: pl.Series) -> pl.Series:
        arrays = roots.only(kinds.ARRAY)
        items = arrays.children().only(*_KINDS_OF.get(types[1], [kinds.STRING]))
        values = texts = items.texts()
        if types[1] is BOOLEAN:
            values = texts == "true"
        elif is_numeric(types[1]):
            is_of_type = texts.str.contains("[.eE]") == (types[1] is DOUBLE)
            values = texts.set(~is_of_type, None).cast(sought.dtype, strict=False)
        hits = items.where((values == sought.gather(items.rows)).fill_null(False).to_numpy())
        return arrays.by_row(hits.counts[arrays.rows] > 0)

    return JsonFunction(_of_array(contains), all_contain, BOOLEAN, kinds.AS_WRITTEN).bound(types)


def _of_array(answer: Callable[..., Any]) -> Callable[..., Any]:
    def of_document(text: str, *others: object) -> object:
        items = found_at((), text)
        return answer(items, *others) if isinstance(items, list) else None

    return of_document


@scalar("is_json_scalar", "is_json_scalar(json)", Example("is_json_scalar('[1]')", "false"))
def is_json_scalar(call: Invocation) -> Scalar:
    """Whether the value is neither an object nor an array."""

    def is_scalar(text: str) -> bool | None:
        return None if (value := parsed(text)) is ABSENT else not isinstance(value, list | dict)

    def are_scalars(roots: JsonValues) -> pl.Series:
        return roots.by_row(~roots.are(kinds.ARRAY, kinds.OBJECT))

    function = JsonFunction(is_scalar, are_scalars, BOOLEAN)
    return failing(function.bound(parameters(call, _DOCUMENT)), _invalid)
