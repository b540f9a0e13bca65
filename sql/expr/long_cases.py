"""Evaluates a long CASE a few arms at a time, on the rows that no earlier arm matched.

As one Polars expression, it would hold the intermediate columns of every arm in memory at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from warre.core.frames.batch_kernels import over_batches
from warre.core.frames.streams import POLARS_REWRITES
from warre.core.types.data_types import BOOLEAN, polars_type
from warre.sql.expr.nodes import TRUE, Call, Literal, is_harmless, walk
from warre.udfs.binding import Guarding

Arms = Callable[[pl.LazyFrame], pl.LazyFrame]
"""Evaluates a run of arms. Adds the columns `is_taken` (whether one matched) and `value`."""

_ARMS_IN_RUN = 32
_LONGEST_WHOLE = 2 * _ARMS_IN_RUN


def is_long_case(call: Call) -> bool:
    """Whether the call is a CASE that is worth splitting.

    Arms that only compare and return constants need little memory, and are faster left whole.
    """
    is_case = call.implementation.guarding is Guarding.BRANCHES
    if not is_case or len(call.arguments) // 2 <= _LONGEST_WHOLE:
        return False
    if not is_harmless(call):
        return True
    computed = {node for node in walk(call) if isinstance(node, Call) and node.type != BOOLEAN}
    return len(computed) > _LONGEST_WHOLE


def runs_of_arms(call: Call) -> Iterator[Call]:
    """Split the CASE into short ones with no ELSE. Its ELSE becomes a last `WHEN TRUE` arm."""
    *arms, default = call.arguments
    arms += [TRUE, default]
    for at in range(0, len(arms), 2 * _ARMS_IN_RUN):
        yield replace(call, arguments=(*arms[at : at + 2 * _ARMS_IN_RUN], Literal(None, call.type)))


def first_taken(call: Call, runs: Sequence[Arms], numbers: pl.Expr, reached: pl.Expr) -> pl.Expr:
    """The value of each row's first matching arm, or NULL for a row that is not `reached`.

    `numbers` holds the row numbers, which stop Polars from treating the inputs as constants.
    """
    result, keys = polars_type(call.type), [column.key for column in call.reads]
    names = ["number", "reached", *keys]

    def kernel(*columns: pl.Series) -> pl.Series:
        batch = pl.DataFrame(dict(zip(names, columns, strict=True))).with_row_index("row")
        left, answers = batch.filter("reached").select("row", *keys), []
        for arms in runs:
            if left.is_empty():
                break
            tried = arms(left.lazy()).select("row", "value", pl.col("is_taken").fill_null(False))
            outcome = tried.collect(engine="in-memory", optimizations=POLARS_REWRITES)
            answers.append(outcome.filter("is_taken"))
            left = left.filter(~outcome["is_taken"])
        if not answers:
            return pl.Series(dtype=result).clear(batch.height)
        answered = batch.select("row").join(
            pl.concat(answers), "row", "left", maintain_order="left"
        )
        return answered["value"]

    return over_batches(kernel, [numbers, reached, *map(pl.col, keys)], result)
