"""ALTER TABLE ADD COLUMNS, REPLACE COLUMNS, CHANGE COLUMN, REFRESH COLUMNS and PARTITION COLUMN."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from warre.catalog.model import Format, Partition, Table, TableKind
from warre.core.errors import SemanticError
from warre.core.settings import (
    DYNAMIC_PARTITIONS,
    ONLY_COMPATIBLE_TYPES,
    PARQUET_BY_POSITION,
    SCHEMA_EVOLUTION,
    Settings,
)
from warre.core.types.coercion import converts_implicitly, member_pairs
from warre.core.types.data_types import DataType, DecimalType, is_complex, is_numeric, is_text
from warre.core.values.cast_losses import losses
from warre.ddl.altered_tables import (
    check_names_and_types,
    checked,
    linked,
    refuse_dictated_columns,
    with_columns,
)
from warre.ddl.column_changes import Columns, changed_columns
from warre.ddl.constraints import find_columns, with_constraints
from warre.ddl.file_formats import refuse_for_orc
from warre.ddl.partition_specs import chosen_partitions, require_partitioned
from warre.ddl.refreshing import refreshed
from warre.ddl.table_definition import check_table
from warre.handlers.dispatch import handler
from warre.query.engine import Engine
from warre.result import Result
from warre.sql.statements.alterations import (
    AlterColumns,
    AlterPartitionColumn,
    ChangeColumn,
    ColumnChange,
    RefreshColumns,
)
from warre.state.catalog import SessionCatalog
from warre.storage.commit.changes.tables import AlterTable
from warre.storage.formats.registry import (
    PARQUET,
    check_format,
    has_named_fields,
    is_positional,
)
from warre.storage.interface.partition_names import canonical_partition_value
from warre.storage.tables.schema_evolution import with_columns_of


@handler
def alter_columns(
    statement: AlterColumns, engine: Engine, catalog: SessionCatalog, settings: Settings
) -> Result:
    table = catalog.find_table(statement.table)
    refuse_dictated_columns(table)
    if statement.partitions:
        _alter_partitions(table, statement, catalog, settings)
        return Result()
    if statement.cascade:
        require_partitioned(table)
    new = _altered_table(table, statement.change, engine)
    is_narrowed = len(new.columns) < len(table.columns) and table.format == PARQUET
    needs_cascade = is_narrowed and table.partition_columns and settings[SCHEMA_EVOLUTION]
    if needs_cascade and not statement.cascade:
        raise SemanticError("dropping columns of a partitioned Parquet table needs CASCADE")

    moves_text = is_positional(table.format) and _has_moved(table.columns, new.columns)
    if moves_text and (statement.cascade or not table.partition_columns):
        _refuse_shifted_values(table, engine)

    spreads = not statement.restrict and _spreads_unasked(table, new, settings)

    def follow(partition: Partition) -> Partition:
        follows = statement.cascade or (spreads and partition.columns == table.columns)
        partition = linked(partition, table, new)
        return with_columns_of(new, partition) if follows else partition

    catalog.commit(AlterTable(table, new, follow))
    if moves_text:
        engine.activity.warn(
            f"text files are read by position and were not rewritten: any that {table.name} "
            "reads with its new columns must have them in the new order"
        )
    return Result()


@handler
def refresh_columns(statement: RefreshColumns, engine: Engine, catalog: SessionCatalog) -> Result:
    table = catalog.find_table(statement.table)
    refuse_dictated_columns(table)
    found = refreshed(table, engine)
    check_names_and_types(table, found.columns)
    new = replace(with_columns(table, found.columns), format=found.format)
    check_table(new)

    def follow(partition: Partition) -> Partition:
        if partition.format != table.format:  # its files were not made for these columns
            return partition
        return replace(with_columns_of(new, linked(partition, table, new)), format=new.format)

    catalog.commit(AlterTable(table, new, follow))
    kept = {column.id for column in new.columns}
    if dropped := [column.name for column in table.columns if column.id not in kept]:
        engine.activity.warn(
            f"{table.name} no longer has {', '.join(dropped)}, which its log format lacks"
        )
    return Result()


@handler
def alter_partition_column(
    statement: AlterPartitionColumn, engine: Engine, catalog: SessionCatalog
) -> Result:
    table, definition = catalog.find_table(statement.table), statement.column
    require_partitioned(table)
    (old,) = find_columns(table.partition_columns, [definition.name.text])
    column = replace(old, type=definition.type, comment=definition.comment)
    keys = tuple(column if key == old else key for key in table.partition_columns)
    new = replace(table, partition_columns=keys)
    check_names_and_types(new, new.columns)
    new = with_constraints(new, definition.constraints, engine)

    def retype(partition: Partition) -> Partition:
        values = map(canonical_partition_value, partition.values, (key.type for key in keys))
        return replace(partition, values=tuple(values))

    catalog.commit(AlterTable(table, new, retype))
    return Result()


def _refuse_shifted_values(table: Table, engine: Engine) -> None:
    """Refuse to move columns of a managed text table that has data.

    An external table's columns may be moved, since that is how they are fitted to its files.
    """
    settings = engine.settings
    is_checked = settings.dialect.checks_stores and settings[ONLY_COMPATIBLE_TYPES]
    if not is_checked or table.kind is not TableKind.MANAGED:
        return
    with engine.catalog.store.reading([table]) as view:
        files = view.files(table, lambda partitions: partitions, engine.activity.warn)
    if files.size:
        raise SemanticError(
            f"the text files of {table.name} are read by position, so values would move to other "
            "columns; copy the rows with CREATE TABLE AS, or SET "
            f"{ONLY_COMPATIBLE_TYPES.key}=false if the files have the new order"
        )


def _spreads_unasked(old: Table, new: Table, settings: Settings) -> bool:
    """Whether added columns reach the partitions without CASCADE.

    An external table's files may hold the new column already, and Hive would read it as NULL.
    """
    only_adds = new.columns[: len(old.columns)] == old.columns
    return only_adds and old.kind is TableKind.EXTERNAL and settings.dialect.standard_results


def _altered_table(table: Table, change: ColumnChange, engine: Engine) -> Table:
    ids = count(engine.catalog.metastore.next_column_id(table))
    by_name = _is_read_by_name(table.format, table, engine.settings)
    columns = changed_columns(table.columns, change, lambda _: next(ids), by_name)
    check_names_and_types(table, columns)
    _check_old_files_fit(table, columns, engine.settings)
    new = with_columns(table, columns)
    definitions = (change.column,) if isinstance(change, ChangeColumn) else change.columns
    return checked(new, definitions, engine)


def _alter_partitions(
    table: Table, statement: AlterColumns, catalog: SessionCatalog, settings: Settings
) -> None:
    is_partial = len(statement.partitions.spec) < len(table.partition_columns)
    if is_partial and not settings[DYNAMIC_PARTITIONS]:
        raise SemanticError(
            f"give every partition column a value, or SET {DYNAMIC_PARTITIONS.key}=true"
        )
    partitions = catalog.partitions(table)
    chosen = {p.values for p in chosen_partitions(table, partitions, statement.partitions)}

    def change(partition: Partition) -> Partition:
        if partition.values not in chosen:
            return partition
        # A column that the table lacks has a negative id until the table gets one of its name.
        spare = count(min(0, *(column.id for column in partition.columns)) - 1, -1)
        used = {column.id for column in partition.columns}
        ids = {column.name: column.id for column in table.columns if column.id not in used}
        columns = changed_columns(
            partition.columns,
            statement.change,
            lambda name: ids.get(name) or next(spare),
            _is_read_by_name(partition.format, table, settings),
        )
        check_names_and_types(table, columns)
        check_format(partition.format, columns, table.properties)
        return replace(partition, columns=columns)

    catalog.commit(AlterTable(table, table, change))


def _check_old_files_fit(table: Table, columns: Columns, settings: Settings) -> None:
    if len(columns) < len(table.columns) or _has_moved(table.columns, columns):
        refuse_for_orc(table, "drop or reorder the columns", settings)
    if is_positional(table.format):
        pairs = list(zip(table.columns, columns, strict=False))
    else:
        pairs = [(old, new) for old in table.columns for new in columns if old.id == new.id]
    for old, new in pairs if settings[ONLY_COMPATIBLE_TYPES] else ():
        is_lossy = settings.dialect.checks_stores and _narrows(old.type, new.type, table)
        if is_lossy or not converts_implicitly(old.type, new.type):
            raise SemanticError(
                f"column {new.name!r} would read {old.type} values as {new.type}, which may not "
                f"hold them; SET {ONLY_COMPATIBLE_TYPES.key}=false allows that"
            )


def _narrows(old: DataType, new: DataType, table: Table) -> bool:
    """Whether a value would silently be cut, rounded or made NULL, which a rewrite makes final."""
    if pairs := member_pairs(old, new):
        return any(_narrows(*pair, table) for pair in pairs)
    if is_complex(old) or is_complex(new):
        return True
    if is_text(old) and is_numeric(new) and is_positional(table.format):
        return False  # its reader counts the cells that are no number
    if isinstance(old, DecimalType) and isinstance(new, DecimalType) and new.scale < old.scale:
        return True
    return bool(losses(old, new))


def _has_moved(old: Columns, new: Columns) -> bool:
    places = {column.id: place for place, column in enumerate(old)}
    return any(places.get(column.id, place) != place for place, column in enumerate(new))


def _is_read_by_name(format: Format, table: Table, settings: Settings) -> bool:
    if has_named_fields(format):
        return True
    properties = {**settings.for_files(), **format.properties, **table.properties}
    by_index = properties.get(PARQUET_BY_POSITION.key, "").lower() == "true"
    return format.serde == PARQUET.serde and not format.implicit and not by_index
