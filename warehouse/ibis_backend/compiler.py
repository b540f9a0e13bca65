"""Ibis's compiler for Trino, mended where its SQL does not mean what the expression does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import ibis.expr.datatypes as dt
import ibis.expr.operations as ops
import sqlglot as sg
import sqlglot.expressions as sge
from ibis.backends.sql.compilers.base import NULL, STAR
from ibis.common.patterns import InstanceOf, replace

from warre.ibis_backend.aggregate_rules import AggregateRules
from warre.ibis_backend.nested_rules import NestedRules
from warre.ibis_backend.rules import Rules, Sql, constant_text
from warre.ibis_backend.time_rules import TimeRules

_IN_REPLACEMENT = re.compile(r"\\(\d)|\\\\|[\\$]")


def _text_as_time(_: ops.Value, **context: Any) -> ops.Value:
    """Ibis compares a time with a string, and Trino does not."""
    subject = _.args[0].dtype
    if not subject.is_temporal():
        return _

    def converted(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(converted, value))
        if not value.dtype.is_string():
            return value
        is_constant = isinstance(value, ops.Literal)
        return ops.Literal(value.value, subject) if is_constant else ops.Cast(value, subject)

    return type(_)(*map(converted, _.args))


class WarreCompiler(AggregateRules, NestedRules, TimeRules):
    rewrites = (
        *Rules.rewrites,
        replace(InstanceOf((ops.Comparison, ops.Between, ops.InValues)))(_text_as_time),
    )

    def visit_SQLQueryResult(self, op: ops.Relation, *, query: str, **_: Any) -> Sql:
        """The user's query stays as it was typed, since sqlglot would rewrite its calls."""
        return sg.select(STAR).from_(sge.Subquery(this=sge.Var(this=f"{query}\n"))).subquery()

    def visit_InMemoryTable(self, op: ops.Relation, *, name: str, schema: Any, data: Any) -> Sql:
        """A frame's table holds JSON, UUIDs and columns of only NULLs as strings."""
        table = super().visit_InMemoryTable(op, name=name, schema=schema, data=data)
        if not any(t.is_json() or t.is_uuid() or t.is_null() for t in schema.types):
            return table
        columns = (
            self._restored(sg.column(n, quoted=True), t).as_(n, quoted=True)
            for n, t in schema.items()
        )
        return sg.select(*columns).from_(table)

    def _restored(self, column: Sql, dtype: dt.DataType) -> Sql:
        if dtype.is_json() or dtype.is_uuid():
            return self._converted(column, dt.string, dtype)
        return NULL if dtype.is_null() else column

    def visit_Cast(self, op: ops.Value, *, arg: Sql, to: dt.DataType) -> Sql:
        return self._converted(arg, op.arg.dtype, to)

    def visit_TryCast(self, op: ops.Value, *, arg: Sql, to: dt.DataType) -> Sql:
        converted = self._converted(arg, op.arg.dtype, to)
        if isinstance(converted, sge.Cast):
            return sge.TryCast(**converted.args)
        return self.f.anon["try"](converted)

    def _converted(self, value: Sql, source: dt.DataType, target: dt.DataType) -> Sql:
        match source, target:
            case dt.String(), dt.JSON():
                return self.f.anon.json_parse(value)
            case dt.JSON(), dt.String():
                return self.f.anon.json_format(value)
            case dt.Binary(), dt.String():
                return self.f.anon.from_utf8(value)
            case dt.Floating(), dt.String():  # a cast writes 1.5E0
                return self.if_(value.is_(NULL), NULL, self.f.anon.format("%s", value))
            case dt.String(), dt.Timestamp():
                return self.cast(self.f.anon.regexp_replace(value, "^(.{10})T", "$1 "), target)
            case dt.Numeric(), dt.Timestamp():
                return self._since_1970(value, 10**9, target)
            case dt.Integer(), dt.Interval():
                return self._make_interval(value, target.unit)
        return self.cast(value, target)

    def visit_Log(self, op: ops.Value, *, arg: Sql, base: Sql) -> Sql:
        return self.f.ln(arg) if base is None else self.f.log(base, arg)

    def visit_BitwiseRightShift(self, op: ops.Value, *, left: Sql, right: Sql) -> Sql:
        return self.f.anon.bitwise_right_shift_arithmetic(left, right)

    def visit_Greatest(self, op: ops.Value, *, arg: Sequence[Sql]) -> Sql:
        return self.f.anon.greatest(*(self.f.coalesce(each, *arg) for each in arg))

    def visit_Least(self, op: ops.Value, *, arg: Sequence[Sql]) -> Sql:
        return self.f.anon.least(*(self.f.coalesce(each, *arg) for each in arg))

    def visit_Repeat(self, op: ops.Value, *, arg: Sql, times: Sql) -> Sql:
        copies = self.f.anon.repeat(arg, self.f.greatest(times, 0))
        return self.if_(arg.is_(NULL), NULL, self.f.anon.array_join(copies, ""))

    def visit_StrRight(self, op: ops.Value, *, arg: Sql, nchars: Sql) -> Sql:
        return self.f.anon.substr(arg, self.f.greatest(self.f.length(arg) - nchars, 0) + 1)

    def visit_StringAscii(self, op: ops.Value, *, arg: Sql) -> Sql:
        return self.if_(arg.eq(""), 0, super().visit_StringAscii(op, arg=arg))

    def visit_FindInSet(self, op: ops.Value, *, needle: Sql, values: Sequence[Sql]) -> Sql:
        return self.f.anon.array_position(self.f.array(*values), needle)

    def visit_HashBytes(self, op: ops.Value, *, arg: Sql, how: str) -> Sql:
        return self.f.anon[how](self.cast(arg, dt.binary))

    def visit_HexDigest(self, op: ops.Value, *, arg: Sql, how: str) -> Sql:
        return self.f.lower(self.f.anon.to_hex(self.visit_HashBytes(op, arg=arg, how=how)))

    def visit_RegexReplace(self, op: ops.Value, *, arg: Sql, pattern: Sql, replacement: Sql) -> Sql:
        r"""Ibis writes a group as \1, and Trino as $1."""
        text = _IN_REPLACEMENT.sub(
            lambda found: f"${found[1]}" if found[1] else f"\\{found[0][-1]}",
            constant_text(op.replacement, "a replacement"),
        )
        return self.f.anon.regexp_replace(arg, pattern, text)
