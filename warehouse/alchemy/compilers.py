"""How SQLAlchemy's expressions, types and tables are spelt in HiveQL."""
# ruff: noqa: N802, N815  (SQLAlchemy names the methods)

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.sql import compiler

from warre.core.types.data_types import MAX_PRECISION
from warre.dbapi.parameters import literal

_UNBOUNDED = 2**31 - 1
_WHOLE = "DECIMAL(19, 0)"  # holds any BIGINT
_EXTRACTS = {
    "dow": "(dayofweek({}) - 1)",
    "doy": "CAST(date_format({}, 'D') AS INT)",
    "epoch": "unix_timestamp({})",
}


class Names(compiler.IdentifierPreparer):
    """Every name is quoted, so that none can be a keyword."""

    def __init__(self, dialect: sa.Dialect) -> None:
        super().__init__(dialect, initial_quote="`", escape_quote="`")

    def _requires_quotes(self, value: str) -> bool:
        return True


class Statements(compiler.SQLCompiler):
    def limit_clause(self, select: Any, **kw: Any) -> str:
        limit, offset = select._limit_clause, select._offset_clause
        text = f"\n LIMIT {_UNBOUNDED if limit is None else self.process(limit, **kw)}"
        return text if offset is None else f"{text} OFFSET {self.process(offset, **kw)}"

    def render_literal_value(self, value: Any, type_: Any) -> str:
        """A backslash escapes in HiveQL's strings, so doubling their quotes would not do."""
        convert = type_.dialect_impl(self.dialect).bind_processor(self.dialect)
        return literal(convert(value) if convert else value)

    def visit_empty_set_expr(self, element_types: Any, **kw: Any) -> str:
        return f"SELECT {', '.join('NULL' for _ in element_types or [None])} WHERE FALSE"

    def visit_now_func(self, function: Any, **kw: Any) -> str:
        return "current_timestamp()"

    def visit_random_func(self, function: Any, **kw: Any) -> str:
        return f"rand{self.function_argspec(function, **kw)}"

    def visit_user_func(self, function: Any, **kw: Any) -> str:
        return "current_user()"

    def visit_localtimestamp_func(self, function: Any, **kw: Any) -> str:
        return "CAST(current_timestamp() AS TIMESTAMP)"

    visit_session_user_func = visit_user_func
    visit_sysdate_func = visit_localtimestamp_func

    def visit_extract(self, extract: Any, **kw: Any) -> str:
        if template := _EXTRACTS.get(extract.field.lower()):
            return template.format(self.process(extract.expr, **kw))
        return super().visit_extract(extract, **kw)  # type: ignore[no-untyped-call,no-any-return]

    def visit_truediv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        """Integers divide as decimals, as SQLAlchemy promises. A double would lose digits."""
        left, right = self._operands(binary, **kw)
        return (
            f"CAST({left} AS {_WHOLE}) / {right}" if _of_integers(binary) else f"{left} / {right}"
        )

    def visit_floordiv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        """Rounds down, as Python does. DIV would round toward zero."""
        floor = f"floor({self.visit_truediv_binary(binary, operator, **kw)})"
        return f"CAST({floor} AS BIGINT)" if _of_integers(binary) else floor

    def visit_bitwise_xor_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        """In HiveQL `^` binds more tightly than `*`."""
        return "({}) ^ ({})".format(*self._operands(binary, **kw))

    def visit_bitwise_lshift_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return "shiftleft(CAST({} AS BIGINT), {})".format(*self._operands(binary, **kw))

    def visit_bitwise_rshift_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return "shiftright(CAST({} AS BIGINT), {})".format(*self._operands(binary, **kw))

    def visit_getitem_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        """SQLAlchemy counts an array's items from 1."""
        return "{}[({}) - 1]".format(*self._operands(binary, **kw))

    def visit_regexp_replace_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        text = self.process(binary.left, **kw)
        pattern, replacement = (self.process(clause, **kw) for clause in binary.right.clauses)
        return f"regexp_replace({text}, {_with_flags(pattern, binary)}, {replacement})"

    def visit_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        text, pattern = self._operands(binary, **kw)
        return f"{text} RLIKE {_with_flags(pattern, binary)}"

    def visit_not_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"NOT ({self.visit_regexp_match_op_binary(binary, operator, **kw)})"

    def _operands(self, binary: Any, **kw: Any) -> tuple[str, str]:
        return self.process(binary.left, **kw), self.process(binary.right, **kw)


class Definitions(compiler.DDLCompiler):
    def get_column_specification(self, column: sa.Column[Any], **kw: Any) -> str:
        text: str = super().get_column_specification(column, **kw)
        return text + _comment(column.comment)

    def post_create_table(self, table: sa.Table) -> str:
        return _comment(table.comment)

    def define_constraint_deferrability(self, constraint: sa.Constraint) -> str:
        """Keys are recorded, but never enforced."""
        return "" if isinstance(constraint, sa.CheckConstraint) else " DISABLE NOVALIDATE"

    def visit_create_index(self, create: Any, *_: Any, **kw: Any) -> str:
        """There are no indexes, and `DataFrame.to_sql` asks for one by default."""
        return ""

    def visit_drop_index(self, drop: Any, **kw: Any) -> str:
        return ""


class Types(compiler.GenericTypeCompiler):
    def _render_string_type(self, name: str, length: int | None, *_: Any, **kw: Any) -> str:
        is_bounded = length and name.endswith("CHAR")
        return f"{name.removeprefix('N')}({length})" if is_bounded else "STRING"

    def visit_float(self, type_: Any, **kw: Any) -> str:
        """Python's floats are doubles."""
        return "DOUBLE"

    def visit_NUMERIC(self, type_: Any, **kw: Any) -> str:
        """Always give a precision and scale, since a bare DECIMAL would drop fractions."""
        if type_.precision is None:
            return f"DECIMAL({MAX_PRECISION}, {18 if type_.scale is None else type_.scale})"
        return f"DECIMAL({type_.precision}, {type_.scale or 0})"

    def visit_TIMESTAMP(self, type_: Any, **kw: Any) -> str:
        return "TIMESTAMP WITH LOCAL TIME ZONE" if type_.timezone else "TIMESTAMP"

    def visit_BLOB(self, type_: Any, **kw: Any) -> str:
        return "BINARY"

    def visit_TIME(self, type_: Any, **kw: Any) -> str:
        return "STRING"

    def visit_ARRAY(self, type_: Any, **kw: Any) -> str:
        return f"ARRAY<{self.process(type_.item_type, **kw)}>"

    visit_DECIMAL = visit_NUMERIC
    visit_DATETIME = visit_TIMESTAMP
    visit_BINARY = visit_VARBINARY = visit_BLOB


def _of_integers(binary: Any) -> bool:
    return all(side.type._type_affinity is sa.Integer for side in (binary.left, binary.right))


def _with_flags(pattern: str, binary: Any) -> str:
    flags = binary.modifiers.get("flags")
    return f"concat({literal(f'(?{flags})')}, {pattern})" if flags else pattern


def _comment(text: str | None) -> str:
    return "" if text is None else f" COMMENT {literal(text)}"
