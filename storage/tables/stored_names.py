"""How a table's files tell their columns apart, going by a sample of them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from warre.catalog.model import Format
from warre.core.errors import SemanticError
from warre.core.settings import ORC_BY_POSITION, PARQUET_BY_POSITION
from warre.storage.formats.registry import CSV, has_named_fields, inference_for, is_positional
from warre.storage.formats.samples import sample_of
from warre.storage.formats.schema.file_columns import has_placeholder_names
from warre.storage.tables.files import TableFiles


def may_go_by_name(files: TableFiles) -> bool:
    """Whether a column's name of today could choose its values. A log goes by the first name."""
    return any(_has_own_names(format) for format in _formats(files))


def go_by_position(files: TableFiles) -> bool:
    """Whether taking a column away would give its neighbours other values."""
    for format in _formats(files):
        properties = {**files.settings, **format.properties, **files.table.properties}
        switches = (properties.get(key.key, "") for key in (PARQUET_BY_POSITION, ORC_BY_POSITION))
        if is_positional(format) or "true" in map(str.lower, switches):
            return True
    required = [(c.name, *c.former_names) for c in files.table.columns if not c.is_added]

    def has_header(names: list[str]) -> bool:
        headings = set(map(_loose, names))
        return all(headings.intersection(map(_loose, known)) for known in required)

    return any(
        not has_header(names) if format.serde == CSV.serde else has_placeholder_names(names)
        for format, names in _sampled_names(files)
    )


def holds(files: TableFiles, name: str) -> bool:
    """Whether a column of this name would find a field."""
    for format, names in _sampled_names(files):
        spelled = _loose if format.serde == CSV.serde else str.lower
        if spelled(name) in map(spelled, names):
            return True
    return False


def _sampled_names(files: TableFiles) -> Iterator[tuple[Format, list[str]]]:
    """The column names that a sample of the files hold.

    Each file is examined alone, since their types need not agree.
    """
    formats = {file: part.partition.format for part in files.partitions for file in part.files}
    for file in sample_of([file for file in formats if file.size]):
        if _has_own_names(format := formats[file]) and (infer := inference_for(format)):
            with suppress(SemanticError):  # it shows no columns
                found = infer([file], {**format.properties, **files.table.properties})
                yield format, [field.name for field in found.columns]


def _formats(files: TableFiles) -> Iterator[Format]:
    return (part.partition.format for part in files.partitions if part.files)


def _has_own_names(format: Format) -> bool:
    return not (is_positional(format) or has_named_fields(format))


def _loose(name: str) -> str:
    """A name without case or underscores, which is how CSV headings are matched."""
    return name.lower().replace("_", "")
