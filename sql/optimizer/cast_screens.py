"""Derives a safe prefilter, or screen, from a predicate with a CAST or a call that may fail.

CAST(dt AS int) > 5  ->  cast_or_null(dt) > 5 OR cast_or_null(dt) IS NULL

The screen cannot fail, so it may be pushed down to prune partitions and a join's input. It passes
every row that overflows, so the original predicate, which stays in place, still reports those.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import polars as pl

from warre.core.types.data_types import FLOATS, INTEGERS, DataType, is_numeric, is_text, polars_type
from warre.core.values.casts import cast
from warre.sql.expr.builder import disjunction, operator
from warre.sql.expr.nodes import Call, Expr, is_harmless, rewrite
from warre.udfs.binding import Attempt, Scalar


def screens(terms: Iterable[Expr]) -> list[Expr]:
    """The screens of those terms that may fail, and that read one column or only text.

    Any other term is rarely pushed far enough to be worth evaluating twice. Text may be the year,
    month and day of a partition.
    """
    found = (_screen(term) for term in terms if term.may_fail and _is_worth_screening(term))
    return [screen for screen in found if is_harmless(screen)]


def _is_worth_screening(term: Expr) -> bool:
    is_of_text = all(is_text(column.type) for column in term.reads)
    return len(term.reads) == 1 or (bool(term.reads) and is_of_text)


def _screen(term: Expr) -> Expr:
    casts: dict[Expr, None] = {}

    def or_null(node: Expr) -> Expr | None:
        if isinstance(node, Call) and (attempt := node.implementation.attempt):
            arguments = tuple(rewrite(argument, or_null) for argument in node.arguments)
            safe = Scalar(node.implementation.parameters, node.type, partial(_or_null, attempt))
            call = Call(f"{node.name} or null", arguments, node.type, safe, node.other_dialect)
            casts[call] = None
            return call
        if not (isinstance(node, Call) and node.name == "cast" and node.implementation.may_fail):
            return None
        source = node.arguments[0].type
        if not (is_numeric(source) or is_text(source)):
            return None
        lower = partial(_cast_or_null, source=source, target=node.type)
        harmless = replace(node.implementation, lower=lower, may_fail=False)
        call = Call("cast_or_null", node.arguments, node.type, harmless)
        casts[call] = None
        return call

    weak = rewrite(term, or_null)
    return disjunction([weak, *(operator("isnull", call) for call in casts)])


def _or_null(attempt: Attempt, *arguments: pl.Expr) -> pl.Expr:
    result = attempt.lower(*arguments)
    return pl.when(attempt.fails(result, *arguments)).then(None).otherwise(result)


def _cast_or_null(value: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if is_numeric(source) and target in INTEGERS:
        return value.cast(polars_type(target), strict=False)
    result = cast(value, source, target)
    return pl.when(result.is_finite()).then(result) if target in FLOATS else result
