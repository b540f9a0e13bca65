"""Turns the special forms of some built-in calls into plain arguments."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any, TypeVar

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from warre.core.dialects import Dialect
from warre.core.errors import SemanticError
from warre.core.types.data_types import INT, INTEGERS, STRING, DataType, DecimalType
from warre.sql.expr.nodes import FALSE, TRUE, Literal
from warre.sql.parser.grammar.literals import spelt_interval
from warre.udfs.kernels.time_units import UNITS

Node = TypeVar("Node", bound=exp.Expr)

# With three arguments, each of these means the function that takes a unit first.
_WITH_BARE_UNIT = {
    **dict.fromkeys(("timestampadd", "dateadd", "date_add"), "timestampadd"),
    **dict.fromkeys(("timestampdiff", "datediff", "date_diff"), "timestampdiff"),
}
_WITH_QUOTED_UNIT = {"date_add": "timestampadd", "datediff": "date_diff"}
_NUMERIC, _WHOLE_NUMERIC = DecimalType(38, 15), DecimalType(19, 0)
_HOLDERS = ("array", "array_agg", "collect_list", "collect_set", "map", "named_struct", "struct")
_OF_SORTED_VALUES = ("percentile_cont", "percentile_disc", "mode")
_SKIPPING_ON_REQUEST = ("first", "last", "nth_value")
_ALWAYS_SKIPPING = ("any_value", "array_agg", "collect_list", "collect_set")


def with_plain_unit(node: exp.Anonymous) -> exp.Anonymous:
    """`datediff(DAY, a, b)` becomes `timestampdiff('day', a, b)`, and '5 minutes' an interval."""
    match node.name, node.expressions:
        case "time_bucket", [exp.Literal(this=Literal(str(text))), *others]:
            return _changed(node, [exp.Literal(this=spelt_interval(text)), *others])
    if node.name not in _WITH_BARE_UNIT or len(node.expressions) != 3:
        return node
    unit, *rest = node.expressions
    if isinstance(unit, exp.Column) and unit.name in UNITS:
        quoted = exp.Literal(this=Literal(unit.name, STRING))
        return _changed(node, [quoted, *rest], this=_WITH_BARE_UNIT[node.name])
    return _changed(node, node.expressions, this=_WITH_QUOTED_UNIT.get(node.name, node.name))


def cast_target(cast: exp.Cast, given: DataType, dialect: Dialect) -> DataType:
    """The type of a cast. A DECIMAL with no size has no fraction, unless one is plainly wanted.

    That is so in PostgreSQL's `x::numeric` and `round(CAST(x AS numeric), 2)`.
    """
    declared: DataType = cast.args["to"]
    opening, around = cast.meta.get("unsized_after"), cast.parent
    is_rounded = (
        isinstance(around, exp.Anonymous) and around.name == "round" and len(around.expressions) > 1
    )
    if not (opening is TokenType.DCOLON or (opening and is_rounded and dialect.standard_results)):
        return declared
    if isinstance(given, DecimalType):
        return given
    return _WHOLE_NUMERIC if given in INTEGERS else _NUMERIC


def names_its_fields(struct: exp.Anonymous, user_functions: Container[str]) -> bool:
    """Whether a struct() call takes field names from its arguments, as in Spark.

    It does inside to_json(), or if an argument has AS. Otherwise they are Hive's col1, col2 and so
    on.
    """
    around = struct.parent
    while isinstance(around, exp.Alias) or (around and around.name in _HOLDERS):
        around = around.parent
    is_in_json = isinstance(around, exp.Anonymous) and around.name == "to_json"
    is_in_json = is_in_json and "to_json" not in user_functions
    return is_in_json or any(isinstance(field, exp.Alias) for field in struct.expressions)


def with_value_first(node: exp.Expr) -> exp.Expr:
    """The aggregate call with IGNORE NULLS, or what WITHIN GROUP sorts, as an argument.

    `max(x, n)` becomes `max_by(x, x, n)`, since rules take every `max` for the one of one value.
    """
    if node.name in ("min", "max") and len(node.expressions) == 2:
        value, count = node.expressions
        return _changed(node, [value, value, count], this=f"{node.name}_by")
    nulls = node.args.get("nulls")
    if nulls and node.name in _SKIPPING_ON_REQUEST:
        return _changed(node, [*node.expressions, _truth(nulls == "ignore")], nulls=None)
    if nulls == "ignore" and node.name in _ALWAYS_SKIPPING:
        return _changed(node, node.expressions, nulls=None)
    if not (node.meta.get("within_group") and node.name in _OF_SORTED_VALUES):
        return node
    key, *others = node.args["order"]
    wanted = 0 if node.name == "mode" else 1
    if others or len(node.expressions) != wanted:
        raise SemanticError(f"write {node.name}({'0.5' * wanted}) WITHIN GROUP (ORDER BY x)")
    descending = bool(key.args.get("desc"))
    if node.name == "mode":
        rest = [_truth(not descending)]
    elif node.name == "percentile_disc":
        rest = [*node.expressions, _truth(descending)]
    elif descending:
        one = exp.Literal(this=Literal(1, INT))
        rest = [exp.Anonymous(this="-", expressions=[one, *node.expressions])]
    else:
        rest = node.expressions
    return _changed(node, [key.this, *rest], order=None)


def _truth(value: bool) -> exp.Expr:
    return exp.Literal(this=TRUE if value else FALSE)


def _changed(node: Node, arguments: Sequence[exp.Expr], **parts: Any) -> Node:
    changed = type(node)(**{**node.args, "expressions": list(arguments), **parts})
    changed.meta.update(node.meta)
    return changed
