"""COPY, which writes a query's rows in order: to one file, or to one for each partition."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial

import polars as pl

from warre.catalog.model import Table
from warre.core.context import MemoryBudget, TaskContext
from warre.core.frames.streams import lazy_in_batches
from warre.core.settings import TIME_ZONE, WORKERS, Settings
from warre.core.types import data_types
from warre.core.types.data_types import INSTANT, STRING, DataType, Field
from warre.core.values.casts import cast
from warre.core.values.formulas import FormulaEscaper
from warre.core.values.text_forms import display_text
from warre.ddl.copy_definition import define_copy, escapes_formulas, file_suffix
from warre.exec.resources import Resources
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.query.planning import analyze_selection, job_for
from warre.result import Result
from warre.sql.statements.nodes import CopyTo
from warre.storage.commit.changes.copies import PublishCopy
from warre.storage.interface.sink import StagedFile
from warre.storage.tables.partition_folders import PartitionFolders
from warre.storage.write.writer import FileWriter


@handler
def copy_to(statement: CopyTo, engine: Engine) -> Result:
    selection = analyze_selection(statement.query, engine, "COPY")
    escaper = FormulaEscaper()
    table, places = define_copy(statement, selection, escaper)
    values = _values(selection.fields, places, table, engine.settings)
    schema = {f"value {c.id}": data_types.polars_type(c.type) for c in table.all_columns}
    is_escaped = escapes_formulas(statement, table.format)
    texts = [at for at, c in enumerate(table.columns) if is_escaped and data_types.is_text(c.type)]

    engine.activity.statement.kind = "COPY"
    with engine.catalog.transaction() as transaction:
        PublishCopy(table, statement.overwrite, {}).check(transaction.context)  # fails early
        near = table.location if table.partition_columns else os.path.dirname(table.location)
        writer = FileWriter(table, transaction.staging.new_folder(near), keeps_empty_file=True)
        with job_for(selection.plan, engine) as (job, plan), closing(job.run(plan)) as frames:

            def rows() -> Generator[pl.DataFrame]:
                for frame in frames:
                    named = dict(zip(schema, values, strict=True))
                    yield escaper.escaped(frame.with_columns(**named).select(*named), texts)

            files = writer.stage(lazy_in_batches(rows, schema), _task_context(engine))
        staged = _by_final_path(files, table, statement)
        transaction.add(PublishCopy(table, statement.overwrite, staged))
    if escaper.count:
        engine.activity.warn(escaper.warning("(ESCAPE_FORMULAS false)"))
    return Result(rows_affected=sum(file.rows for file in files))


def _values(
    fields: Sequence[Field], places: Sequence[int], table: Table, settings: Settings
) -> list[pl.Expr]:
    converted = partial(cast, zone=settings[TIME_ZONE], dialect=settings.dialect)

    def value(place: int, wanted: DataType) -> pl.Expr:
        given = fields[place].type
        if data_types.is_complex(given) and wanted is STRING:
            shown = data_types.as_spelt(data_types.replacing(given, INSTANT, STRING))
            return display_text(converted(pl.nth(place), given, shown), shown)
        return converted(pl.nth(place), given, wanted)

    return list(map(value, places, (column.type for column in table.all_columns)))


def _by_final_path(files: Sequence[StagedFile], table: Table, statement: CopyTo) -> dict[str, str]:
    if not table.partition_columns:
        return {table.location: files[0].path}
    folders = PartitionFolders(table.location, table.partition_columns, ())
    suffix = file_suffix(statement, table)
    return {
        os.path.join(folders.folder_for(file.values), f"part-{number:05}{suffix}"): file.path
        for number, file in enumerate(files)
    }


def _task_context(engine: Engine) -> TaskContext:
    settings, memory = engine.settings, Resources.of(engine.settings).task_memory
    return TaskContext(
        MemoryBudget(memory),
        memory,
        engine.catalog.store.scratch_folder(),
        engine.activity.cancellation,
        file_settings=settings.for_files(),
        workers=settings[WORKERS],
    )
