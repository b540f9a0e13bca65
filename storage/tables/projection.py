"""Athena's partition projection: a template says which folders are a table's partitions."""

from __future__ import annotations

import os
import re
from datetime import UTC, datetime

from warre.catalog.model import LocationKind, PartitionValues, Table, TableKind
from warre.core.errors import SemanticError
from warre.storage.fs.filesystem import normal_path
from warre.storage.fs.paths import is_absolute
from warre.storage.interface.partition_names import canonical_partition_value, unescape_name
from warre.storage.tables.projected_values import projected_values

TEMPLATE = "storage.location.template"

_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")


def is_projected(table: Table) -> bool:
    enabled = _properties(table).get("projection.enabled", "")
    return enabled.strip().lower() == "true" and bool(table.partition_columns)


def is_projection_key(key: str) -> bool:
    return key.lower().startswith("projection.") or key.lower() == TEMPLATE


def template_folders(table: Table) -> list[str]:
    """Where a template puts the partitions, which need not be in the table's location."""
    template = _properties(table).get(TEMPLATE)
    return [_divided(template)[0]] if template and is_projected(table) else []


class Projection:
    """Athena-style partition projection. All its partitions are below the folder `top`.

    The constructor validates the table's properties.
    """

    def __init__(self, table: Table) -> None:
        import regex

        if table.kind is not TableKind.EXTERNAL or table.location_kind is not LocationKind.FOLDER:
            raise SemanticError("partition projection is for an external table over a folder")
        properties, now = _properties(table), datetime.now(UTC).replace(tzinfo=None)
        self._columns = table.partition_columns
        self._values = [projected_values(column, properties, now) for column in self._columns]
        self.follows_clock = any(values.follows_clock for values in self._values)
        self._is_escaped = not properties.get(TEMPLATE)
        if self._is_escaped:
            self.top = table.location
            self.template = "/".join(f"{c.name}=${{{c.name}}}" for c in self._columns)
        else:
            self.top, self.template = _divided(properties[TEMPLATE])
        self._pattern = regex.compile(self._shape())

    def values_at(self, folder: str) -> PartitionValues | None:
        """The partition values of a folder, or None if it is not a partition."""
        if not (match := self._pattern.fullmatch(self._below_top(folder))):
            return None
        found = []
        for place, (column, values) in enumerate(zip(self._columns, self._values, strict=True)):
            if (text := values.value_of(match[f"key{place}"])) is None:
                return None
            try:
                text.encode()  # a name need not be UTF-8, and a value must be
                found.append(canonical_partition_value(text, column.type))
            except (SemanticError, UnicodeEncodeError):
                return None
        return tuple(found)

    def may_lead_to_partition(self, folder: str) -> bool:
        return bool(self._pattern.fullmatch(self._below_top(folder) + "/", partial=True))

    def _below_top(self, folder: str) -> str:
        below = folder.removeprefix(self.top.rstrip("/") + "/")
        return unescape_name(below) if self._is_escaped else below

    def _shape(self) -> str:
        names = [column.name for column in self._columns]
        parts, seen = [], set()
        for index, part in enumerate(_PLACEHOLDER.split(self.template)):
            if index % 2 == 0:
                parts.append(f"(?i:{re.escape(part)})" if self._is_escaped else re.escape(part))
                continue
            if part.lower() not in names:
                raise SemanticError(f"{TEMPLATE} has ${{{part}}}, which is no partition column")
            place = names.index(part.lower())
            first_use = f"(?P<key{place}>{self._values[place].shape})"
            parts.append(f"(?P=key{place})" if place in seen else first_use)
            seen.add(place)
        if missing := [name for place, name in enumerate(names) if place not in seen]:
            raise SemanticError(f"{TEMPLATE} needs ${{{missing[0]}}}")
        return "".join(parts)


def _divided(template: str) -> tuple[str, str]:
    """The folder above the first placeholder, and the rest."""
    if not is_absolute(template):
        raise SemanticError(f"{TEMPLATE} must be an absolute path or a URL, not {template!r}")
    template = normal_path(template)
    top = os.path.dirname(template.partition("${")[0])
    return top, template.removeprefix(top).lstrip("/")


def _properties(table: Table) -> dict[str, str]:
    return {key.lower(): text for key, text in table.properties.items()}
