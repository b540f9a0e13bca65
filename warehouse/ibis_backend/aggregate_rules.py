"""The aggregates that Trino lacks, computed from those that it has."""

from __future__ import annotations

from functools import partial

import ibis.expr.datatypes as dt
import ibis.expr.operations as ops
import sqlglot.expressions as sge

from warre.ibis_backend.rules import Rules, Sql

_COMPUTED = (ops.GroupConcat, ops.Median, ops.Mode, ops.MultiQuantile, ops.Quantile)


class AggregateRules(Rules):
    def visit_WindowFunction(self, op: ops.Value, *, func: Sql, **window: Sql) -> Sql:
        """OVER follows each aggregate of a computation, and not the whole of it."""
        over = partial(super().visit_WindowFunction, op, **window)
        if not isinstance(op.func, _COMPUTED):
            return over(func=func)
        return func.transform(lambda node: over(func=node.copy()) if _is_aggregate(node) else node)

    def visit_Correlation(self, op: ops.Value, *, how: str, **operands: Sql) -> Sql:
        """That of a sample is that of a population."""
        return super().visit_Correlation(op, how="pop", **operands)

    def visit_Mode(self, op: ops.Value, *, arg: Sql, where: Sql) -> Sql:
        histogram = self.agg.histogram(arg, where=where)
        counts = self.f.anon.map_values(histogram)
        place = self.f.anon.array_position(counts, self.f.anon.array_max(counts))
        return self.f.anon.element_at(self.f.anon.map_keys(histogram), place)

    def visit_Median(self, op: ops.Value, *, arg: Sql, where: Sql) -> Sql:
        return self.visit_Quantile(op, arg=arg, quantile=sge.convert(0.5), where=where)

    def visit_Quantile(self, op: ops.Value, *, arg: Sql, quantile: Sql, where: Sql) -> Sql:
        """Trino has only approximate ones. Between two numbers it is interpolated."""
        values = self.f.anon.array_sort(self.without_nulls(self.agg.array_agg(arg, where=where)))
        place = sge.paren(quantile * self.f.greatest(self.agg.count(arg, where=where) - 1, 0))
        below, above = (
            self.f.anon.element_at(values, self.cast(rounded, dt.int64) + 1)
            for rounded in (self.f.floor(place), self.f.ceil(place))
        )
        if not op.arg.dtype.is_numeric():
            return below
        return sge.paren(below + (above - below) * (place - self.f.floor(place)))

    def visit_MultiQuantile(self, op: ops.Value, *, arg: Sql, quantile: Sql, where: Sql) -> Sql:
        each = (
            self.visit_Quantile(op, arg=arg, quantile=q, where=where) for q in quantile.expressions
        )
        return self.if_(self.agg.count(arg, where=where) > 0, self.f.array(*each))


def _is_aggregate(node: Sql) -> bool:
    is_histogram = isinstance(node, sge.Anonymous) and node.name.lower() == "histogram"
    return is_histogram or isinstance(node, sge.AggFunc | sge.Filter)
