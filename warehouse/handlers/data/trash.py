"""SHOW TRASH, RESTORE TABLE and PURGE TRASH."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from warre.catalog.trash_entries import UNDO_OF_REPLACE, Disposal, LaterChange, Reason, TrashEntry
from warre.control_characters import visible
from warre.core.errors import SemanticError
from warre.core.types.data_types import BIGINT, STRING, Field, polars_type
from warre.ddl.principals import account_of
from warre.grants.checks import Checks
from warre.grants.needs import check_restore
from warre.guards.guard import Guard
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.names import Name, QualifiedName
from warre.sql.statements.trash import PurgeTrash, RestoreTable, ShowTrash
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.files import PurgeEntries
from warre.storage.fs.filesystem import contents_of
from warre.storage.interface.partition_names import partition_name
from warre.storage.restore.change import restore
from warre.storage.restore.planning import Alias, Restoration
from warre.storage.table_formats import ICEBERG, lake_kind

_PARTITIONS_NAMED = 3
_EMPTYING = (Reason.DROP_TABLE, Reason.DROP_PARTITIONS, Reason.TRUNCATE)
_KINDS = {
    Reason.INSERT: "INSERT",
    Reason.ADD_PARTITIONS: "ADD PARTITION",
    Reason.OVERWRITE: "INSERT OVERWRITE",
    Reason.TRUNCATE: "TRUNCATE",
    Reason.REWRITE: "UPDATE, DELETE or MERGE",
    Reason.DROP_PARTITIONS: "DROP PARTITION",
    Reason.DROP_TABLE: "DROP TABLE",
    Reason.RESTORE: "RESTORE",
    Reason.REDO: "RESTORE",
}
_FIELDS = (
    Field("id", STRING),
    Field("table_name", STRING),
    Field("operation", STRING),
    Field("removed", STRING),
    Field("expires", STRING),
    Field("files", BIGINT),
    Field("bytes", BIGINT),
    Field("partitions", STRING),
    Field("folders", STRING),
)


@handler
def show_trash(statement: ShowTrash, catalog: SessionCatalog) -> Result:
    rows = list(map(_row, _entries(statement.table, catalog)))
    schema = {field.name: polars_type(field.type) for field in _FIELDS}
    return Result(_FIELDS, [pl.DataFrame(rows, schema=schema, orient="row")])


@handler
def restore_table(
    statement: RestoreTable, catalog: SessionCatalog, activity: Activity, guard: Guard | None
) -> Result:
    entry = _entry_to_restore(statement, catalog)
    if catalog.account:
        check_restore(statement, Checks(catalog.account, catalog))
    if guard and entry.snapshot:
        guard.check_restoring(entry.snapshot)
    alias = None
    if statement.alias:
        name = catalog.table_name(statement.alias)
        catalog.find_database(Name(name.database, statement.alias.position))
        alias = Alias(uuid.uuid4().hex, name, catalog.store.table_location(name), catalog.owner)
    if entry.was_replaced:
        activity.statement.kind = UNDO_OF_REPLACE
    with catalog.transaction() as transaction:
        restoration = restore(transaction, entry, alias, is_named=statement.entry_id is not None)
    activity.inform(_account(entry, restoration, alias))
    for message in restoration.warnings:
        activity.warn(message)
    return Result()


@handler
def purge_trash(statement: PurgeTrash, catalog: SessionCatalog) -> Result:
    entries = _entries(statement.table, catalog)
    if statement.entry_id is not None:
        entries = [_with_id(entries, statement.entry_id, "the trash")]
    elif statement.table and not entries:
        raise _nothing_of(statement.table, catalog)
    catalog.commit(PurgeEntries(entries))
    return Result()


def _entries(table: QualifiedName | None, catalog: SessionCatalog) -> list[TrashEntry]:
    name = table and catalog.table_name(table)
    entries = [entry for entry in catalog.store.trash_entries() if name in (None, entry.table_name)]
    return list(filter(account_of(catalog).rights().controls_entry, entries))


def _entry_to_restore(statement: RestoreTable, catalog: SessionCatalog) -> TrashEntry:
    """The named entry, or the latest that is not a RESTORE, so that repeats go further back."""
    entries = _entries(statement.table, catalog)
    if statement.entry_id is not None:
        place = f"the trash of table {catalog.table_name(statement.table)}"
        return _with_id(entries, statement.entry_id, place)
    in_sight = catalog.metastore.table(catalog.table_name(statement.table))
    temporary = bool(in_sight and in_sight.temporary)
    steps = [
        entry
        for entry in entries
        if entry.reason.is_in_history
        and entry.effects.statement != UNDO_OF_REPLACE
        and entry.snapshot
        and entry.snapshot.table.temporary == temporary
    ]
    if statement.alias:
        steps = _worth_copying(steps)
    if not steps and in_sight and lake_kind(in_sight.format) is ICEBERG:
        raise SemanticError(
            f"the Iceberg table {in_sight.name} has snapshots in place of a trash; list them with "
            f"SHOW SNAPSHOTS, and go back with ALTER TABLE {in_sight.name} EXECUTE rollback(id)",
            statement.table.position,
        )
    if not steps:
        raise _nothing_of(statement.table, catalog)
    return steps[0]


def _worth_copying(steps: Sequence[TrashEntry]) -> list[TrashEntry]:
    """For RESTORE AS. If a table was emptied and then only added to, prefer the emptying."""
    steps = [entry for entry in steps if entry.reason is not Reason.OVERWRITE or entry.bins]
    removals = [entry for entry in steps if not entry.reason.only_adds]
    return removals if removals and removals[0].reason in _EMPTYING else steps


def _account(entry: TrashEntry, restoration: Restoration, alias: Alias | None) -> str:
    """What was undone, in a few sentences."""
    kind = entry.effects.statement or _KINDS[entry.reason]
    details = [_local_time(entry.retired_ns)]
    if entry.reason.only_adds and (rows := entry.effects.rows):
        details.append(f"{rows:,} row{'s' * (rows != 1)}")
    details += filter(None, [_partitions(entry)])
    undone = f"the {kind} on {entry.table_name} ({', '.join(details)})"
    if alias:
        return f"Made table {alias.name} from what was there before {undone}."
    sentences = [f"Undid {undone}."]
    if restoration.later_statements:
        sentences.append(f"{restoration.later_statements} later statement(s) were not undone.")
    if LaterChange.ALTERED in entry.followed_by and entry.reason is not Reason.DROP_TABLE:
        sentences.append("A later ALTER TABLE was not undone.")
    return " ".join(sentences)


def _with_id(entries: Sequence[TrashEntry], entry_id: str, place: str) -> TrashEntry:
    if entry := next((entry for entry in entries if entry.id == entry_id), None):
        return entry
    raise SemanticError(f"{place} has no entry {entry_id!r}; SHOW TRASH lists them")


def _nothing_of(table: QualifiedName, catalog: SessionCatalog) -> SemanticError:
    return SemanticError(
        f"the trash has nothing to undo in table {catalog.table_name(table)}; "
        "SHOW TRASH lists what it has",
        table.position,
    )


def _row(entry: TrashEntry) -> list[str | int | None]:
    is_kept = any(filled.disposal is Disposal.KEEP for filled in entry.bins)
    row: list[str | int | None] = [
        entry.id,
        str(entry.table_name) if entry.table_name else None,
        "replace table" if entry.was_replaced else entry.reason.value,
        _local_time(entry.retired_ns),
        None if is_kept else _local_time(entry.expires_ns),
        entry.effects.file_count,
        entry.size,
        _partitions(entry),
        ", ".join(contents_of(filled.folder) for filled in entry.bins) or None,
    ]
    return [visible(cell, keep_layout=False) if isinstance(cell, str) else cell for cell in row]


def _partitions(entry: TrashEntry) -> str | None:
    if entry.snapshot is None:
        return None
    columns, partitions = entry.snapshot.table.partition_columns, entry.snapshot.partitions
    names = sorted(partition_name(columns, partition.values) for partition in partitions)
    more = len(names) - _PARTITIONS_NAMED
    return ", ".join(names[:_PARTITIONS_NAMED]) + f" and {more} more" * (more > 0) or None


def _local_time(ns: int) -> str:
    return datetime.fromtimestamp(ns // 10**9).astimezone().isoformat(" ")
