"""Adapts a user's aggregate to the partial, merge and final steps of a built-in one.

A call's first argument is TRUE on the rows to aggregate and NULL on the others, since the user's
own arguments may be NULL. A state is a list of pickled instances of the user's class. The steps
here only collect such lists; worker processes create, merge and finish the instances.
"""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from warre.sql.expr.nodes import AggregateCall, Expr
from warre.udfs.binding import Aggregator
from warre.udfs.python.kinds import UserAggregate


def user_aggregate_call(
    function: UserAggregate, arguments: Sequence[Expr], distinct: bool
) -> AggregateCall:
    implementation = Aggregator(
        tuple(argument.type for argument in arguments),
        function.result,
        partial=lambda instances, *_: [instances.drop_nulls().implode()],
        merge=lambda lists: [lists.explode(empty_as_null=False, keep_nulls=False).implode()],
        final=_instances,
        user=function,
    )
    return AggregateCall(function.name, tuple(arguments), distinct, implementation)


def _instances(state: pl.Expr) -> pl.Expr:
    return state
