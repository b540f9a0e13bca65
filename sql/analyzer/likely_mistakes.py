"""Rejects valid SQL that is nearly always a typo or a habit from another language.

Each error says what was probably meant, and how to write the literal meaning if it was intended.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable, Sequence

from sqlglot import exp

from warre.catalog.model import Table, TableColumn
from warre.core.errors import SemanticError
from warre.core.types.coercion import TIMES
from warre.core.types.data_types import BOOLEAN, INTEGERS, INTERVAL_DAY_TIME, STRING, VOID
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Scope
from warre.sql.expr.nodes import Call, Expr, Literal
from warre.sql.plan.nodes import Plan, Project
from warre.sql.quoting import quoted_name, quoted_text

_COMPARISONS = ("=", "<>", "<=>", "<", "<=", ">", ">=", "like", "rlike", "in")
_TESTS = (*_COMPARISONS, "isnull", "isnotnull")
_NAME = re.compile(r"[^\W\d][\w ]*")
_NEARLY_THE_SAME = 0.8
_USUAL_BASES = (2, 10, 1000, 1024)
_TIME_IN_DIGITS = re.compile(r"(19|20)\d\d(\d{4}|\d{10})?")


def check_call(
    node: exp.Anonymous, operands: Sequence[Expr], scope: Scope, context: Context
) -> None:
    if not context.dialect.rejects_likely_mistakes:
        return
    if node.name in _TESTS:
        check_constant_test(node.expressions, scope, context)
    if node.name == "index" and _is_bracketed_array(node.expressions[0], operands[0]):
        raise SemanticError(
            "an index counts from 0 here, but from 1 in the engines that write an array in "
            "brackets; write element_at(ARRAY[...], 1) or array(...)[0] for the first item"
        )
    if node.name in _COMPARISONS and _is_chain(node.expressions, operands):
        raise SemanticError(
            "this compares the true or false of another comparison with a value; join "
            "comparisons with AND or OR, as in 1 < x AND x < 3, or put one in parentheses"
        )
    if node.name == "^" and _looks_like_power(node.expressions):
        raise SemanticError(
            "^ is exclusive or; write power(a, b) for a power, or (a) ^ (b) to flip bits"
        )
    types = {operand.type for operand in operands}
    if node.name in _COMPARISONS and INTERVAL_DAY_TIME in types and types & {*INTEGERS}:
        raise SemanticError(
            "this compares an interval with a number; write INTERVAL 7 DAYS, or count days with "
            "datediff(end, start)"
        )
    if node.name in ("=", "<>", "in") and _tests_for_day_zero(node.expressions):
        raise SemanticError("DOW counts from 1 for Sunday to 7 for Saturday, so it is never 0")
    if node.name in _COMPARISONS and (number := _number_for_time(operands)):
        raise SemanticError(
            f"{number} would be compared as seconds from 1970; write a time as '2024-12-31', "
            "or compare year(ts)"
        )


def check_constant_test(nodes: Sequence[exp.Expr], scope: Scope, context: Context) -> None:
    """Reject a test of constants in which double-quoted text must be meant as a column."""
    is_checked = context.dialect.rejects_likely_mistakes and scope.entries
    if is_checked and (name := _quoted_subject(nodes)):
        raise _no_such_column(name, scope)


def check_keys(nodes: Iterable[exp.Expr], names: Collection[str], context: Context) -> None:
    """Reject a sort or group key that is a column's name in quotes, and so a constant."""
    for node in nodes if context.dialect.rejects_likely_mistakes else ():
        is_text = isinstance(node, exp.Literal) and node.this.type is STRING
        if is_text and (name := node.this.value.lower()) in names:
            raise context.error(
                node,
                f"this key is text, the same in every row; write {quoted_name(name)} for the "
                "column, or leave the key out",
            )


def check_quoted_names(nodes: Iterable[exp.Expr], scope: Scope, context: Context) -> None:
    """Reject double-quoted text that is nearly a column's name, where a constant is useless."""
    for node in nodes if context.dialect.rejects_likely_mistakes else ():
        for name in _quoted_texts([node]) or ():
            columns = (entry.name for entry in scope.entries)
            near = difflib.get_close_matches(name.lower(), [*columns], cutoff=_NEARLY_THE_SAME)
            if near and name.lower() not in near:
                raise _no_such_column(name, scope).at(context.syntax.position(node))


def names_meant_by(text: str) -> list[str]:
    """The columns that double-quoted text may mean. A file's `Zip Code` is `zip_code`."""
    words = re.findall(r"\w+", text.lower())
    return [text, "_".join(words)] if words[1:] and text[0].isalpha() else [text]


def check_alias(node: exp.Alias, scope: Scope, context: Context) -> None:
    """Reject `SELECT a b` where both are columns, since a comma is probably missing."""
    if not (context.dialect.rejects_likely_mistakes and isinstance(node.this, exp.Column)):
        return
    column, alias = node.this.name, node.alias
    if not node.meta.get("has_as") and alias != column and scope.candidates(alias):
        raise context.error(
            node.args["alias"],
            f"{alias!r} is a column too; write {column}, {alias} to select both, "
            f"or {column} AS {alias} to rename one",
        )


def check_column_order(
    rows: Plan,
    columns: Sequence[TableColumn],
    table: Table,
    query: exp.Expr,
    context: Context,
) -> None:
    """Reject an INSERT whose query has the table's column names in another order.

    INSERT matches by position, so it would swap them. A column that is given a constant was filled
    on purpose, so its name may appear in another position.
    """
    if not context.dialect.rejects_likely_mistakes:
        return
    names = [column.name for column in rows.columns]
    given = dict(zip((column.name for column in columns), names, strict=True))
    values = rows.items.values() if isinstance(rows, Project) else rows.columns
    filled = {name for name, value in zip(given, values, strict=True) if isinstance(value, Literal)}
    partition_names = {column.name for column in table.partition_columns}
    for target, name in given.items():
        is_misplaced = given.get(name, name) != name and name not in filled
        if is_misplaced and (target in names or name in partition_names):
            raise context.error(
                query,
                f"INSERT goes by position, so it would store {name!r} in the column {target!r}; "
                f"select them in the order ({', '.join(given)}), or list the table's columns "
                "before the query",
            )


def _quoted_subject(nodes: Sequence[exp.Expr]) -> str | None:
    """The only double-quoted text in a test such as `"name" = 'x'` or `lower("name") = 'x'`."""
    if not (texts := _quoted_texts(nodes)) or len(texts) > 1:
        return None
    holder = next(node for node in nodes if _quoted_texts([node]))
    is_meant = holder is nodes[0] if isinstance(holder, exp.Literal) else _NAME.fullmatch(texts[0])
    return texts[0] if is_meant else None


def _quoted_texts(nodes: Sequence[exp.Expr]) -> list[str] | None:
    """The double-quoted texts in these expressions, or None unless they hold only literals."""
    texts: list[str] = []
    waiting = list(nodes)
    while waiting:
        match node := waiting.pop():
            case exp.Literal():
                texts += node.meta.get("double_quoted", ())[:1]
            case exp.Cast():
                waiting.append(node.this)
            case exp.Anonymous() if node.expressions:
                waiting += node.expressions
            case _:
                return None
    return texts


def _is_bracketed_array(node: exp.Expr, value: Expr) -> bool:
    """Whether it is `ARRAY[...]` or `[...]`, and no item of a column that is named `array`."""
    return isinstance(node, exp.Array) and not (isinstance(value, Call) and value.name == "index")


def _no_such_column(name: str, scope: Scope) -> SemanticError:
    return SemanticError(
        f'"{name}" would be text, the same in every row; write {quoted_text(name)} if that is '
        f"meant, and a column's name in backticks: {scope.unknown_column(name.lower()).message}"
    )


def _is_chain(nodes: Sequence[exp.Expr], operands: Sequence[Expr]) -> bool:
    has_test = any(isinstance(n, exp.Anonymous) and n.name in _TESTS for n in _bare(nodes[:2]))
    return has_test and any(operand.type not in (BOOLEAN, VOID) for operand in operands)


def _looks_like_power(nodes: Sequence[exp.Expr]) -> bool:
    if isinstance(nodes[0], exp.Literal) and nodes[0].this.value in (0, 1):
        return False  # nobody asks for a power of these
    return any(
        isinstance(bare, exp.Literal) and bare.this.value in usual
        for node, usual in zip(nodes, (_USUAL_BASES, (2,)), strict=False)
        for bare in _bare([node])
    )


def _tests_for_day_zero(nodes: Sequence[exp.Expr]) -> bool:
    """Whether a day of the week is tested as in PostgreSQL, where Sunday is 0."""

    def constants(among: Sequence[exp.Expr]) -> list[str]:
        return [str(node.this.value).lower() for node in among if isinstance(node, exp.Literal)]

    subject, *others = nodes
    is_part = isinstance(subject, exp.Anonymous) and subject.name in ("date_part", "datepart")
    return is_part and constants(subject.expressions[:1]) == ["dow"] and "0" in constants(others)


def _number_for_time(operands: Sequence[Expr]) -> str | None:
    """An integer such as 2024 or 20241231 that is compared with a timestamp, if there is one."""
    if not any(operand.type in TIMES for operand in operands):
        return None
    numbers = (str(o.value) for o in operands if isinstance(o, Literal) and o.type in INTEGERS)
    return next(filter(_TIME_IN_DIGITS.fullmatch, numbers), None)


def _bare(nodes: Iterable[exp.Expr]) -> list[exp.Expr]:
    return [node for node in nodes if not node.meta.get("parenthesized")]
