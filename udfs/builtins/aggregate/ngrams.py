"""The commonest runs of words. Every run is counted, so no result depends on the splits."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.core.errors import SemanticError
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import (
    DOUBLE,
    INT,
    STRING,
    ArrayType,
    Field,
    StructType,
    polars_type,
)
from warre.udfs.binding import Aggregator, Invocation
from warre.udfs.registry import Example, aggregate
from warre.udfs.signatures import STRICT_TEXT, WHOLE, Parameter, cast_to, constant, parameters

_ROWS = "(SELECT split('to be or not to be', ' ') AS words) t"
_WORDS = ArrayType(STRING)
_RESULT = ArrayType(StructType((Field("ngram", _WORDS), Field("estfrequency", DOUBLE))))
_LONGEST_RUN = 1000

_SENTENCE = cast_to(
    _WORDS,
    "array<string>",
    lambda t: isinstance(t, ArrayType) and bool(STRICT_TEXT.choose(t.element)),
)
_SENTENCES = cast_to(
    ArrayType(_WORDS), "", lambda t: isinstance(t, ArrayType) and bool(_SENTENCE.choose(t.element))
)
_TEXT = Parameter(
    "array<string> or array<array<string>>", lambda t: _SENTENCE.choose(t) or _SENTENCES.choose(t)
)


@aggregate(
    "ngrams",
    "ngrams(words, n, k[, precision])",
    Example("ngrams(words, 2, 1)", '[{"ngram":["to","be"],"estfrequency":2.0}]', _ROWS),
)
def ngrams(call: Invocation) -> Aggregator:
    """The `k` commonest runs of `n` words, in arrays of words or in what `sentences` gives."""
    parameters(call, _TEXT, WHOLE, WHOLE, optional=[WHOLE])
    length = _positive(call, 1)
    return _commonest(call, WHOLE, [None] * min(length, _LONGEST_RUN + 1))


@aggregate(
    "context_ngrams",
    "context_ngrams(words, context, k[, precision])",
    Example(
        "context_ngrams(words, array('to', NULL), 1)",
        '[{"ngram":["be"],"estfrequency":2.0}]',
        _ROWS,
    ),
)
def context_ngrams(call: Invocation) -> Aggregator:
    """The `k` commonest words that stand in the places of the NULLs of a run of words."""
    parameters(call, _TEXT, _SENTENCE, WHOLE, optional=[WHOLE])
    context = constant(call, 1, _WORDS) or []
    if None not in context:
        raise SemanticError(f"the context of {call.name} needs a NULL in the place to count")
    return _commonest(call, _SENTENCE, context)


def _positive(call: Invocation, index: int) -> int:
    number: int | None = constant(call, index, INT)
    if number is None or number < 1:
        raise SemanticError(f"argument {index + 1} of {call.name} must be at least 1")
    return number


def _commonest(call: Invocation, shape: Parameter, context: Sequence[str | None]) -> Aggregator:
    if len(context) > _LONGEST_RUN:
        raise SemanticError(f"{call.name} counts runs of at most {_LONGEST_RUN:,} words")
    given = parameters(call, _TEXT, shape, WHOLE, optional=[WHOLE])
    most, *_ = (_positive(call, index) for index in range(2, len(given)))

    def gathered(lists: pl.Expr) -> pl.Expr:
        return lists.explode(empty_as_null=False, keep_nulls=False).implode()

    def partial(text: pl.Expr, *_: pl.Expr) -> list[pl.Expr]:
        return [text.implode() if given[0] == _WORDS else gathered(text)]

    def final(texts: pl.Expr) -> pl.Expr:
        return over_batches(lambda batch: _top(batch, context, most), [texts], polars_type(_RESULT))

    return Aggregator(given, _RESULT, partial, lambda texts: [gathered(texts)], final)


def _top(texts: pl.Series, context: Sequence[str | None], most: int) -> pl.Series:
    """The commonest runs of each group, whose sentences are one item of `texts`."""
    groups = texts.to_frame("word").with_row_index("group")
    sentences = groups.explode("word", empty_as_null=False).with_row_index("sentence")
    words = sentences.explode("word", empty_as_null=False, keep_nulls=False)
    word, sentence = pl.col("word"), pl.col("sentence")
    fits = [word.shift(-at) == fixed for at, fixed in enumerate(context) if fixed is not None]
    counted = pl.list(*(word.shift(-at) for at, fixed in enumerate(context) if fixed is None))
    runs = words.with_columns(ngram=counted).filter(
        sentence.shift(1 - len(context)) == sentence, *fits
    )
    counts = runs.group_by("group", "ngram").agg(estfrequency=pl.len().cast(pl.Float64))
    ranked = counts.sort("estfrequency", "ngram", descending=[True, False])
    top = ranked.group_by("group").agg(result=pl.struct("ngram", "estfrequency").head(most))
    return groups.join(top, "group", "left", maintain_order="left")["result"]
