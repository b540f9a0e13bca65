"""ALTER TABLE ADD PARTITION and DROP PARTITION, and MSCK."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from warre.catalog.model import Format, Partition, Table, TableKind
from warre.core.errors import SemanticError
from warre.core.settings import DROP_IGNORES_MISSING
from warre.ddl.partition_specs import matching_partitions, new_partition_values, no_such_partition
from warre.handlers.data.load import sort_by_format
from warre.handlers.dispatch import handle
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import AddPartitions, DropPartitions, RepairTable
from warre.storage.formats.registry import TEXT
from warre.storage.fs import filesystem
from warre.storage.fs.filesystem import list_files
from warre.storage.tables.discovery import list_partitions
from warre.storage.tables.partition_names import partition_name
from warre.user_paths import location_path


@handle.register
def add_partitions(statement: AddPartitions, session: Session) -> Result:
    table = session.find_table(statement.table)
    with session.store.transaction(session.warn) as transaction:
        for new in statement.partitions:
            values = new_partition_values(table, new.spec)
            location = None if new.location is None else location_path(new.location, table.location)
            format = format_at(location, table)
            transaction.add_partition(table, values, location, statement.if_not_exists, format)
    return Result()


def format_at(location: str | None, table: Table) -> Format:
    """A table that named no format is text to Hive, so a script may point it at text."""
    if location is None or not table.format.implicit:
        return table.format
    text_files, own_files = sort_by_format([f for f in list_files(location) if f.size], table)
    if text_files and own_files:
        raise SemanticError(
            f"{location} holds both text and Parquet, and a partition has one format;"
            " LOAD DATA takes both"
        )
    return TEXT if text_files else table.format


@handle.register
def drop_partitions(statement: DropPartitions, session: Session) -> Result:
    table = session.find_table(statement.table)
    partitions = session.store.partitions(table, session.warn)
    may_be_missing = statement.if_exists or session.settings[DROP_IGNORES_MISSING]
    dropped: list[Partition] = []
    for spec in statement.specs:
        matching = matching_partitions(table, partitions, spec)
        if not matching and not may_be_missing:
            raise no_such_partition(table, spec)
        dropped += matching
    with session.store.transaction(session.warn) as transaction:
        transaction.drop_partitions(table, [p.values for p in dropped], statement.purge)
    return Result()


@handle.register
def repair_table(statement: RepairTable, session: Session) -> Result:
    table, metastore = session.find_table(statement.table), session.store.metastore
    if not table.partition_columns:
        if statement.drop:
            _repair(table, statement, session)
        return Result()
    with session.store.reading([table]):
        listing = list_partitions(metastore, table)
        gone = set(filesystem.missing([partition.location for partition in listing.registered]))
        missing = _names(table, (p for p in listing.registered if p.location in gone))
    before, unregistered = _names(table, listing.registered), _names(table, listing.unregistered)
    if statement.add or statement.drop:
        _repair(table, statement, session)
    after = _names(table, metastore.partitions(table))
    added = after - before
    lines = _report(unregistered | added, missing, added, dropped=before - after)
    return Result.of_text(["result"], [[line] for line in lines])


def _repair(table: Table, statement: RepairTable, session: Session) -> None:
    with session.store.transaction(session.warn) as transaction:
        if statement.drop and table.kind is TableKind.MANAGED:
            transaction.accept_files(table)
        transaction.repair(table, statement.add, statement.drop)


def _names(table: Table, partitions: Iterable[Partition]) -> set[str]:
    columns = table.partition_columns
    return {f"{table.name.table}:{partition_name(columns, p.values)}" for p in partitions}


def _report(
    found: set[str], missing: set[str], added: set[str], dropped: set[str]
) -> Iterator[str]:
    """In Hive's words, for scripts that read them."""
    if found:
        yield "\t".join(["Partitions not in metastore:", *sorted(found)])
    if missing:
        yield "\t".join(["Partitions missing from filesystem:", *sorted(missing)])
    yield from (f"Repair: Added partition to metastore {name}" for name in sorted(added))
    yield from (f"Repair: Dropped partition from metastore {name}" for name in sorted(dropped))
