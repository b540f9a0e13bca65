"""Arrays, maps and JSON, where Ibis's SQL for Trino mishandles NULL, emptiness or a sign."""

from __future__ import annotations

import ibis.expr.datatypes as dt
import ibis.expr.operations as ops
import sqlglot.expressions as sge
from ibis.backends.sql.compilers.base import NULL

from warre.ibis_backend.rules import Rules, Sql, function_of


class NestedRules(Rules):
    def visit_ArrayIndex(self, op: ops.Value, *, arg: Sql, index: Sql) -> Sql:
        return self.f.anon.element_at(arg, self.if_(index < 0, index, index + 1))

    def visit_ArraySlice(self, op: ops.Value, *, arg: Sql, start: Sql, stop: Sql) -> Sql:
        size = self.f.anon.cardinality(arg)

        def offset(index: Sql) -> Sql:
            return self.if_(index < 0, self.f.greatest(size + index, 0), index)

        first, end = offset(start), size if stop is None else offset(stop)
        return self.f.anon.slice(arg, first + 1, self.f.greatest(end - first, 0))

    def visit_ArrayMap(self, op: ops.Value, *, arg: Sql, param: Sql, body: Sql, index: Sql) -> Sql:
        if index is None:
            return super().visit_ArrayMap(op, arg=arg, param=param, body=body, index=index)
        size = self.f.anon.cardinality(arg)
        indexes = self.f.anon.slice(self.f.anon.sequence(0, size), 1, size)
        return self.f.anon.zip_with(arg, indexes, sge.Lambda(this=body, expressions=[param, index]))

    def visit_ArrayFilter(
        self, op: ops.Value, *, arg: Sql, param: Sql, body: Sql, index: Sql
    ) -> Sql:
        if index is None:
            return super().visit_ArrayFilter(op, arg=arg, param=param, body=body, index=index)
        kept = self.if_(body, self.f.array(param), self.f.array())
        return self.f.anon.flatten(
            self.visit_ArrayMap(op, arg=arg, param=param, body=kept, index=index)
        )

    def visit_ArraySum(self, op: ops.Value, *, arg: Sql) -> Sql:
        values = self.without_nulls(arg)
        add = function_of("total x", lambda total, x: self.cast(total + x, op.dtype))
        total = self.f.anon.reduce(
            values, self.cast(0, op.dtype), add, function_of("x", lambda x: x)
        )
        return self.if_(self.f.anon.cardinality(values) > 0, total, NULL)

    def visit_ArrayMean(self, op: ops.Value, *, arg: Sql) -> Sql:
        count = self.f.anon.cardinality(self.without_nulls(arg))
        return sge.paren(self.visit_ArraySum(op, arg=arg) / count)

    def visit_MapGet(self, op: ops.Value, *, arg: Sql, key: Sql, default: Sql) -> Sql:
        value = super().visit_MapGet(op, arg=arg, key=key, default=default)
        return self.if_(arg.is_(NULL), NULL, value)

    def visit_JSONGetItem(self, op: ops.Value, *, arg: Sql, index: Sql) -> Sql:
        if op.index.dtype.is_integer():
            return super().visit_JSONGetItem(op, arg=arg, index=index)
        key = self.f.anon.regexp_replace(index, r'["\\]', r"\\$0")
        return self.f.anon.json_extract(arg, self.f.concat('$["', key, '"]'))

    def visit_UnwrapJSONInt64(self, op: ops.Value, *, arg: Sql) -> Sql:
        digits = self.f.anon.regexp_extract(self.f.anon.json_format(arg), r"^-?\d+$")
        return self.cast(digits, dt.int64)
