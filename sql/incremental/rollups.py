"""Aggregates whose partial states are kept, so that new rows can be merged into them.

Aggregate(rows)  ->  finished(merged(earlier states, states(new rows)))
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from warre.catalog.model import NO_DATABASE, NO_FORMAT, Table, TableColumn, TableKind, TableName
from warre.core.types.data_types import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    STRING,
    ArrayType,
    DataType,
    Field,
    StructType,
    polars_type,
)
from warre.sql.expr.nodes import AggregateCall, Column, Expr
from warre.sql.incremental.deltas import NotIncremental, growing_scans, scans_of, size_of
from warre.sql.incremental.origins import Origin, with_origin
from warre.sql.optimizer.partial_states import UNITS
from warre.sql.plan.nodes import Aggregate, Plan, Project, Scan, Union, Values
from warre.sql.plan.traversal import with_fresh_columns
from warre.storage.interface.frames import Frame, FrameSnapshot

_EARLIER = TableName(NO_DATABASE, "earlier aggregates")
_MERGEABLE = frozenset(
    {"count", "count_if", "sum", "avg", "mean", "min", "max", "bool_and", "bool_or"}
    | {"percentile_approx", "histogram_numeric"}
)
_STORED_AS: dict[object, DataType] = {
    **{polars_type(each): each for each in (BIGINT, BOOLEAN, DOUBLE, STRING)},
    **dict.fromkeys((pl.Int128(), pl.UInt64()), UNITS),
    **dict.fromkeys((pl.Int32(), pl.UInt32()), BIGINT),
}


@dataclass(frozen=True)
class Rollup:
    """One aggregate of a plan. A row of its states has its keys, and a struct for each call.

    With an `origin`, each partition of the table has states of its own.
    """

    node: Aggregate
    origin: Origin = ()

    @property
    def rows(self) -> Plan:
        return self.node.input

    @property
    def extra_keys(self) -> tuple[Column, ...]:
        return tuple(column for column in self.origin if column not in self.node.keys)

    @property
    def keys(self) -> tuple[Column, ...]:
        return self.node.keys + self.extra_keys

    @cached_property
    def _states(self) -> list[_State]:
        return [_State(call) for call in self.node.calls.values()]

    def by_partition(self, scan: Scan) -> Rollup:
        """With an origin, if its rows can be traced to the partitions of that scan."""
        found = with_origin(self.rows, scan)
        return Rollup(replace(self.node, input=found[0]), found[1]) if found else self

    def states(self, rows: Plan) -> Plan:
        """The states of some rows, which have the columns of the aggregate's input."""
        calls = {Column("state", state.type): state.of_rows() for state in self._states}
        return with_fresh_columns(Aggregate(rows, self.keys, calls))[0]

    def kept(self, frames: Sequence[Frame], name: TableName = _EARLIER) -> Plan:
        """Reads back what a plan of states gave."""
        own = self._state_columns()
        columns = tuple(TableColumn(at, c.name, c.type) for at, c in enumerate(own, 1))
        table = Table("states", name, TableKind.EXTERNAL, columns, (), "", NO_FORMAT)
        fields = dict(zip(own, columns, strict=True))
        return Scan(table, fields, snapshot=FrameSnapshot(table, frames))

    def merged(self, *states: Plan) -> Plan:
        """Several plans of states as one, with a row for each group."""
        return self._regrouped(states, len(self.keys), finishes=False)

    def without_origin(self, states: Plan) -> Plan:
        return self._regrouped([states], len(self.node.keys), finishes=False)

    def finished(self, *states: Plan) -> Plan:
        """The aggregate's own rows and columns."""
        rows = self._regrouped(states, len(self.node.keys), finishes=True)
        items: dict[Column, Expr] = dict(zip(self.node.columns, rows.columns, strict=True))
        return Project(rows, items)

    def merging_calls(self, states: Sequence[Column], finishes: bool) -> list[AggregateCall]:
        pairs = zip(self._states, states, strict=True)
        return [state.of_states(column, finishes) for state, column in pairs]

    def _regrouped(self, states: Sequence[Plan], key_count: int, finishes: bool) -> Plan:
        rows = states[0] if len(states) == 1 else Union(tuple(states), self._state_columns())
        calls = self.merging_calls(rows.columns[len(self.keys) :], finishes)
        return Aggregate(rows, rows.columns[:key_count], {Column(c.name, c.type): c for c in calls})

    def _state_columns(self) -> tuple[Column, ...]:
        keys = (key.fresh() for key in self.keys)
        return (*keys, *(Column("state", state.type) for state in self._states))


def rollups_of(plan: Plan, may_reread: bool = False) -> list[Rollup]:
    """The aggregates through which all of a plan's tables are read, or none if it has no such.

    If it `may_reread`, smaller tables may lie outside them, to be read in full each time.
    Raises NotIncremental if the states of one cannot be kept.
    """
    found = _lowest_aggregates(plan)
    inside = [scan for node in found for scan in scans_of(node)]
    outside = scans_of(with_results(plan, {Rollup(node): Values((), ()) for node in found}))
    if outside and not (may_reread and size_of(outside) < size_of(inside)):
        return []
    for call in (call for node in found for call in node.calls.values()):
        how = call.implementation
        can_merge = call.name in _MERGEABLE or how.fold is not None or how.is_sketch
        if call.distinct or how.user or how.is_order_sensitive or not can_merge:
            name = f"{call.name}(DISTINCT)" if call.distinct else call.name
            raise NotIncremental(f"{name} needs all the rows of its group")
        _State(call)
    return [Rollup(node) for node in found]


def with_results(plan: Plan, results: Mapping[Rollup, Plan]) -> Plan:
    """The plan with each aggregate replaced by its `finished` states."""
    by_node: dict[Plan, Plan] = {rollup.node: rows for rollup, rows in results.items()}

    def replaced(node: Plan) -> Plan:
        return by_node.get(node) or node.map_inputs(replaced)

    return replaced(plan)


def _lowest_aggregates(plan: Plan) -> list[Aggregate]:
    if isinstance(plan, Aggregate) and growing_scans(plan.input):
        return [plan]
    return [node for child in plan.inputs for node in _lowest_aggregates(child)]


class _State:
    """The partial states of one call, as a single value of a SQL type."""

    def __init__(self, call: AggregateCall) -> None:
        self._call, self._whole = call, call.implementation
        given = {f"a{at}": polars_type(each.type) for at, each in enumerate(call.arguments)}
        states = self._whole.partial(*map(pl.col, given))
        named = {f"s{at}": state for at, state in enumerate(states)}
        empty = pl.LazyFrame(schema={"key": pl.Int8(), **given})
        self._schema = empty.group_by("key").agg(**named).drop("key").collect_schema()
        self.type = self._sql_type(pl.Struct(self._schema))

    def of_rows(self) -> AggregateCall:
        packing = replace(self._whole, result=self.type, final=self._packed, fold=None)
        return replace(self._call, name=f"{self._call.name}_state", implementation=packing)

    def of_states(self, states: Column, finishes: bool) -> AggregateCall:
        start = self._call if finishes else self.of_rows()
        merging = replace(
            start.implementation,
            parameters=(self.type,),
            partial=self._merged,
            fold=None,
            sees_nulls=False,
        )
        return AggregateCall(f"{start.name}_merge", (states,), False, merging)

    def _packed(self, *states: pl.Expr) -> pl.Expr:
        named = (state.alias(name) for name, state in zip(self._schema, states, strict=True))
        return pl.struct(named).cast(polars_type(self.type))

    def _merged(self, packed: pl.Expr) -> Sequence[pl.Expr]:
        fields = (packed.struct.field(name).cast(dtype) for name, dtype in self._schema.items())
        return self._whole.merge(*fields)

    def _sql_type(self, dtype: object) -> DataType:
        for argument in self._call.arguments:
            if polars_type(argument.type) == dtype:
                return argument.type
        if isinstance(dtype, pl.List):
            return ArrayType(self._sql_type(dtype.inner))
        if isinstance(dtype, pl.Struct):
            return StructType(tuple(Field(f.name, self._sql_type(f.dtype)) for f in dtype.fields))
        if dtype not in _STORED_AS:
            raise NotIncremental(f"the state of {self._call.name} cannot be kept for this type")
        return _STORED_AS[dtype]
