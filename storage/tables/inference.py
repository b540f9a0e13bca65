"""The columns of a table whose CREATE lists none, from the files and folders at its location."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

from warre.catalog.model import LocationKind
from warre.core.errors import SemanticError
from warre.core.types import data_types
from warre.core.types.data_types import DataType, Field
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.globs import fixed_folder, glob_files
from warre.storage.interface.partition_names import canonical_partition_value, unescape_name

_KEY_TYPES = (data_types.INT, data_types.BIGINT, data_types.DATE, data_types.TIMESTAMP)


def files_at(location: str, kind: LocationKind) -> list[DataFile]:
    """The non-empty files at a location."""
    files = glob_files(location) if kind is LocationKind.GLOB else list_files(location)
    return [file for file in files if file.size]


def storable(fields: Sequence[Field]) -> list[Field]:
    """Replace VOID with STRING, for columns whose values showed no type."""
    return [
        Field(
            field.name,
            data_types.replacing(field.type, data_types.VOID, data_types.STRING),
            field.spelling,
        )
        for field in fields
    ]


def folder_columns(location: str, kind: LocationKind, files: Sequence[DataFile]) -> list[Field]:
    """The partition columns that the `key=value` folders below a location stand for."""
    top = fixed_folder(location) if kind is LocationKind.GLOB else location
    folders = sorted({os.path.dirname(file.path) for file in files})
    chains = {folder: pairs for folder in folders if (pairs := _leading_pairs(top, folder))}
    examples = {tuple(pairs): folder for folder, pairs in chains.items()}
    if len(examples) > 1:
        one, other, *_ = examples.values()
        raise SemanticError(
            f"the folders {one} and {other} have different partition keys; "
            "name the right ones with PARTITIONED BY"
        )
    return [
        Field(key, _key_type({pairs[key] for pairs in chains.values()}))
        for keys in examples
        for key in keys
    ]


def _leading_pairs(top: str, folder: str) -> dict[str, str]:
    pairs = {}
    for name in os.path.relpath(folder, top).split("/"):
        key, equals, text = name.partition("=")
        if not (key and equals):
            break
        pairs[unescape_name(key).lower()] = unescape_name(text)
    return pairs


def _key_type(texts: Collection[str]) -> DataType:
    given = [text for text in texts if canonical_partition_value(text, data_types.STRING)]
    fitting = (t for t in _KEY_TYPES if given and all(_fits(text, t) for text in given))
    return next(fitting, data_types.STRING)


def _fits(text: str, data_type: DataType) -> bool:
    """Whether a partition value survives conversion to a type: `07` does, `00501` does not."""
    try:
        value = canonical_partition_value(text, data_type)
    except SemanticError:
        return False
    return value is not None and text in (value, value.zfill(2))
