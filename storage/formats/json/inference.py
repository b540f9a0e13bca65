"""The columns of JSON files: every key of their objects, at any depth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from warre.core.cancel_points import cancel_point
from warre.core.errors import SemanticError
from warre.core.types.data_types import (
    BOOLEAN,
    STRING,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
)
from warre.storage.formats.base import Inferred
from warre.storage.formats.cells.column_names import ColumnNames
from warre.storage.formats.cells.inference import (
    distinct,
    number_type,
    text_type,
)
from warre.storage.formats.cells.lenient_values import (
    DATE_ORDER,
    LenientReader,
)
from warre.storage.formats.json import documents as json_documents
from warre.storage.formats.json.documents import Number
from warre.storage.formats.json.shapes import Keys
from warre.storage.formats.scanning.sieve import Sieve
from warre.storage.formats.text.blocks import SAMPLE_SIZE
from warre.storage.formats.text.survey import excerpts
from warre.storage.fs.files import DataFile

_MOST_FIELDS = 200
_MOST_DEPTH = 20


def infer_json(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
    return columns_of(telling_objects(files, properties, is_trail=False), properties)


def infer_trail(files: Sequence[DataFile], properties: Mapping[str, str]) -> Inferred:
    return columns_of(telling_objects(files, properties, is_trail=True), properties)


def telling_objects(
    files: Sequence[DataFile], properties: Mapping[str, str], is_trail: bool
) -> list[dict[str, Any]]:
    """Enough of the files' objects to show every key, and every form of value under it."""
    objects, sieve = [], Sieve()
    for excerpt in excerpts(files, properties):
        if is_trail or not json_documents.is_json_lines(excerpt.top()[:SAMPLE_SIZE]):
            path = excerpt.file.path
            # The sieve keeps whole lines, so each record gets its own.
            blocks = json_documents.record_lines(excerpt.blocks(), path, "utf-8", is_trail, "\n")
        else:
            blocks = excerpt.blocks(may_skip=True)
        for line in sieve.json_lines(blocks).split("\n"):
            cancel_point()
            objects += [
                value for value in json_documents.records_on(line) if isinstance(value, dict)
            ]
    if files and not objects:
        raise SemanticError(f"{files[0].path} holds no JSON objects; check its format")
    return objects


def columns_of(objects: Sequence[dict[str, Any]], properties: Mapping[str, str]) -> Inferred:
    keys = Keys.of(properties)
    keys = replace(keys, ignores_case=keys.ignores_case and not _needs_case(objects))
    types = _ObjectTypes(LenientReader.of(properties), keys)
    columns = types.fields(objects, 0)
    found = {f"mapping.{name}": key for key, name in types.names.items() if name != key}
    if types.lenient.date_order:
        found[DATE_ORDER] = types.lenient.date_order
    return Inferred(columns, found | ({} if keys.ignores_case else {"case.insensitive": "false"}))


def _needs_case(values: Sequence[Any]) -> bool:
    """Whether some object has two keys that differ only in letter case."""
    while values:
        objects = [value for value in values if isinstance(value, dict)]
        if any(len(set(map(str.lower, members))) < len(members) for members in objects):
            return True
        lists = [value for value in values if isinstance(value, list)]
        values = [item for items in (*lists, *map(dict.values, objects)) for item in items]
    return False


class _ObjectTypes:
    """Infers struct fields from JSON objects.

    A key-to-name mapping applies at every depth, so keys and names are kept one-to-one.
    """

    def __init__(self, lenient: LenientReader, keys: Keys) -> None:
        self.lenient = lenient
        self.names: dict[str, str] = {}
        self._keys = keys
        self._declared = {keys.folded(key): name for name, key in keys.mappings.items()}
        self._taken = ColumnNames()
        for name in keys.mappings:
            self._taken.add(name)

    def fields(self, objects: Sequence[dict[str, Any]], depth: int) -> list[Field]:
        members: dict[str, list[Any]] = {}
        spellings: dict[str, str] = {}
        for each in objects:
            cancel_point()
            for key, value in each.items():
                folded = self._keys.folded(key)
                members.setdefault(folded, []).append(value)
                spellings.setdefault(folded, key)
        return [
            Field(self._name(key), self._type(values, depth + 1), spellings[key])
            for key, values in members.items()
        ]

    def _name(self, key: str) -> str:
        if key in self._declared:
            return self._declared[key]
        if key not in self.names:
            self.names[key] = self._taken.add(key)
        return self.names[key]

    def _type(self, values: Sequence[Any], depth: int) -> DataType:
        """Infer the type of a key's values. Mixed kinds become STRING, holding JSON text."""
        cancel_point()
        values = [value for value in values if value is not None]
        if all(value == "" for value in values):
            return VOID
        kinds = set(map(type, values))
        if len(kinds) > 1:
            values = [value for value in values if value != ""]
            kinds = set(map(type, values))
        if kinds == {bool}:
            return BOOLEAN
        if kinds == {Number}:
            return number_type(distinct(map(str, values), []))
        if kinds == {str} and all(map(str.isascii, values)):
            self.lenient = self.lenient.as_shown_by(values, [])
            return text_type(distinct(values, [""]), self.lenient)
        if kinds == {list} and depth < _MOST_DEPTH:
            return ArrayType(self._type([item for items in values for item in items], depth + 1))
        if kinds == {dict} and depth < _MOST_DEPTH:
            if 0 < len(set[str]().union(*values)) <= _MOST_FIELDS:
                return StructType(tuple(self.fields(values, depth)))
            items = [item for members in values for item in members.values()]
            return MapType(STRING, self._type(items, depth + 1))
        return STRING
