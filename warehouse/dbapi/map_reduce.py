"""A classic MapReduce job, as a plan: map, combine, partition, shuffle and sort, reduce."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from warre.core.errors import SemanticError
from warre.core.settings import REDUCERS, WORKERS
from warre.core.types.data_types import INT
from warre.dbapi.names import quoted_table
from warre.ddl.table_definition import define_table
from warre.query.planning import analyze_query, job_for
from warre.query.writes import create_filled
from warre.session import Session
from warre.sql.analyzer.analyze import Selection
from warre.sql.expr.nodes import Column
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.plan.nodes import Plan, PythonStep, SortKey
from warre.sql.statements.base import Query
from warre.sql.statements.names import QualifiedName
from warre.sql.statements.nodes import CreateTable
from warre.storage.formats.registry import PARQUET
from warre.udfs.python.loading import pickled_code
from warre.udfs.python.python_types import PythonType, python_type
from warre.udfs.python.steps import Role, Step
from warre.udfs.worker.step_inference import PACKED_COLUMNS, row_annotation, unpack
from warre.udfs.worker.step_types import (
    TypedStep,
    argument_types,
    as_key,
    declared_columns,
    positional_parameters,
    row_columns,
)

Function = Callable[..., Any]
Columns = Mapping[str, PythonType]

_MOST_REDUCERS = 10_000


@dataclass(frozen=True)
class MapReduce:
    query: str
    mapper: Function
    reducer: Function | None
    combiner: Function | None
    partitioner: Function | None
    reducers: int | None


def run_map_reduce(job: MapReduce, session: Session) -> QualifiedName:
    """Run the job into a new temporary table."""
    _check_options(job)
    with ExitStack() as cleanup, session.new_statement():
        return _JobRun(job, session, cleanup).run()


def _check_options(job: MapReduce) -> None:
    for role in Role:
        function = getattr(job, role)
        if not callable(function) and (function is not None or role is Role.MAPPER):
            raise SemanticError(f"the {role} must be a function, not {function!r}")
    count = job.reducers
    if count is not None and not (isinstance(count, int) and 1 <= count <= _MOST_REDUCERS):
        raise SemanticError(f"reducers must be from 1 to {_MOST_REDUCERS}, not {count!r}")
    if job.reducer is None and (job.combiner or job.partitioner or job.reducers):
        raise SemanticError("a job with no reducer takes no combiner, partitioner or reducers")


class _JobRun:
    """Plans and runs one job.

    Steps whose annotations declare their output types are chained into one plan. A step without
    them is run first, into a temporary table, and its types are inferred from the rows it gave.
    """

    def __init__(self, job: MapReduce, session: Session, cleanup: ExitStack) -> None:
        self._job = job
        self._session = session
        self._cleanup = cleanup
        self._counters: Counter[str] = Counter()
        self._reducers = job.reducers or session.settings[REDUCERS]
        if job.partitioner:  # it has to be told
            self._reducers = self._reducers or session.settings[WORKERS]

    def run(self) -> QualifiedName:
        job = self._job
        source = self._query(self._session.variables.substitute(job.query))
        arguments = _mapper_arguments(job.mapper, source)
        reads = argument_types(job.mapper, [column.type for column in arguments])
        plan, columns = self._typed(
            Role.MAPPER, job.mapper, reads, partial(PythonStep, source.plan, arguments=arguments)
        )
        table = self._stored(self._reduced(plan, job.reducer, columns) if job.reducer else plan)
        self._session.activity.counters = dict(sorted(self._counters.items()))
        return table

    def _reduced(self, plan: Plan, reducer: Function, pair: Columns) -> Plan:
        job, reads = self._job, list(pair.values())
        if job.combiner:
            step = self._step(Role.COMBINER, job.combiner, reads, pair)
            plan = PythonStep(plan, step, plan.columns, _fields(pair), 1, _order(plan.columns))
        if job.partitioner:
            placed = {"key": reads[0], "value": reads[1], "reducer": python_type(INT)}
            step = self._step(Role.PARTITIONER, job.partitioner, reads, placed)
            plan = PythonStep(plan, step, plan.columns, _fields(placed))
        arguments, placement = plan.columns[:2], plan.columns[2] if job.partitioner else None
        node = partial(
            PythonStep,
            plan,
            arguments=arguments,
            key_count=1,
            order=_order(arguments),
            placement=placement,
        )
        return self._typed(Role.REDUCER, reducer, reads, node)[0]

    def _typed(
        self, role: Role, function: Function, reads: Sequence[PythonType], node: Callable[..., Plan]
    ) -> tuple[Plan, Columns]:
        """A step's plan and columns. One that declares no types is run now to find them."""
        who = f"{role} {_name(function)}"
        columns: Columns | None = declared_columns(who, function)
        if columns is None:
            step = self._step(role, function, reads, None)
            packed = self._stored(node(step=step, fields=_fields(PACKED_COLUMNS)))
            table = quoted_table(packed)
            self._cleanup.callback(self._session.execute, f"DROP TABLE {table} PURGE")
            columns = row_columns(who, row_annotation(who, self._annotations_in(table)))
            rows = self._query(f"SELECT data FROM {table}").plan
            node, function = partial(PythonStep, rows, arguments=rows.columns), unpack
            reads = [PACKED_COLUMNS["data"]]
        if role is Role.MAPPER and self._job.reducer:
            columns = _pair(who, columns)
        step = self._step(Role.MAPPER if function is unpack else role, function, reads, columns)
        return node(step=step, fields=_fields(columns)), columns

    def _annotations_in(self, table: str) -> list[bytes]:
        distinct = self._query(f"SELECT DISTINCT annotation FROM {table}").plan
        with job_for(distinct, self._session.engine) as (job, plan):
            return [value for frame in job.run(plan) for value in frame.to_series()]

    def _query(self, text: str) -> Selection:
        statement = parse_statement(text, dialect=self._session.settings.dialect)
        if isinstance(statement, Query):
            source = analyze_query(statement.syntax, self._session.engine)
            if isinstance(source, Selection):
                return source
        raise SemanticError("a job's source is a table's name or a SELECT")

    def _stored(self, plan: Plan) -> QualifiedName:
        session = self._session
        fields = Selection(plan, tuple(column.name for column in plan.columns)).fields
        name = QualifiedName(session.catalog.database, f"map_reduce_{uuid4().hex[:8]}")
        statement = CreateTable(name, file_format=PARQUET, temporary=True)
        session.activity.counters = {}
        create_filled(define_table(statement, session.engine, fields), plan, session.engine)
        self._counters.update(session.activity.counters)
        return name

    def _step(
        self, role: Role, function: Function, reads: Sequence[PythonType], writes: Columns | None
    ) -> Step:
        name, typed = _name(function), TypedStep(function, reads, writes)
        code = pickled_code(name, typed, self._session.user_code.resources, [function])
        return Step(role, name, code, self._reducers)


def _pair(who: str, columns: Columns) -> Columns:
    if len(columns) != 2:
        raise SemanticError(f"{who} must yield a key and a value, not rows of {len(columns)}")
    (key_name, key), (value_name, value) = columns.items()
    return {key_name: as_key(key), value_name: value}


def _mapper_arguments(mapper: Function, source: Selection) -> tuple[Column, ...]:
    """The columns that its parameters name, or else all of them in order."""
    parameters = positional_parameters(mapper)
    names = [p.name.lower() for p in parameters if p.default is p.empty or p.name in source.names]
    is_prefix = names == [p.name.lower() for p in parameters[: len(names)]]
    if names and is_prefix and all(source.names.count(name) == 1 for name in names):
        return tuple(source.plan.columns[source.names.index(name)] for name in names)
    return source.plan.columns


def _fields(columns: Columns) -> tuple[Column, ...]:
    return tuple(Column(name, column.sql) for name, column in columns.items())


def _order(columns: Sequence[Column]) -> tuple[SortKey, ...]:
    return tuple(map(SortKey, columns))


def _name(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)
