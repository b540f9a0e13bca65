"""The standard's JSON functions. The grammar turns their clauses into arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any

import polars as pl

from warre.core.errors import DataError, SemanticError
from warre.core.frames.batch_kernels import over_values
from warre.core.scanning.kernels import json_node_codes as kinds
from warre.core.types.data_types import (
    BINARY,
    BOOLEAN,
    DATE,
    STRING,
    VOID,
    DataType,
    polars_type,
)
from warre.core.types.trino_types import JSON
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.failures import failing
from warre.udfs.kernels.json_trees import JsonFunction, compact_texts
from warre.udfs.kernels.trino.casts import can_cast, convert
from warre.udfs.kernels.trino.json_casts import is_plain, value_as
from warre.udfs.kernels.trino.json_documents import ABSENT, is_string, parsed, scalar_text, written
from warre.udfs.kernels.trino.json_path_evaluation import PathError, evaluate_path
from warre.udfs.kernels.trino.json_path_syntax import parse_path
from warre.udfs.kernels.trino.json_path_trees import is_plain_path, values_at
from warre.udfs.kernels.trino.json_tree_casts import USUAL_SCALARS, scalars_as
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import ANY, STRICT_TEXT, constant, kept, parameters

if TYPE_CHECKING:
    from warre.core.scanning.json_tree import JsonValues

_INPUT = kept("varchar or varbinary", lambda t: t is BINARY or bool(STRICT_TEXT.choose(t)), STRING)
_TRUTHS = {"TRUE": True, "FALSE": False}
_EMPTY = {"EMPTY ARRAY": "[]", "EMPTY OBJECT": "{}"}

Find = Callable[[], list[Any]]
"""Gives the values at a row's path, or raises PathError."""


@scalar(
    "json_exists",
    "json_exists(string, path [PASSING x AS name, ...] [behaviour ON ERROR])",
    Example("json_exists('[1, 5]', 'lax $[*] ? (@ > 3)')", "true"),
)
def json_exists(call: Invocation) -> Scalar:
    """Whether the path finds anything. It is the standard's, and starts with lax or strict."""

    def answer(find: Find, on_error: str) -> bool | None:
        try:
            return bool(find())
        except PathError as error:
            _raise_if(on_error, call, error)
        return _TRUTHS.get(on_error)

    return _with_path(call, 1, BOOLEAN, answer, lambda found, _: pl.Series(found.counts > 0))


@scalar(
    "json_query",
    "json_query(string, path [WITH WRAPPER] [OMIT QUOTES] [behaviour ON EMPTY | ERROR])",
    Example("""json_query('[{"a": 1}, {"a": 2}]', 'lax $.a' WITH WRAPPER)""", "[1,2]"),
)
def json_query(call: Invocation) -> Scalar:
    """The JSON text of what the path finds."""

    def answer(find: Find, wrapper: str, quotes: str, on_empty: str, on_error: str) -> str | None:
        try:
            values = find()
            if len(values) > 1 and wrapper == "without":
                raise PathError("the path finds several values; write WITH WRAPPER")
        except PathError as error:
            _raise_if(on_error, call, error)
            return _EMPTY.get(on_error)
        if not values:
            _raise_if(on_empty, call, "the path finds nothing")
            return _EMPTY.get(on_empty)
        is_whole = len(values) == 1 and isinstance(values[0], list | dict)
        is_wrapped = wrapper == "always" or (wrapper == "conditional" and not is_whole)
        value = values if is_wrapped else values[0]
        return (
            scalar_text(value) if is_string(value) and quotes == "OMIT QUOTES" else written(value)
        )

    def answers(found: JsonValues, *_: pl.Series) -> pl.Series:
        wrapper, quotes, on_empty = (constant(call, at, STRING) for at in (2, 3, 4))
        is_single = found.counts[found.rows] == 1
        if wrapper == "without":
            found.leave(~is_single)
        elif wrapper == "always":
            is_single[:] = False
        else:
            is_single &= found.are(kinds.ARRAY, kinds.OBJECT)
        single, wrapped = found.where(is_single), found.where(~is_single)
        if quotes == "OMIT QUOTES":
            texts = single.by_row(single.texts().fill_null("null"))
        else:
            texts = compact_texts(single)
        texts = wrapped.json_arrays().zip_with(pl.Series(wrapped.counts > 0), texts)
        if on_empty == "ERROR":
            found.tree.is_left |= found.counts == 0
        return texts.fill_null(_EMPTY[on_empty]) if on_empty in _EMPTY else texts

    return _with_path(call, 4, STRING, answer, answers)


@scalar(
    "json_value",
    "json_value(string, path [RETURNING type] [DEFAULT x ON EMPTY | ERROR])",
    Example("json_value('[1, 5]', 'lax $[last]' RETURNING integer)", "5"),
)
def json_value(call: Invocation) -> Scalar:
    """The one scalar that the path finds, as text unless another type is named."""
    result = call.types[3]
    if not (is_plain(result) or result is DATE):
        raise SemanticError(f"json_value cannot return {result}")

    def answer(find: Find, on_empty: str, if_empty: Any, on_error: str, if_error: Any) -> Any:
        try:
            if values := find():
                return _only_scalar(values, result)
        except PathError as error:
            _raise_if(on_error, call, error)
            return if_error
        _raise_if(on_empty, call, "the path finds nothing")
        return if_empty

    def answers(
        found: JsonValues, on_empty: pl.Series, if_empty: pl.Series, *_: pl.Series
    ) -> pl.Series:
        is_empty = found.counts == 0
        found.tree.is_left |= (found.counts > 1) | (is_empty & (on_empty == "ERROR").to_numpy())
        single = found.where(found.counts[found.rows] == 1)
        values = scalars_as(single, result)
        return if_empty.zip_with(pl.Series(is_empty), single.by_row(values))

    is_usual = result in USUAL_SCALARS
    return _with_path(call, 4, result, answer, answers if is_usual else None, kinds.AS_WRITTEN)


def _only_scalar(values: list[Any], result: DataType) -> Any:
    if len(values) == 1 and not isinstance(value := values[0], list | dict):
        with suppress(ValueError, ArithmeticError):
            is_date = result is DATE and value is not None
            return date.fromisoformat(str(value)) if is_date else value_as(value, result)
    raise PathError(f"the path finds no single {result}")


def _raise_if(behaviour: str, call: Invocation, fault: object) -> None:
    if behaviour == "ERROR":
        raise DataError(f"{call.name}: {fault}")


def _with_path(
    call: Invocation,
    option_count: int,
    result: DataType,
    answer: Callable[..., Any],
    answers: Callable[..., pl.Series] | None,
    style: int = kinds.PRINTED,
) -> Scalar:
    """The arguments are a document, a path, the options, and each variable's name and value.

    `answers` is `answer` for many rows. It takes the values that a plain path has found in a tree.
    """
    types = parameters(call, _INPUT, STRICT_TEXT, rest=ANY)
    path = parse_path(constant(call, 1, STRING))
    first_name = 2 + option_count

    def of_row(text: str | bytes | None, _: str, *others: Any) -> Any:
        def find() -> list[Any]:
            source = text.decode(errors="replace") if isinstance(text, bytes) else text
            if (document := parsed(source or "")) is ABSENT:
                raise PathError("the text is not valid JSON")
            names, values = others[option_count::2], others[option_count + 1 :: 2]
            variables = {n: parsed(v or "null") for n, v in zip(names, values, strict=True)}
            return evaluate_path(path, document, variables)

        return None if text is None else answer(find, *others[:option_count])

    def lower(*arguments: pl.Expr) -> pl.Expr:
        inputs = _as_json(call, arguments, range(first_name + 1, len(types), 2))
        if answers is None or types[0] is BINARY or not is_plain_path(path.root):
            return over_values(of_row, inputs, polars_type(result), takes_nulls=True)

        def of_rows(roots: JsonValues, _: pl.Series, *others: pl.Series) -> pl.Series:
            return answers(values_at(path, roots), *others[:option_count])

        return JsonFunction(of_row, of_rows, result, style, takes_nulls=True).lower(*inputs)

    return Scalar(types, result, lower, may_fail=True)


def _as_json(call: Invocation, arguments: Sequence[pl.Expr], places: range) -> list[pl.Expr]:
    def as_json(value: pl.Expr, given: DataType) -> pl.Expr:
        if given in (JSON, VOID) or is_plain(given):
            return convert(value, given, JSON, call.zone)
        return convert(convert(value, given, STRING, call.zone), STRING, JSON, call.zone)

    for at in places:
        if not can_cast(call.types[at], STRING):
            raise SemanticError(f"{call.name} cannot take a value of {call.types[at]}")
    pairs = enumerate(zip(arguments, call.types, strict=True))
    return [as_json(value, given) if at in places else value for at, (value, given) in pairs]


@scalar(
    "json_input",
    "string FORMAT JSON",
    Example("json_array('[1]' FORMAT JSON, '[1]')", '[[1],"[1]"]'),
)
def json_input(call: Invocation) -> Scalar:
    """Marks an argument of these functions as JSON, so that it is not taken for a string."""

    def compact(text: str) -> str | None:
        return None if (value := parsed(text)) is ABSENT else written(value)

    bound = JsonFunction(compact, compact_texts, JSON).bound(parameters(call, STRICT_TEXT))
    return failing(bound, lambda text: f"{text[:60]!r} is not valid JSON")


@scalar(
    "json_array",
    "json_array(value, ... [NULL ON NULL])",
    Example("json_array(1, NULL, 'a')", '[1,"a"]'),
)
def json_array(call: Invocation) -> Scalar:
    """The text of a JSON array. By default it leaves NULLs out."""

    def lower(*arguments: pl.Expr) -> pl.Expr:
        _, *items = _as_json(call, arguments, range(1, len(arguments)))
        return _enclosed("[]", [_or_null(call, item) for item in items])

    return Scalar(call.types, STRING, lower)


@scalar(
    "json_object",
    "json_object(key: value, ... [ABSENT ON NULL])",
    Example("json_object('a': 1, 'b': NULL)", '{"a":1,"b":null}'),
)
def json_object(call: Invocation) -> Scalar:
    """The text of a JSON object. Its keys must differ, and must not be NULL."""
    if not all(map(STRICT_TEXT.choose, call.types[1::2])):
        raise SemanticError("the keys of json_object must be text")

    def lower(*arguments: pl.Expr) -> pl.Expr:
        _, *parts = _as_json(call, arguments, range(1, len(arguments)))
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return _enclosed("{}", [key + ":" + _or_null(call, value) for key, value in pairs])

    def has_bad_key(_: pl.Expr, options: pl.Expr, *parts: pl.Expr) -> pl.Expr:
        keys = pl.list(*(key.cast(pl.String) for key in parts[::2]))
        return options.is_not_null() & (keys.list.drop_nulls().list.n_unique() < len(parts) // 2)

    bound = Scalar(call.types, STRING, lower)
    if not call.types[1:]:
        return bound
    return failing(bound, lambda *_: "json_object has a NULL key, or one key twice", has_bad_key)


def _or_null(call: Invocation, item: pl.Expr) -> pl.Expr:
    return item.fill_null("null") if constant(call, 0, STRING) == "NULL" else item


def _enclosed(brackets: str, items: Sequence[pl.Expr]) -> pl.Expr:
    inside = pl.concat_str(items or pl.lit(""), separator=",", ignore_nulls=True)
    return brackets[0] + inside + brackets[1]
