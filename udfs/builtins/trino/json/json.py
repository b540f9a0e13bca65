"""Functions of JSON, which take text or a value of the type JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from warre.core.frames.batch_kernels import over_batches, over_values
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    STRING,
    DataType,
    is_numeric,
    is_text,
    polars_type,
)
from warre.core.types.trino_types import JSON
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.json_documents import Number
from warre.udfs.kernels.specializing import in_python, specialized
from warre.udfs.kernels.trino.json_documents import (
    ABSENT,
    is_string,
    is_whole,
    parsed,
    scalar_text,
    written,
)
from warre.udfs.kernels.trino.json_extraction import found_at, json_at, path_steps, scalars_at
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import LONG, STRICT_TEXT, Parameter, cast_to, kept, parameters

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

    def canonical(text: str) -> str | None:
        with suppress(RecursionError, ArithmeticError):
            return None if (value := parsed(text)) is ABSENT else written(value, sort_keys=True)
        return None

    return failing(in_python(parameters(call, STRICT_TEXT), JSON, canonical), _invalid)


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
    return _at_path(call, JSON, json_at)


@scalar("json_size", "json_size(json, path)", Example("json_size('[[1, 2]]', '$[0]')", "2"))
def json_size(call: Invocation) -> Scalar:
    """How many members the object or array at a path has. Any other value has none."""

    def size(steps: Sequence[str], text: str) -> int | None:
        value = found_at(steps, text)
        return None if value is ABSENT else len(value) if isinstance(value, list | dict) else 0

    return _at_path(call, BIGINT, size)


def _at_path(call: Invocation, result: DataType, answer: Callable[..., object]) -> Scalar:
    def lower(text: pl.Expr, path: str) -> pl.Expr:
        return over_values(partial(answer, path_steps(path)), [text], polars_type(result))

    return specialized(call, parameters(call, _DOCUMENT, STRICT_TEXT), result, lower, on=[1])


@scalar("json_array_length", "json_array_length(json)", Example("json_array_length('[1, 2]')", "2"))
def json_array_length(call: Invocation) -> Scalar:
    """The length of a JSON array, or NULL for anything else."""
    return _of_array(parameters(call, _DOCUMENT), BIGINT, len)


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

    return _of_array(parameters(call, _DOCUMENT, LONG), JSON, item)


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

    return _of_array(types, BOOLEAN, lambda items, sought: any(is_same(i, sought) for i in items))


def _of_array(types: tuple[DataType, ...], result: DataType, answer: Callable[..., Any]) -> Scalar:
    def of_document(text: str, *others: object) -> object:
        items = found_at((), text)
        return answer(items, *others) if isinstance(items, list) else None

    return in_python(types, result, of_document)


@scalar("is_json_scalar", "is_json_scalar(json)", Example("is_json_scalar('[1]')", "false"))
def is_json_scalar(call: Invocation) -> Scalar:
    """Whether the value is neither an object nor an array."""

    def is_scalar(text: str) -> bool | None:
        return None if (value := parsed(text)) is ABSENT else not isinstance(value, list | dict)

    return failing(in_python(parameters(call, _DOCUMENT), BOOLEAN, is_scalar), _invalid)
