"""Replays a checkpoint and the commits after it, to find a version's live files and metadata."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from warre.storage.fs.filesystem import for_each
from warre.storage.lake.delta.log import (
    Action,
    Segment,
    log_folder,
    naming_damage,
    read_actions,
    resolved,
    usable,
)
from warre.storage.lake.metadata import read_whole

_VECTOR = pl.Struct(
    {
        "storageType": pl.String,
        "pathOrInlineDv": pl.String,
        "offset": pl.Int64,
        "sizeInBytes": pl.Int64,
        "cardinality": pl.Int64,
    }
)
_ENTRIES = pl.List(pl.Struct({"key": pl.String, "value": pl.String}))
_FILES = pl.Schema(
    {
        "path": pl.String(),
        "size": pl.Int64(),
        "partitionValues": _ENTRIES,
        "stats": pl.String(),
        "deletionVector": _VECTOR,
    }
)
_SINGLE_ACTIONS = ("protocol", "metaData", "sidecar")

_FileKey = tuple[str, str | None, int | None]


@dataclass
class Replay:
    """A file is known by its path and its deletion vector, so a new vector replaces an entry.

    `allowed` sees the path of each file of the log before it is read.
    """

    location: str
    allowed: Callable[[str], str]
    protocol: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    paths_read: list[str] = field(default_factory=list)
    _stored: list[pl.DataFrame] = field(default_factory=list)
    _changed: dict[_FileKey, dict[str, Any] | None] = field(default_factory=dict)

    def run(self, segment: Segment) -> None:
        self._read(segment.checkpoint)
        self._read(segment.commits)

    def live_files(self) -> pl.DataFrame:
        """The fields of their `add` actions, with whole paths."""
        stored = pl.concat([_FILES.to_frame(), *self._stored])
        if self._changed and self._stored:
            vector = pl.col("deletionVector").struct
            keys = [pl.col("path"), vector["pathOrInlineDv"], vector["offset"]]
            changed = pl.DataFrame(list(self._changed), stored.select(keys).schema, orient="row")
            stored = stored.join(
                changed,
                how="anti",
                left_on=keys,
                right_on=changed.columns,
                nulls_equal=True,
                maintain_order="left",
            )
        return pl.concat([stored, pl.DataFrame(list(filter(None, self._changed.values())), _FILES)])

    def _read(self, paths: Iterable[str]) -> None:
        paths = list(map(self.allowed, paths))
        self.paths_read += paths
        for path, (actions, files) in zip(paths, for_each(self._load, paths), strict=True):
            self._stored += files
            with naming_damage(path):
                sidecars = [each["sidecar"]["path"] for each in actions if "sidecar" in each]
                folder = f"{log_folder(self.location)}/_sidecars"
                sidecars = [usable(resolved(each, folder)) for each in sidecars]
                for action in actions:
                    self._apply(action)
            self._read(each for each in dict.fromkeys(sidecars) if each not in self.paths_read)

    def _load(self, path: str) -> tuple[list[Action], list[pl.DataFrame]]:
        if path.endswith(".json"):
            return read_actions(path), []
        data = read_whole(path)
        with naming_damage(path):
            rows = pl.scan_parquet(io.BytesIO(data))
            schema = rows.collect_schema()
            actions = [
                action
                for kind in _SINGLE_ACTIONS
                if kind in schema
                for action in rows.select(kind).drop_nulls().collect().to_dicts()
            ]
            return actions, [self._added(rows, schema["add"])] if "add" in schema else []

    def _added(self, rows: pl.LazyFrame, stored: Any) -> pl.DataFrame:
        """A checkpoint's files. Their statistics may be text, a struct, or absent."""
        add, types = pl.col("add").struct, stored.to_schema()
        texts = [add["stats"]] if "stats" in types else []
        if "stats_parsed" in types:
            texts.append(_as_json(add["stats_parsed"], types["stats_parsed"]))
        vector: pl.Expr = pl.lit(None, _VECTOR)
        if "deletionVector" in types:
            given = add["deletionVector"]
            members = (given.struct[each.name].cast(each.dtype) for each in _VECTOR.fields)
            vector = pl.when(given.is_not_null()).then(pl.struct(members))
        files = rows.filter(add["path"].is_not_null()).select(
            add["path"],
            add["size"],
            add["partitionValues"].map.entries(),
            stats=pl.coalesce(*texts, pl.lit(None, pl.String)),
            deletionVector=vector,
        )
        found = files.cast(_FILES).collect()
        paths = [resolved(path, self.location) for path in found["path"]]
        return found.with_columns(path=pl.Series(paths, dtype=pl.String))

    def _apply(self, action: Action) -> None:
        if add := action.get("add"):
            key, values = self._key(add), add.get("partitionValues") or {}
            entries = [{"key": name, "value": value} for name, value in values.items()]
            self._changed[key] = add | {"path": key[0], "partitionValues": entries}
        elif remove := action.get("remove"):
            self._changed[self._key(remove)] = None
        self.protocol = action.get("protocol") or self.protocol
        self.metadata = action.get("metaData") or self.metadata

    def _key(self, file: dict[str, Any]) -> _FileKey:
        vector = file.get("deletionVector") or {}
        path = resolved(file["path"], self.location)
        return path, vector.get("pathOrInlineDv"), vector.get("offset")


def _as_json(statistics: pl.Expr, stored: Any) -> pl.Expr:
    """Only the figures of plain columns, which are all that a scan can use."""
    parts = []
    for part in stored.fields:
        value = statistics.struct[part.name]
        if part.name == "numRecords":
            parts.append(value)
        elif part.name in ("minValues", "maxValues"):
            plain = [
                f for f in part.dtype.fields if not f.dtype.is_nested() and f.dtype != pl.Binary
            ]
            texts = [value.struct[each.name].cast(pl.String) for each in plain]
            parts += [pl.struct(texts).alias(part.name)] if texts else []
    return pl.struct(parts).struct.json_encode() if parts else pl.lit(None, pl.String)
