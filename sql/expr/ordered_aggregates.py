"""ORDER BY inside an aggregate: its state is its rows, which are sorted and reduced at the end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from warre.core.errors import SemanticError, Unsupported
from warre.core.frames.batch_kernels import over_batches
from warre.core.types.data_types import STRING, MapType, polars_type
from warre.sql.expr.nodes import AggregateCall, Expr
from warre.sql.expr.text import Phrase
from warre.udfs.binding import Aggregator
from warre.udfs.kernels.lists import Items, flat


@dataclass(frozen=True)
class OrderKey:
    value: Expr
    descending: bool
    nulls_last: bool

    def __str__(self) -> str:
        way = "DESC" if self.descending else "ASC"
        return f"{way} NULLS {'LAST' if self.nulls_last else 'FIRST'}"


def ordered(call: AggregateCall, keys: Sequence[OrderKey]) -> AggregateCall:
    """The aggregate with ORDER BY.

    The keys become extra arguments, after a `Phrase` as a marker.
    """
    inner = call.implementation
    if not keys:
        return call
    if inner.user:
        raise Unsupported("ORDER BY inside a Python aggregate is not supported")
    if any(isinstance(key.value.type, MapType) for key in keys):
        raise SemanticError("an aggregate cannot be ordered by a map")
    if not inner.is_order_sensitive:
        return call
    text = f"ORDER BY {', '.join(map(str, keys))}"
    arguments = (*call.arguments, Phrase(text, STRING, text), *(key.value for key in keys))
    names = [str(at) for at in range(len(arguments))]
    count = len(call.arguments)
    descending, nulls_last = [k.descending for k in keys], [k.nulls_last for k in keys]

    def partial(*values: pl.Expr) -> list[pl.Expr]:
        fields = [value.alias(names[at]) for at, value in enumerate(values) if at != count]
        return [pl.struct(fields).filter(values[0].is_not_null()).implode()]

    def finish(states: pl.Series) -> pl.Series:
        items = Items(states)
        rows = items.values.struct.unnest().with_columns(group=items.rows)
        # Give each empty group a row of NULLs, which the aggregate skips, so that it has a result.
        empty = (items.lengths == 0).arg_true().to_frame("group")
        rows = pl.concat([rows, empty], how="diagonal").sort(
            ["group", *names[count + 1 :]],
            descending=[False, *descending],
            nulls_last=[False, *nulls_last],
        )
        reduced = {f"s{at}": s for at, s in enumerate(inner.partial(*map(pl.col, names[:count])))}
        groups = rows.group_by("group", maintain_order=True).agg(**reduced)
        return groups.select(inner.final(*map(pl.col, reduced))).to_series()

    implementation = Aggregator(
        tuple(argument.type for argument in arguments),
        inner.result,
        partial,
        lambda lists: [flat(lists).implode()],
        lambda states: over_batches(finish, [states], polars_type(inner.result)),
    )
    return replace(call, arguments=arguments, implementation=implementation)
