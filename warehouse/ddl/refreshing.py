"""A table with the columns that its files show now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from warre.catalog.model import Table, TableColumn
from warre.core.errors import SemanticError
from warre.core.types.data_types import STRING, VOID, Field, replacing
from warre.ddl.table_definition import check_table
from warre.query.engine import Engine
from warre.state.activity import Activity
from warre.storage.formats.csv.serde import STRICT_HEADINGS, has_strict_headings
from warre.storage.formats.logs.json_logs import ROLE_KEYS
from warre.storage.formats.registry import CSV, LOG, check_format, inference_for
from warre.storage.tables.widening import widened


def refreshed(table: Table, engine: Engine) -> Table:
    """Columns are added and widened. One goes only if the table's log format has no such field.

    A JSON log keeps the keys that its `level` and the like are read from, and may gain others.
    """
    infer = inference_for(table.format)
    if infer is None:
        raise SemanticError(
            f"the files of {table.name} do not name their columns; use ADD COLUMNS or CHANGE COLUMN"
        )
    with engine.catalog.store.pinned():
        listed = engine.catalog.files(table, lambda partitions: partitions)
        alike = (p for p in listed.partitions if p.partition.format.serde == table.format.serde)
        files = [file for each in alike for file in each.files if file.size]
        kept = table.format.properties
        settled = {key: text for key, text in kept.items() if not key.startswith(ROLE_KEYS)}
        found = infer(files, {**_own_keys(table), **settled, **table.properties})
    roles = {
        key: ",".join(dict.fromkeys(f"{kept[key]},{paths}".split(",")))
        for key, paths in found.properties.items()
        if key in kept and key not in settled
    }
    # Columns that the user named may not be named as their headings are.
    shown = {key: text for key, text in found.properties.items() if key != STRICT_HEADINGS}
    format = replace(table.format, properties={**kept, **shown, **roles})
    table = replace(table, format=format)
    in_folders = {column.name for column in table.partition_columns}
    fields = [field for field in found.columns if field.name.lower() not in in_folders]
    ids = count(engine.catalog.metastore.next_column_id(table))
    return replace(table, columns=tuple(_joined(table, fields, ids)))


def check_awaiting_refresh(table: Table, activity: Activity) -> None:
    """As `check_table`, but a log may be given a format that some of its columns do not fit yet."""
    readable = readable_columns(table)
    if lacking := [column.name for column in table.columns if column not in readable]:
        check_format(table.format, readable, table.properties)
        activity.warn(
            f"the log format has no field {', '.join(lacking)}, so {table.name} cannot be read "
            f"until ALTER TABLE {table.name} REFRESH COLUMNS"
        )
    else:
        check_table(table)


def readable_columns(table: Table) -> Sequence[TableColumn]:
    """The table's columns, except any that its log format has no field for."""
    if table.format.serde != LOG.serde or _can_read(table, table.columns):
        return table.columns
    return [column for column in table.columns if _can_read(table, [column])]


def _can_read(table: Table, columns: Sequence[TableColumn]) -> bool:
    try:
        check_format(table.format, columns, table.properties)
    except SemanticError:
        return False
    return True


def _own_keys(table: Table) -> Mapping[str, str]:
    """Mappings that stop a new key, such as `user-id`, from taking the name of a column."""
    names = (name for column in table.columns for name in (column.name, *column.former_names))
    return {f"mapping.{name}": name for name in names}


def _joined(table: Table, fields: Sequence[Field], ids: Iterator[int]) -> Iterator[TableColumn]:
    places, readable = _places(table, fields), set(readable_columns(table))
    for column, place in zip(table.columns, places, strict=True):
        if place is not None:
            wider = widened(column.type, fields[place].type)
            yield replace(column, type=replacing(wider, VOID, STRING))
        elif column in readable:
            yield column
    for place in sorted(set(range(len(fields))).difference(places)):
        name, data_type = fields[place].name.lower(), replacing(fields[place].type, VOID, STRING)
        yield TableColumn(next(ids), name, data_type, is_added=True)


def _places(table: Table, fields: Sequence[Field]) -> list[int | None]:
    """Which of the fields each column reads."""
    exact = {field.name.lower(): place for place, field in enumerate(fields)}
    is_csv = table.format.serde == CSV.serde
    loose = {name.replace("_", ""): place for name, place in exact.items() if is_csv}

    def place_of(column: TableColumn) -> int | None:
        names = column.name, *column.former_names
        matches = (exact.get(name, loose.get(name.replace("_", ""))) for name in names)
        return next((place for place in matches if place is not None), None)

    places = list(map(place_of, table.columns))
    is_in_order = all(place in (None, own) for own, place in enumerate(places))
    is_unnamed = all(place is None for place in places)
    is_strict = has_strict_headings({**table.format.properties, **table.properties})
    if is_csv and is_in_order and (is_unnamed or (len(fields) == len(places) and not is_strict)):
        return [own if own < len(fields) else None for own in range(len(places))]
    return places
