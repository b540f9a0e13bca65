"""TABLESAMPLE."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from warre.core.types.data_types import DOUBLE, INT, INTEGERS, is_numeric
from warre.sql.analyzer.binder import Binder
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.scope import Relation
from warre.sql.analyzer.sources.withheld_columns import require_readable
from warre.sql.expr.builder import conjunction, operator
from warre.sql.expr.nodes import Expr, Literal, columns_in, conjuncts, is_harmless
from warre.sql.plan.buckets import bucket_number
from warre.sql.plan.nodes import Filter, Plan, Sample, SampleUnit, Scan

_BYTES = {"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def sampled(relation: Relation, node: exp.TableSample, context: Context) -> Relation:
    if "bucket_numerator" in node.args:
        return replace(relation, plan=Filter(relation.plan, _in_bucket(relation, node, context)))
    rows, percent, size = context.parts(node, "rows", "percent", "size")
    if rows:
        return replace(relation, plan=Sample(relation.plan, _rows(rows, context), SampleUnit.ROWS))
    if not isinstance(relation.plan, Scan):
        raise context.error(node, "only a table can be sampled by size; use ROWS")
    if percent and context.dialect.standard_results:
        share = Literal(_percent(percent, context) / 100, DOUBLE)
        plan: Plan = Filter(relation.plan, operator("<", context.builder.call("rand", ()), share))
    elif percent:
        plan = Sample(relation.plan, _percent(percent, context), SampleUnit.PERCENT)
    elif size[-1] in _BYTES and len(size) < 19:
        plan = Sample(relation.plan, int(size[:-1]) * _BYTES[size[-1]], SampleUnit.BYTES)
    else:
        raise context.error(node, f"{size} is not a size; write one such as 512B, 10K, 100M or 1G")
    return replace(relation, plan=plan)


def within_partitions(plan: Plan, predicate: Expr) -> Plan:
    """Push WHERE's partition filters below a sample, since Hive samples the chosen partitions."""
    if not isinstance(plan, Sample) or not isinstance(scan := plan.input, Scan):
        return plan
    keys = {column for column, own in scan.fields.items() if own in scan.table.partition_columns}
    terms = (t for t in conjuncts(predicate) if is_harmless(t) and not t.has_subquery)
    chosen = conjunction(term for term in terms if columns_in(term) <= keys)
    return plan.with_inputs(replace(scan, predicate=chosen))


def _in_bucket(relation: Relation, node: exp.TableSample, context: Context) -> Expr:
    """The filter for a bucket sample.

    Rows are hashed even in a bucketed table, since its older files may be bucketed differently.
    """
    number, count, nodes = context.parts(
        node, "bucket_numerator", "bucket_denominator", "expressions"
    )
    if not 1 <= number <= count < 2**31:
        raise context.error(node, f"there is no bucket {number} out of {count}; they count from 1")
    if not isinstance(scan := relation.plan, Scan):
        raise context.error(node, "only a table can be sampled by bucket; use ROWS")
    if nodes:
        keys = Binder(context, relation.scope, "TABLESAMPLE").arguments(nodes)
    elif bucketing := scan.table.bucketing:
        by_name = {own.name: column for column, own in scan.fields.items()}
        keys = [by_name[name] for name in bucketing.columns]
        require_readable(bucketing.columns, scan.table, context)
    else:
        message = f"{scan.table.name} has no buckets; add ON and a column, or ON rand()"
        raise context.error(node, message)
    with context.errors_at(node):
        return operator("=", bucket_number(scan.table, keys, count), Literal(number - 1, INT))


def _rows(node: exp.Expr, context: Context) -> int:
    match node.this:
        case Literal(int(count), data_type) if data_type in INTEGERS and count >= 0:
            return count
    raise context.error(node, "a sample needs a whole number before ROWS")


def _percent(node: exp.Expr, context: Context) -> float:
    match node.this:
        case Literal(share, data_type) if is_numeric(data_type) and 0 <= share <= 100:
            return float(share)
    raise context.error(node, "a sample needs a number from 0 to 100 before PERCENT")
