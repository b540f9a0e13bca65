"""ALTER TABLE ADD PARTITION and DROP PARTITION, and MSCK."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from warre.catalog.model import Partition, Table, TableKind
from warre.core.settings import DROP_IGNORES_MISSING, Settings
from warre.ddl.file_formats import format_at
from warre.ddl.partition_specs import matching_partitions, new_partition_values, no_such_partition
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import AddPartitions, DropPartitions, RepairTable
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes import partitions as partition_changes
from warre.storage.commit.changes.repairs import AcceptFiles
from warre.storage.fs import filesystem
from warre.storage.interface.partition_names import partition_name
from warre.storage.tables.discovery import list_partitions
from warre.user_paths import location_path


@handler
def add_partitions(statement: AddPartitions, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    with catalog.transaction() as transaction:
        for new in statement.partitions:
            values = new_partition_values(table, new.spec)
            location = None if new.location is None else location_path(new.location, table.location)
            format = format_at(location, table)
            transaction.add(
                partition_changes.AddPartition(
                    table, values, location, statement.if_not_exists, format
                )
            )
    return Result()


@handler
def drop_partitions(
    statement: DropPartitions, catalog: SessionCatalog, settings: Settings
) -> Result:
    table = catalog.find_table(statement.table)
    partitions = catalog.partitions(table)
    may_be_missing = statement.if_exists or settings[DROP_IGNORES_MISSING]
    dropped: list[Partition] = []
    for spec in statement.specs:
        matching = matching_partitions(table, partitions, spec)
        if not matching and not may_be_missing:
            raise no_such_partition(table, spec)
        dropped += matching
    catalog.commit(
        partition_changes.DropPartitions(table, [p.values for p in dropped], statement.purge)
    )
    return Result()


@handler
def repair_table(statement: RepairTable, catalog: SessionCatalog) -> Result:
    table, metastore = catalog.find_table(statement.table), catalog.metastore
    if not table.partition_columns:
        if statement.drop:
            _repair(table, statement, catalog)
        return Result()
    with catalog.store.reading([table]):
        listing = list_partitions(metastore, table)
        gone = set(filesystem.missing([partition.location for partition in listing.registered]))
        missing = _names(table, (p for p in listing.registered if p.location in gone))
    before, unregistered = _names(table, listing.registered), _names(table, listing.unregistered)
    if statement.add or statement.drop:
        _repair(table, statement, catalog)
    after = _names(table, metastore.partitions(table))
    added = after - before
    lines = _report(unregistered | added, missing, added, dropped=before - after)
    return Result.of_text(["result"], [[line] for line in lines])


def _repair(table: Table, statement: RepairTable, catalog: SessionCatalog) -> None:
    with catalog.transaction() as transaction:
        if statement.drop and table.kind is TableKind.MANAGED:
            transaction.add(AcceptFiles(table))
        transaction.add(partition_changes.RepairTable(table, statement.add, statement.drop))


def _names(table: Table, partitions: Iterable[Partition]) -> set[str]:
    columns = table.partition_columns
    return {f"{table.name.table}:{partition_name(columns, p.values)}" for p in partitions}


def _report(
    found: set[str], missing: set[str], added: set[str], dropped: set[str]
) -> Iterator[str]:
    """The output of MSCK, worded as in Hive since scripts parse it."""
    if found:
        yield "\t".join(["Partitions not in metastore:", *sorted(found)])
    if missing:
        yield "\t".join(["Partitions missing from filesystem:", *sorted(missing)])
    yield from (f"Repair: Added partition to metastore {name}" for name in sorted(added))
    yield from (f"Repair: Dropped partition from metastore {name}" for name in sorted(dropped))
