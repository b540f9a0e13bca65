"""Runs UPDATE, DELETE and MERGE, which rewrite the files that hold the rows they change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from warre.core.errors import DataError
from warre.core.forks import temporary_folder
from warre.core.types.data_types import BIGINT, STRING
from warre.exec.job import Job
from warre.query.engine import Engine
from warre.query.hidden_rows import without_details
from warre.query.planning import job_for
from warre.query.writes import (
    refuse_losses,
    require_unchanged,
    scratch_writer,
    sink_for,
    write_node,
)
from warre.sql.analyzer.analyze import Mutation
from warre.sql.expr.nodes import Column, Expr, Literal
from warre.sql.plan.nodes import Plan, Project, Reread, Union
from warre.sql.plan.traversal import all_nodes, snapshot_of
from warre.storage.interface.sink import TableSink, TableWriter
from warre.storage.interface.source import Snapshot


def mutate(mutation: Mutation, engine: Engine) -> int:
    """Returns the number of rows updated, deleted or inserted."""
    table, engine.activity.statement.kind = mutation.table, mutation.kind
    with engine.catalog.transaction() as transaction:
        sink = sink_for(transaction, table, engine)
        with job_for(_with_write(mutation, sink.writer), engine) as (job, prepared):
            outcome = [row for frame in job.run(prepared) for row in frame.iter_rows()]
        uris = {uri for uri, _ in outcome if uri is not None}
        # Rows appended meanwhile count as later ones, unless one of them could be inserted twice.
        require_unchanged(prepared, sink, not mutation.inserts_unmatched)
        reread = next(node for node in all_nodes(prepared) if isinstance(node, Reread))
        with without_details(DataError, engine):
            replace_files(snapshot_of(reread).to_rewrite(uris), job, sink)
    return sum(count for _, count in outcome)


@contextmanager
def rehearse_mutation(mutation: Mutation, engine: Engine) -> Iterator[tuple[Job, Plan]]:
    with (
        temporary_folder(engine.catalog.store.scratch_folder()) as folder,
        job_for(
            _with_write(mutation, scratch_writer(mutation.table, folder)), engine
        ) as job_and_plan,
    ):
        yield job_and_plan


def _with_write(mutation: Mutation, writer: TableWriter) -> Plan:
    """A plan that stages the new rows, and outputs the replaced files and a count of changes."""
    write = write_node(mutation.rows, writer)
    columns = Column("file", STRING), Column("count", BIGINT)
    no_file, no_count = Literal(None, STRING), Literal(0, BIGINT)

    def giving(plan: Plan, file: Expr, count: Expr) -> Plan:
        return Project(plan, {columns[0].fresh(): file, columns[1].fresh(): count})

    branches = (
        giving(mutation.files, mutation.files.columns[0], no_count),
        giving(mutation.count, no_file, mutation.count.columns[0]),
        giving(write, no_file, no_count),
    )
    return Union(branches, columns)


def replace_files(old: Snapshot, job: Job, sink: TableSink) -> None:
    """Swap in the job's files, unless the old ones have lines or fields that would be lost."""
    refuse_losses(old.table, job, old.paths.__contains__)
    sink.commit_rewrite(old, [file for _, file in job.staged])
