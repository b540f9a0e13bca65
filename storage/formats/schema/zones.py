"""How a file's times land in columns. One whose zone is known is an instant, any other a clock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from warre.core.dialects import STORED_DIALECTS, WARRE, Dialect
from warre.core.errors import SemanticError
from warre.core.settings import DIALECT, MACHINE_ZONE_KEY, TIME_ZONE
from warre.core.types.data_types import INSTANT, DataType
from warre.core.values.casts import cast
from warre.core.values.text_forms import parse_field
from warre.core.values.time_zones import offset_name, strict_zone
from warre.storage.formats.schema.calendars import Calendar

LOG_ZONE = "log.time.zone"


@dataclass(frozen=True)
class Zones:
    """Instants are `shown` in one zone by plain columns, and clocks are `assumed` to be in another.

    If a file names its `writer`'s zone, all its times are in UTC and stand for that zone's clocks.
    Times that may be too early or too late to read as they are stored have a `calendar`.
    """

    shown: str = "UTC"
    assumed: str = "UTC"
    writer: str | None = None
    dialect: Dialect = WARRE
    calendar: Calendar | None = None

    @classmethod
    def of(cls, properties: Mapping[str, str]) -> Zones:
        """Build from table properties that include the session's `Settings.for_files`."""
        session = properties.get(TIME_ZONE.key, "UTC")
        dialect = STORED_DIALECTS.get(properties.get(DIALECT.key, ""), WARRE)
        shown = session if dialect.times_are_instants else "UTC"
        return cls(shown, _declared_zone(properties) or session, dialect=dialect)

    @classmethod
    def of_log(cls, properties: Mapping[str, str]) -> Zones:
        """The zones for a log, whose times default to the machine's zone, not the session's."""
        assumed = _declared_zone(properties) or properties.get(MACHINE_ZONE_KEY, "UTC")
        return cls(properties.get(TIME_ZONE.key, "UTC"), assumed)

    def written_in(self, zone: str | None) -> Zones:
        return replace(self, shown=zone, writer=zone) if zone else self

    def cast(self, value: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
        return cast(value, source, target, self._zone_for(target), self.dialect)

    def parse(self, text: pl.Expr, data_type: DataType) -> pl.Expr:
        """A primitive from its text in a field."""
        return parse_field(text, data_type, self._zone_for(data_type), self.dialect)

    def _zone_for(self, target: DataType) -> str:
        return self.assumed if target is INSTANT else self.shown


def _declared_zone(properties: Mapping[str, str]) -> str | None:
    name = properties.get(LOG_ZONE)
    if name is not None and strict_zone(name) is None:
        raise SemanticError(
            f"{LOG_ZONE} must be a time zone such as UTC, Europe/Paris or +08:00, not {name!r}"
        )
    return name and offset_name(name)
