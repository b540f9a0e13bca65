"""Plans as text: one line a node, with its inputs indented below it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

from warre.sql.expr.nodes import TRUE, AggregateCall, Column, Expr
from warre.sql.expr.text import expression_text, user_aggregate_text
from warre.sql.expr.window_calls import WindowCall
from warre.sql.plan.nodes import (
    Aggregate,
    Distribute,
    Filter,
    Generate,
    GroupingSets,
    Join,
    Limit,
    Plan,
    Project,
    PythonStep,
    Sample,
    Scan,
    Sort,
    SortKey,
    Transform,
    Values,
    Window,
    Write,
)
from warre.udfs.binding import Aggregator


def node_text(node: Plan) -> str:
    match node:
        case Scan(table, fields, predicate):
            where = f" where {expression_text(predicate)}" * (predicate != TRUE)
            return f"Scan {table.name} [{_names(fields)}]{where}"
        case Values(fields, rows):
            return f"Values [{_names(fields)}] x {len(rows)}"
        case Filter(_, predicate):
            return f"Filter {expression_text(predicate)}"
        case Project(_, items):
            return f"Project [{_definitions(items)}]"
        case Aggregate(_, keys, calls):
            return f"Aggregate [{_definitions(calls)}]" + f" by {_names(keys)}" * bool(keys)
        case GroupingSets(calls=calls, sets=sets):
            listed = ", ".join(f"({_names(keys)})" for keys in sets.values())
            return f"Aggregate [{_definitions(calls)}] by grouping sets {listed}"
        case Window(_, keys, order, windowed):
            texts = ", ".join(map(_window_call_text, windowed.values()))
            return f"Window [{texts}] partition by [{_names(keys)}] order by [{_order(order)}]"
        case Join(kind, condition=condition):
            return f"Join {kind.value} on {expression_text(condition)}"
        case Sort(_, order):
            return f"Sort by {_order(order)}"
        case Distribute(_, keys, order):
            return f"Distribute by [{_names(keys)}] sort by [{_order(order)}]"
        case Limit(_, count, offset):
            return f"Limit {count}" + f" offset {offset}" * bool(offset)
        case Generate(name=name, arguments=values, fields=fields, outer=outer):
            call = f"{name}({', '.join(map(expression_text, values))})"
            return f"Generate {'outer ' * outer}{call} as [{_names(fields)}]"
        case Sample(_, amount, unit):
            return f"Sample {amount} {unit.value}"
        case PythonStep(_, step, arguments, fields):
            by = f" by {_names(node.keys)}" if node.keys else ""
            return f"Python {step} [{_names(arguments)}]{by} as [{_names(fields)}]"
        case Transform(_, arguments, script, fields):
            return f"Transform [{_names(arguments)}] using {script.command!r} as [{_names(fields)}]"
        case Write(_, writer):
            return f"Write {writer.table.name}"
    return f"{type(node).__name__} [{_names(node.columns)}]"


def plan_lines(plan: Plan, describe: Callable[[Plan], str] = node_text) -> Iterator[str]:
    yield describe(plan)
    for child in plan.inputs:
        yield from (f"  {line}" for line in plan_lines(child, describe))


def _names(columns: Iterable[Column]) -> str:
    return ", ".join(column.name for column in columns)


def _definitions(items: Mapping[Column, Expr | AggregateCall]) -> str:
    texts = ((column.name, expression_text(value)) for column, value in items.items())
    return ", ".join(name if text == name else f"{text} AS {name}" for name, text in texts)


def _window_call_text(call: WindowCall) -> str:
    arguments = ", ".join(map(expression_text, call.arguments))
    frame = "" if call.frame.is_whole else f" {call.frame}"
    if isinstance(call.implementation, Aggregator) and call.implementation.user:
        return user_aggregate_text(call.name, call.arguments, call.distinct) + frame
    return f"{call.name}({'DISTINCT ' * call.distinct}{arguments}){frame}"


def _order(keys: Iterable[SortKey]) -> str:
    return ", ".join(
        key.column.name
        + " DESC" * key.descending
        + (" NULLS LAST" if key.nulls_last else " NULLS FIRST") * (key.nulls_last != key.descending)
        for key in keys
    )
