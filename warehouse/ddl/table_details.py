"""What DESCRIBE FORMATTED and EXTENDED add to a table's columns, under Hive's headings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from warre.catalog.model import Partition, Table, TableColumn, TableKind
from warre.catalog.statistics import Statistics, column_key
from warre.core.settings import Settings
from warre.ddl.definition_text import constraint_text
from warre.ddl.statistics import current_statistics
from warre.ddl.table_definition import all_properties
from warre.state.catalog import SessionCatalog
from warre.storage.interface.partition_names import DEFAULT_PARTITION
from warre.storage.interface.source import SnapshotRequest

Section = dict[str, str | Mapping[str, str]]
"""Each label with its value, or with the properties that are listed under it."""

COLUMN_FIGURES = {
    "min": "lowValue",
    "max": "highValue",
    "num_nulls": "numNulls",
    "distinct_count": "numDVs",
    "avg_col_len": "avgColLen",
    "max_col_len": "maxColLen",
    "num_trues": "numTrues",
    "num_falses": "numFalses",
}

_TOTALS = ("numFiles", "totalSize", "numRows", "rawDataSize")


def details(
    table: Table, partition: Partition | None, catalog: SessionCatalog, settings: Settings
) -> dict[str, Section]:
    """The sections by their headings."""
    if partition:
        sections = {"Detailed Partition Information": _partition(table, partition, catalog)}
    else:
        sections = {"Detailed Table Information": _table(table, catalog)}
    if table.kind is not TableKind.VIEW:
        sections["Storage Information"] = _storage(table, partition)
    if table.view:
        sections["View Information"] = {"View Original Text": table.view.text}
        if table.is_materialized_view:
            sections["View Information"]["Rewrite Enabled"] = _yes(table.view.rewrite_enabled)
    if table.constraints and not partition:
        sections["Constraints"] = _constraints(table, catalog, settings)
    return sections


def formatted_rows(sections: Mapping[str, Section]) -> Iterator[tuple[str, str, str]]:
    for heading, section in sections.items():
        yield from (("", "", ""), (f"# {heading}", "", ""))
        for label, value in section.items():
            if isinstance(value, str):
                first, *further = value.split("\n")
                yield f"{label}:", first, ""
                yield from (("", line, "") for line in further)
            elif value:
                yield f"{label}:", "", ""
                yield from (("", _escaped(k), _escaped(v)) for k, v in sorted(value.items()))


def one_line(sections: Mapping[str, Section]) -> str:
    items = (item for section in sections.values() for item in section.items())
    return _escaped(", ".join(f"{label}:{_flat(value)}" for label, value in items))


def column_figures(
    table: Table, partition: Partition | None, column: TableColumn, catalog: SessionCatalog
) -> Mapping[str, str]:
    """A column's statistics. Across several partitions, only those that can be added up."""
    found = [s.columns.get(column_key(column), {}) for s in _statistics(table, partition, catalog)]
    return found[0] if len(found) == 1 else _sums(found, ("numNulls", "numTrues", "numFalses"))


def totals(table: Table, partition: Partition | None, catalog: SessionCatalog) -> dict[str, str]:
    if table.version is not None:
        snapshot = catalog.lakes.snapshot(SnapshotRequest(table))
        return {"numFiles": str(len(snapshot.paths)), "totalSize": str(snapshot.size)}
    if table.is_attached:
        stated = {} if partition else table.properties
        return {name: stated[name] for name in _TOTALS if name in stated}
    found = [statistics.figures for statistics in _statistics(table, partition, catalog)]
    is_split = table.partition_columns and not partition and table.kind is not TableKind.VIEW
    return _sums(found, _TOTALS) | ({"numPartitions": str(len(found))} if is_split else {})


def _statistics(
    table: Table, partition: Partition | None, catalog: SessionCatalog
) -> list[Statistics]:
    if table.kind is TableKind.VIEW or table.is_attached or table.version is not None:
        return []
    partitions = [partition] if partition else catalog.store.partitions(table, lambda _: None)
    return list(current_statistics(table, partitions, catalog).values())


def _sums(figures: Sequence[Mapping[str, str]], names: Iterable[str]) -> dict[str, str]:
    known = (name for name in names if figures and all(name in each for each in figures))
    return {name: str(sum(int(each[name]) for each in figures)) for name in known}


def _table(table: Table, catalog: SessionCatalog) -> Section:
    section: Section = {"Database": table.name.database, "Table": table.name.table}
    if table.owner:
        section |= {"OwnerType": table.owner.kind, "Owner": table.owner.name}
    if table.location:
        section["Location"] = table.location
    if table.partitioning:
        section["Partitioning"] = ", ".join(map(str, table.partitioning))
    parameters = {**all_properties(table), **totals(table, None, catalog)}
    return section | {"Table Type": table.type_name, "Table Parameters": parameters}


def _partition(table: Table, partition: Partition, catalog: SessionCatalog) -> Section:
    return {
        "Partition Value": _list(value or DEFAULT_PARTITION for value in partition.values),
        "Database": table.name.database,
        "Table": table.name.table,
        "Location": partition.location,
        "Partition Parameters": totals(table, partition, catalog),
    }


def _storage(table: Table, partition: Partition | None) -> Section:
    format, buckets = (partition or table).format, table.bucketing
    orders = (
        f"Order(col:{column.name}, order:{int(not column.descending)})"
        for column in (buckets.sorted_by if buckets else ())
    )
    section: Section = {
        "SerDe Library": format.serde,
        "InputFormat": format.input_format,
        "OutputFormat": format.output_format,
        "Num Buckets": str(buckets.count if buckets else -1),
        "Bucket Columns": _list(buckets.columns if buckets else ()),
        "Sort Columns": _list(orders),
    }
    if skew := table.skew:
        section |= {
            "Stored As SubDirectories": _yes(skew.as_directories),
            "Skewed Columns": _list(skew.columns),
            "Skewed Values": _list(_list(part or "NULL" for part in v) for v in skew.values),
        }
    return section | {"Storage Desc Params": format.properties}


def _constraints(table: Table, catalog: SessionCatalog, settings: Settings) -> Section:
    section: Section = {}
    for constraint in table.constraints:
        if text := constraint_text(constraint, catalog, settings):
            section[f"{constraint.name} ({', '.join(constraint.columns)})"] = text
    return section


def _flat(value: str | Mapping[str, str]) -> str:
    if isinstance(value, str):
        return value
    return f"{{{', '.join(f'{key}={text}' for key, text in sorted(value.items()))}}}"


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _yes(flag: bool) -> str:
    return "Yes" if flag else "No"


def _escaped(text: str) -> str:
    """Escape unprintable characters, so that a tab does not split the output's cells."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
