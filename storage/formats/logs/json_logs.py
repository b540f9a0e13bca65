"""Logs of JSON objects: a column for each key, and `ts`, `level` and `message` by any key."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from warre.catalog.model import TableColumn
from warre.core.errors import SemanticError
from warre.core.types.data_types import INSTANT, STRING, Field, is_complex
from warre.storage.formats.base import Fault, Inferred, LineSerDe, Parsed, ParsedColumns, value_name
from warre.storage.formats.cells.lost_cells import is_lost
from warre.storage.formats.json.inference import columns_of, telling_objects
from warre.storage.formats.json.serde import CloudTrailSerDe, JsonSerDe
from warre.storage.formats.json.shapes import Keys
from warre.storage.formats.logs import levels
from warre.storage.formats.logs.formats import CLOUD_TRAIL, JSON
from warre.storage.formats.logs.layout import READ_ONLY
from warre.storage.formats.logs.spellings import UNAMBIGUOUS, Year, parse_spelled
from warre.storage.formats.schema.zones import Zones
from warre.storage.fs.files import DataFile

ROLE_KEYS, _CODES = "log.keys.", "log.level.codes"
# The likeliest first. A slash leads into an object, where letter case counts.
_USUAL_KEYS = {
    "ts": """ts @timestamp timestamp time __realtime_timestamp eventtime @t t/$date t asctime
        datetime date timemillis time_iso8601 time_local start_time startutc _time event_time
        logtime log_time created_at created published edgestarttimestamp
        requestreceivedtimestamp timegenerated timeunixnano instant/epochSecond
        record/time/timestamp""",
    "level": """level_name level log.level log/level severity levelname loglevel log_level lvl @l
        @level severitytext severity_text priority s l record/level/name""",
    "message": """message msg @m @message @mt short_message log textpayload fields/message event
        jsonpayload/message record/message""",
}
_SYSLOG_NUMBERS = {"__realtime_timestamp", "short_message"}  # journald's and GELF's


def json_format(lines: pl.Series) -> str | None:
    if lines.head(2).str.join("").str.contains(r'\A\s*\{\s*"Records"\s*:\s*\[').any():
        return CLOUD_TRAIL
    is_spread = lines.head(3).str.join("").str.contains(r'\A\s*(?:\[\s*)?\{\s*"').any()
    is_spread = is_spread and not lines[0].rstrip().endswith("}")
    return (
        JSON if is_spread or 2 * lines.str.contains(r'\A\s*\[?\{\s*"').sum() > len(lines) else None
    )


def infer_json_log(
    format: str, files: Sequence[DataFile], properties: Mapping[str, str]
) -> Inferred:
    is_trail = format == CLOUD_TRAIL
    objects = telling_objects(files, properties, is_trail)
    inferred = columns_of(objects, properties)
    found = {f"{ROLE_KEYS}ts": "eventtime"} if is_trail else _roles(list(map(_lowered, objects)))
    roles = {role: INSTANT if role == "ts" else STRING for role in _USUAL_KEYS}
    added = [
        Field(role, own)
        for role, own in roles.items()
        if ROLE_KEYS + role in {**found, **properties}
    ]
    others = [c for c in inferred.columns if c.name not in {field.name for field in added}]
    found = {key: value for key, value in found.items() if key not in properties}
    return replace(inferred, columns=[*added, *others], properties={**inferred.properties, **found})


def _lowered(members: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in members.items()}


def _roles(objects: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """The properties that say which keys hold the time, the level and the message."""
    found: dict[str, str] = {}
    seen = set[str]().union(*objects)
    has_syslog_numbers = bool(_SYSLOG_NUMBERS & seen)
    for role, usual in _USUAL_KEYS.items():
        paths, lacking = [], objects
        for path in usual.split():
            texts = [_text_at(each, path) for each in lacking]
            values = pl.Series(texts, dtype=pl.String).drop_nulls()
            if role == "level" and len(values) and not levels.are_levels(values):
                codes = "syslog" if has_syslog_numbers else "initials" if path == "s" else "pino"
                if values.is_in(list(levels.CODES[codes])).sum() < 0.8 * len(values):
                    continue
                found[_CODES] = codes
            if len(values) and (role != "ts" or _are_times(values)):
                paths.append(path)
                lacking = [each for each, text in zip(lacking, texts, strict=True) if text is None]
        # The column must not hide a key of its name, unless that is Monolog's number for a level.
        if paths and (role in paths or role not in seen or "level_name" in paths):
            found[ROLE_KEYS + role] = ",".join(paths)
    is_wrapped = found.get(f"{ROLE_KEYS}message") == "log"  # as Docker does it
    if is_wrapped and f"{ROLE_KEYS}level" not in found and "level" not in seen:
        found |= {f"{ROLE_KEYS}level": "log", _CODES: levels.IN_MESSAGE}
    return found


def _text_at(members: Mapping[str, Any], path: str) -> str | None:
    key, _, inner = path.partition("/")
    value = members.get(key)
    if inner:
        return _text_at(value, inner) if isinstance(value, dict) else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _are_times(texts: pl.Series) -> bool:
    return 2 * pl.select(_instant(pl.lit(texts), Zones())).to_series().count() > len(texts)


def _instant(text: pl.Expr, zones: Zones) -> pl.Expr:
    return parse_spelled(text, zones, UNAMBIGUOUS, Year())


class JsonLogSerDe:
    """Reads JSON logs, whose standard columns (roles) may come from several keys.

    It wraps a JsonSerDe that has an extra text column for each of those keys.
    """

    separators = ""
    break_even = JsonSerDe.break_even

    def __init__(
        self, format: str, columns: Sequence[TableColumn], properties: Mapping[str, str]
    ) -> None:
        self._columns, self._zones = columns, Zones.of_log(properties)
        self._codes = properties.get(_CODES)
        if self._codes not in (None, levels.IN_MESSAGE, *levels.CODES):
            raise SemanticError(f"{_CODES} must be one of {', '.join(levels.CODES)}")
        inner, keys = list(columns), Keys.of(properties)
        places = {
            keys.written(column.name).lower(): place
            for place, column in enumerate(columns)
            if column.type == STRING
        }
        self._sources: dict[int, tuple[str, list[tuple[int, str]]]] = {}
        mappings = {}
        for position, column in enumerate(columns):
            role = (column.name, *column.former_names)[-1]
            if is_complex(column.type) or not (paths := properties.get(ROLE_KEYS + role)):
                continue
            self._sources[position] = role, []
            for key, _, member in (path.strip().partition("/") for path in paths.split(",")):
                if (place := places.setdefault(key.lower(), len(inner))) == len(inner):
                    inner.append(replace(column, name=f"key {place}", type=STRING, former_names=()))
                    mappings[f"mapping.key {place}"] = key
                self._sources[position][1].append((place, member))
        serde = CloudTrailSerDe if format == CLOUD_TRAIL else JsonSerDe
        self._json = serde(inner, {**properties, **mappings})

    def can_cut(self, head: bytes) -> bool:
        return self._json.can_cut(head)

    def frame(
        self, blocks: Iterator[bytes], path: str, encoding: str
    ) -> tuple[LineSerDe, Iterator[bytes]]:
        return self, self._json.frame(blocks, path, encoding)[1]

    def parse(self, lines: pl.LazyFrame, positions: Sequence[int]) -> Parsed:
        parsed = self._json.parse(lines, self._needed(positions))
        values, faults = self._derived(parsed.values, positions)
        return replace(parsed, values=values, faults={**parsed.faults, **faults})

    def scan(self, data: bytes, positions: Sequence[int]) -> ParsedColumns | None:
        scanned = self._json.scan(data, self._needed(positions))
        if not (scanned and self._sources.keys() & set(positions)):
            return scanned
        rows = pl.LazyFrame({f"read {place}": own for place, own in scanned.values.items()})
        read = {place: pl.col(f"read {place}") for place in scanned.values}
        _, values, faults = Parsed(rows, *self._derived(read, positions)).evaluate()
        return replace(scanned, values=values, faults={**scanned.faults, **faults})

    def format(self, rows: pl.DataFrame) -> pl.Series:
        raise SemanticError(READ_ONLY)

    def _needed(self, positions: Sequence[int]) -> list[int]:
        own = [position for position in positions if position not in self._sources]
        sources = (self._sources[at][1] for at in positions if at in self._sources)
        return list(dict.fromkeys([*own, *(place for each in sources for place, _ in each)]))

    def _derived(
        self, read: Mapping[int, pl.Expr], positions: Sequence[int]
    ) -> tuple[dict[int, pl.Expr], dict[Fault, pl.Expr]]:
        values, faults = {}, {}
        for position in positions:
            if position not in self._sources:
                values[position] = read[position]
                continue
            column, (role, sources) = self._columns[position], self._sources[position]
            text = pl.coalesce(_member(read[place], member) for place, member in sources)
            if role == "ts":
                values[position] = self._zones.cast(
                    _instant(text, self._zones), INSTANT, column.type
                )
                faults[Fault.of_cell(position, column)] = is_lost(
                    text, pl.col(value_name(position))
                )
                continue
            if role == "message":
                text = text.str.strip_suffix("\n")
            elif role == "level" and self._codes:
                text = levels.decoded(text, self._codes)
            values[position] = self._zones.cast(text, STRING, column.type)
        return values, faults


def _member(text: pl.Expr, path: str) -> pl.Expr:
    """The text itself or, given a `path`, that member of the JSON object in it."""
    steps = "".join(f"[{json.dumps(name)}]" for name in path.split("/"))
    return text.str.json_path_match(f"${steps}") if path else text
