"""JSON values in the shape of a column's type, with text at the leaves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from warre.core.types.data_types import (
    ArrayType,
    DataType,
    MapType,
    StructType,
    is_complex,
)
from warre.storage.formats.json.documents import json_text

_MAPPING = "mapping."


@dataclass(frozen=True)
class Keys:
    """How the keys of an object are matched to the names of columns and fields."""

    mappings: Mapping[str, str] = field(hash=False)
    ignores_case: bool
    has_dots: bool

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> Keys:
        return cls(
            {
                name.removeprefix(_MAPPING).lower(): key
                for name, key in properties.items()
                if name.startswith(_MAPPING)
            },
            properties.get("case.insensitive", "true").lower() != "false",
            properties.get("dots.in.keys", "").lower() == "true",
        )

    def written(self, name: str) -> str:
        return self.mappings.get(name.lower(), name)

    def folded(self, key: str) -> str:
        key = key.lower() if self.ignores_case else key
        return key.replace(".", "_") if self.has_dots else key

    def others(self, keys: Iterable[str], known: Iterable[str]) -> set[str]:
        """The keys that match none of the known ones."""
        folded = set(map(self.folded, known))
        return {key for key in keys if self.folded(key) not in folded}

    def members(self, value: Any, names: Sequence[Sequence[str]]) -> list[Any]:
        """For each field, the value under the first of its keys that an object has."""
        folded = None
        found = []
        for keys in names:
            if keys[0] in value:
                found.append(value[keys[0]])
                continue
            if folded is None:
                folded = {self.folded(key): item for key, item in reversed(value.items())}
            found.append(next((folded[k] for k in map(self.folded, keys) if k in folded), None))
        return found


def shape_of(data_type: DataType) -> pl.DataType:
    match data_type:
        case ArrayType(element):
            return pl.List(shape_of(element))
        case MapType(_, value):
            return pl.List(pl.Struct({"key": pl.String(), "value": shape_of(value)}))
        case StructType(fields):
            return pl.Struct({member.name: shape_of(member.type) for member in fields})
    return pl.String()


class Shaper:
    """Fits parsed JSON values to a column's type.

    A value that does not fit becomes NULL and is counted in `misfits`. Keys that match no field are
    collected in `unknown_keys`.
    """

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self.misfits = 0
        self.unknown_keys: set[str] = set()
        self._met: defaultdict[int, set[str]] = defaultdict(set)

    def _note_keys(self, value: dict[str, Any], data_type: StructType) -> None:
        met = self._met[id(data_type)]  # since hashing a type for each value would be slow
        if not met.issuperset(value):
            met.update(value)
            names = (self._keys.written(member.name) for member in data_type.fields)
            self.unknown_keys |= self._keys.others(value, names)

    def shaped(self, value: Any, data_type: DataType) -> Any:
        if value is None:
            return None
        if not is_complex(data_type):
            return _encodable(value if isinstance(value, str) else json_text(value))
        match data_type, value:
            case ArrayType(element), list():
                return [self.shaped(item, element) for item in value]
            case _, "":
                return None
            case ArrayType(element), _:
                return [self.shaped(value, element)]
            case MapType(_, item_type), dict():
                return [
                    {"key": _encodable(key), "value": self.shaped(item, item_type)}
                    for key, item in value.items()
                ]
            case StructType(fields), dict() | list():
                if isinstance(value, dict):
                    self._note_keys(value, data_type)
                    value = self._keys.members(
                        value, [[self._keys.written(f.name)] for f in fields]
                    )
                items = [*value, *[None] * len(fields)]
                return {
                    f.name: self.shaped(item, f.type)
                    for f, item in zip(fields, items, strict=False)
                }
        self.misfits += 1
        return None


def _encodable(text: str) -> str:
    """JSON may escape half of a surrogate pair, which UTF-8 cannot hold."""
    if text.isascii():
        return str(text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
