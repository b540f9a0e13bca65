"""TRANSFORM, MAP and REDUCE."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from warre.catalog.model import Format
from warre.core.errors import Unsupported
from warre.core.settings import DIALECT, TIME_ZONE
from warre.core.types.data_types import INSTANT, STRING, TIMESTAMP, holds_instants, replacing
from warre.sql.analyzer.context import Context
from warre.sql.analyzer.queries.python_steps import plan_python_step
from warre.sql.analyzer.scope import Relation
from warre.sql.expr.nodes import Column, Expr
from warre.sql.plan.nodes import Plan, Project, Script, Transform
from warre.storage.formats.registry import TEXT
from warre.udfs.python.steps import Role

_PYTHON = "python:"
_RECORD_WRITER = "org.apache.hadoop.hive.ql.exec.TextRecordWriter"
_RECORD_READER = "org.apache.hadoop.hive.ql.exec.TextRecordReader"
_FROM_SCRIPT = replace(TEXT, properties={"field.delim": "\t"})
_TO_SCRIPT = replace(_FROM_SCRIPT, serde="org.apache.hadoop.hive.serde2.DelimitedJSONSerDe")


def plan_script(node: exp.QueryTransform, arguments: Plan, context: Context) -> Relation:
    """Plan a script. With no AS, its columns are `key`, up to the first tab, and `value`."""
    with context.errors_at(node):
        if any(view.is_attached for view in context.views):
            raise Unsupported("a view of another system's catalog may not run a script")
        context.environment.check_code("TRANSFORM, MAP or REDUCE")
    command, schema, reduces, before, after, *records, _ = context.parts(
        node,
        *("command_script", "schema", "reduces", "row_format_before", "row_format_after"),
        *("record_writer", "record_reader", "expressions"),
    )
    for given, default in zip(records, (_RECORD_WRITER, _RECORD_READER), strict=True):
        if given not in (None, default):
            raise context.unsupported(node, f"the record class {given} on a script's pipe")
    if not command.strip():
        raise context.error(node, "the command after USING is empty")
    for chosen, usual in ((before, _TO_SCRIPT), (after, _FROM_SCRIPT)):
        if chosen and chosen.serde not in (TEXT.serde, usual.serde):
            raise context.unsupported(node, f"the SerDe {chosen.serde} on a script's pipe")
    fields = {} if schema else {name: Column(name, STRING) for name in ("key", "value")}
    for definition in schema or ():
        name, data_type = context.parts(definition, "this", "kind")
        if name.name in fields:
            raise context.error(name, f"the script has two columns called {name.name!r}")
        fields[name.name] = Column(name.name, data_type or STRING)
    if command.strip().startswith(_PYTHON):
        if before or after:
            raise context.error(node, f"{command!r} gets values, not text, so drop the ROW FORMAT")
        target, role = (
            command.strip().removeprefix(_PYTHON),
            Role.REDUCER if reduces else Role.MAPPER,
        )
        resources = context.environment.resources
        return Relation.of(
            plan_python_step(target, role, arguments, (*fields.values(),), resources)
        )
    arguments = _with_clocks(arguments, context)
    script = Script(
        command,
        before or _TO_SCRIPT,
        _in_session(after or _FROM_SCRIPT, context),
        rest_in_last=not schema,
        resources=context.environment.resources,
        settings=dict(context.environment.builder.function_context.settings.texts),
    )
    return Relation.of(Transform(arguments, arguments.columns, script, tuple(fields.values())))


def _in_session(output: Format, context: Context) -> Format:
    """Add the session's zone and dialect to a format, so that times parse as in a CAST."""
    zone = context.builder.function_context.settings[TIME_ZONE]
    session = {TIME_ZONE.key: zone, DIALECT.key: context.dialect.name}
    return replace(output, properties={**output.properties, **session})


def _with_clocks(arguments: Plan, context: Context) -> Plan:
    """Cast instants to local timestamps, so that a script sees them as a query prints them."""
    if not any(holds_instants(column.type) for column in arguments.columns):
        return arguments
    items: dict[Column, Expr] = {}
    for column in arguments.columns:
        clock = context.builder.cast(column, replacing(column.type, INSTANT, TIMESTAMP))
        items[column if clock is column else Column(column.name, clock.type)] = clock
    return Project(arguments, items)
