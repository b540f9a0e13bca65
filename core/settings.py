"""A session's settings. A key that changes results is honoured or refused; the rest are kept."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from warre.core import machine
from warre.core import setting_parsers as parsers
from warre.core.dialects import SESSION_DIALECTS, WARRE, Dialect
from warre.core.errors import SemanticError, Unsupported, unknown_name

T = TypeVar("T")

_ENGINE_PREFIXES = ("hive.", "mapred.", "mapreduce.", "tez.")

FIXED = {
    "hive.autogen.columnalias.prefix.includefuncname": "false",
    "hive.autogen.columnalias.prefix.label": "_c",
    "hive.compat": "0.12",
    "hive.default.nulls.last": "false",
    "hive.default.serde": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
    "hive.exec.default.partition.name": "__HIVE_DEFAULT_PARTITION__",
    "hive.fetch.output.serde": "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe",
    "hive.insert.into.external.tables": "true",
    "hive.script.recordreader": "org.apache.hadoop.hive.ql.exec.TextRecordReader",
    "hive.script.recordwriter": "org.apache.hadoop.hive.ql.exec.TextRecordWriter",
    "hive.script.serde": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
    "hive.transform.escape.input": "false",
    "hive.typecheck.on.insert": "true",
    "mapreduce.input.linerecordreader.line.maxlength": "2147483647",
    "mapreduce.input.pathfilter.class": "",
}
"""Hive's keys that change results, each with the only value that Warre supports."""


@dataclass(frozen=True)
class Setting(Generic[T]):
    """`parse` raises ValueError with what it expects. Declaring a setting makes it known."""

    key: str
    parse: Callable[[str], T]
    unset: str | Callable[[], object]
    help: str
    aliases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        KNOWN.update(dict.fromkeys((self.key, *self.aliases), self))

    def default_text(self) -> str:
        return self.unset if isinstance(self.unset, str) else str(self.unset())

    def default(self) -> T:
        return self.parse(self.default_text())


KNOWN: dict[str, Setting[Any]] = {}


class Settings:
    """`texts` holds what has been set. RESET goes back to the texts given here."""

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self.texts: dict[str, str] = {}
        self.other_dialect: Dialect | None = None  # of stored SQL, if it is not the session's
        for key, text in (texts or {}).items():
            self.set(key, text)
        self._initial = dict(self.texts)

    def __getitem__(self, setting: Setting[T]) -> T:
        return setting.parse(self._text(setting))

    @property
    def dialect(self) -> Dialect:
        return self.other_dialect or self._session_dialect

    @property
    def _session_dialect(self) -> Dialect:
        return DIALECT.parse(self.texts[DIALECT.key]) if DIALECT.key in self.texts else WARRE

    def in_dialect(self, dialect: Dialect) -> Settings:
        """The same settings, for stored SQL that was written in that dialect."""
        settings = copy.copy(self)
        settings.other_dialect = None if dialect == self._session_dialect else dialect
        return settings

    def for_files(self) -> dict[str, str]:
        """The settings that readers and writers see, as defaults for a table's properties."""
        flags = (PARQUET_BY_POSITION, ORC_BY_POSITION, SHORT_BOOLEANS, COMPRESS_OUTPUT)
        texts = {flag.key: "true" for flag in flags if self[flag]}
        if delimiter := self[RECORD_DELIMITER]:
            texts[RECORD_DELIMITER.key] = delimiter
        return texts | {
            TIME_ZONE.key: self[TIME_ZONE],
            MACHINE_ZONE_KEY: parsers.machine_time_zone(),
            DIALECT.key: self.dialect.name,
        }

    def text_of(self, key: str) -> str | None:
        """The value as SET shows it, or None if the key has none."""
        if setting := KNOWN.get(key.lower()):
            return self._text(setting)
        return self.texts.get(key, FIXED.get(key.lower()))

    def set(self, key: str, text: str) -> None:
        _check_fixed(key, text)
        _refuse_endpoint(key)
        _refuse_foreign_zone(key, self.dialect)
        if setting := KNOWN.get(key.lower()):
            try:
                setting.parse(text)
            except ValueError as error:
                raise SemanticError(f"{key} must be {error}, not {text!r}") from None
        self.texts[_stored_key(key)] = text

    def reset(self, keys: Sequence[str] = ()) -> None:
        """Reset these settings, or with no keys all except user-defined ones.

        Scripts use user-defined keys as variables.
        """
        engine_keys = [
            key for key in self.texts if key in KNOWN or key.startswith(_ENGINE_PREFIXES)
        ]
        for key in [_stored_key(key) for key in keys] or engine_keys:
            self.texts.pop(key, None)
            if key in self._initial:
                self.texts[key] = self._initial[key]

    def _text(self, setting: Setting[Any]) -> str:
        if setting.key in self.texts:
            return self.texts[setting.key]
        return self.dialect.implied_settings.get(setting.key) or setting.default_text()


def _stored_key(key: str) -> str:
    if setting := KNOWN.get(key.lower()):
        return setting.key
    if key.lower().startswith("warre."):
        raise unknown_name("setting", key, KNOWN)
    return key


def _check_fixed(key: str, text: str) -> None:
    only = FIXED.get(key.lower(), text)
    if text != only and not (only in ("true", "false") and text.lower() == only):
        remedy = f"it can only be {only}" if only else "it cannot be set"
        raise Unsupported(f"{key}={text} is not supported; {remedy}")


def _refuse_endpoint(key: str) -> None:
    """Refuse a store's endpoint. If it were ignored, rows would go to the public cloud instead."""
    variables = {
        r"fs\.s3[an]?\.(bucket\..+\.)?endpoint": "AWS_ENDPOINT_URL",
        r"fs\.gs\.storage\.root\.url": "STORAGE_EMULATOR_HOST",
        r"fs\.azure\.abfs\.endpoint": "AZURE_STORAGE_ENDPOINT",
    }
    for pattern, variable in variables.items():
        if re.fullmatch(pattern, key, re.IGNORECASE):
            raise Unsupported(f"{key} is not supported; put the address in ${variable}")


def _refuse_foreign_zone(key: str, dialect: Dialect) -> None:
    """Refuse other engines' time zone settings. If one were ignored, every time would be off."""
    is_zone = key.lower() in ("timezone", "time_zone", "spark.sql.session.timezone")
    if is_zone and dialect.rejects_likely_mistakes:
        raise Unsupported(
            f"{key} is not supported; write SET TIME ZONE 'name', or hivevar:{key} for a variable"
        )


@cache
def _half_the_memory() -> int:
    return machine.memory() // 2


_cores = cache(machine.cores)

# Resources

MEMORY = Setting(
    "warre.memory",
    parsers.size,
    _half_the_memory,
    "The budget for a query; by default half of what the machine or container has.",
)
WORKERS = Setting(
    "warre.workers",
    parsers.count(4096),
    _cores,
    "Tasks that run at once; by default the cores that the machine or container has.",
)
SCRATCH_SIZE = Setting(
    "warre.scratch.size",
    parsers.unless("auto", parsers.size),
    "auto",
    "The most disk that a query's spilled rows take; `auto` is three quarters of what is free.",
)
SPLIT_SIZE = Setting(
    "warre.split.size",
    parsers.unless("auto", parsers.size),
    "auto",
    "Input bytes for one map task; `auto` chooses from the budget and the format.",
)
BAD_FILES = Setting(
    "warre.bad.files",
    parsers.fail_or_skip,
    "fail",
    "`skip` leaves out, and lists, files that are damaged or of another format.",
)
REDUCERS = Setting(
    "mapreduce.job.reduces",
    parsers.reducers,
    "-1",
    "A fixed number of reducers; `-1` chooses from the size of their input.",
    aliases=("mapred.reduce.tasks",),
)
BROADCAST_JOINS = Setting(
    "hive.auto.convert.join", parsers.flag, "true", "`false` forces shuffle joins."
)
OPTIMIZER = Setting("warre.optimizer", parsers.switch, "on", "`off` runs plans as written.")
REWRITES_TO_VIEWS = Setting(
    "hive.materializedview.rewriting",
    parsers.flag,
    "true",
    "`false` keeps a query from reading a materialized view that it does not name.",
)
CACHE = Setting(
    "warre.cache",
    parsers.switch,
    "on",
    "`off` neither reads nor fills the caches of columns and of text.",
)
CACHE_SIZE = Setting(
    "warre.cache.size", parsers.size, "4GB", "The most disk that the cache of parsed text takes."
)
TRASH_AGE = Setting(
    "warre.trash.age", parsers.seconds, "7d", "How long the trash keeps the files that Warre wrote."
)
TRASH_SIZE = Setting(
    "warre.trash.size", parsers.size, "10GB", "Beyond this much of them, the oldest go sooner."
)

# The cluster

CLUSTER = Setting(
    "warre.cluster",
    parsers.unless("none", parsers.scheduler),
    "none",
    "The address of a Dask scheduler, whose workers then run the tasks.",
)
SCRATCH = Setting(
    "warre.scratch",
    parsers.unless("none", parsers.folder_or_url),
    "none",
    "A folder or bucket for a cluster's shuffle files; `none` keeps them in the warehouse.",
)
CLUSTER_WAIT = Setting(
    "warre.cluster.wait",
    parsers.seconds,
    "30s",
    "How long a statement waits while there is no worker.",
)
SPECULATION = Setting(
    "warre.cluster.speculation",
    parsers.switch,
    "on",
    "`off` gives a straggling task no second attempt.",
)

# What queries mean

DIALECT = Setting(
    "warre.dialect",
    parsers.choice(**SESSION_DIALECTS),
    WARRE.name,
    "`hive` gives Hive 3.1's own meaning to SQL, and makes `hive` the default of `warre.overflow`. "
    "`trino`, or `athena`, takes Trino's queries.",
)
OVERFLOW_FAILS = Setting(
    "warre.overflow",
    parsers.choice(error=True, hive=False),
    "error",
    "`hive` lets integers wrap and decimals become NULL where `error` fails the query.",
)
MACHINE_ZONE_KEY = "warre.machine.time.zone"  # no setting: only `for_files` gives it
TIME_ZONE = Setting(
    "hive.local.time.zone",
    parsers.time_zone,
    "LOCAL",
    "The zone in which instants are shown, and whose clock a plain TIMESTAMP is; "
    "`LOCAL` is the machine's.",
)
INTEGERS_ARE_SECONDS = Setting(
    "hive.int.timestamp.conversion.in.seconds",
    parsers.flag,
    "false",
    "An integer cast to TIMESTAMP counts seconds, and not milliseconds.",
)
REWRITES_VALUES = Setting(
    "hive.cbo.enable",
    parsers.flag,
    "true",
    "`false` keeps the trailing zeros of decimal constants, and gives `avg` of decimals just four "
    "more places.",
)
FIXED_TIME = Setting(
    "hive.test.currenttimestamp",
    parsers.unless("now", parsers.timestamp),
    "now",
    "A fixed value for `current_timestamp` and `current_date`.",
)
GROUP_BY_POSITION = Setting(
    "hive.groupby.position.alias", parsers.flag, "true", "`GROUP BY 1` means the first column."
)
ORDER_BY_POSITION = Setting(
    "hive.orderby.position.alias", parsers.flag, "true", "`ORDER BY 1` means the first column."
)
BOTH_BY_POSITION = Setting(
    "hive.groupby.orderby.position.alias",
    parsers.flag,
    "false",
    "`true` turns on both of the above.",
)
MOST_ROUNDS = 100_000
RECURSION_LIMIT = Setting(
    "warre.recursion.limit",
    parsers.count(MOST_ROUNDS),
    "1000",
    "Fails a WITH RECURSIVE query that adds rows for more rounds than this.",
)
QUOTED_IDENTIFIERS = Setting(
    "hive.support.quoted.identifiers",
    parsers.choice(column=True, none=False),
    "column",
    "`none` reads a name in backticks as a regex that selects columns.",
)

# Tables and scripts

DEFAULT_FILE_FORMAT = Setting(
    "hive.default.fileformat",
    parsers.unless("none", parsers.file_format),
    "none",
    "The format of a table with no STORED AS.",
)
MANAGED_FILE_FORMAT = Setting(
    "hive.default.fileformat.managed",
    parsers.unless("none", parsers.file_format),
    "none",
    "The same for managed tables alone; it comes first.",
)
DYNAMIC_PARTITIONS = Setting(
    "hive.exec.dynamic.partition",
    parsers.flag,
    "true",
    "`false` fails an INSERT that gives some partition column no value.",
)
DYNAMIC_PARTITION_MODE = Setting(
    "hive.exec.dynamic.partition.mode",
    str.lower,
    "nonstrict",
    "`strict` fails an INSERT that gives no partition column a value.",
)
MAX_DYNAMIC_PARTITIONS = Setting(
    "hive.exec.max.dynamic.partitions",
    parsers.unless("none", parsers.count(2**31)),
    "none",
    "Fails an INSERT that writes more dynamic partitions than this.",
)
EMPTY_DYNAMIC_INSERT_FAILS = Setting(
    "hive.error.on.empty.partition",
    parsers.flag,
    "false",
    "`true` fails an INSERT into dynamic partitions that has no rows.",
)
MERGE_CHECKS_CARDINALITY = Setting(
    "hive.merge.cardinality.check",
    parsers.flag,
    "true",
    "`false` lets a MERGE update a row once for each source row that matches it.",
)
SHORT_BOOLEANS = Setting(
    "hive.lazysimple.extended_boolean_literal",
    parsers.flag,
    "false",
    "Delimited text may spell a boolean `t`, `f`, `1` or `0`. It is a table property too.",
)
PARQUET_BY_POSITION = Setting(
    "parquet.column.index.access",
    parsers.flag,
    "false",
    "Matches the columns of other writers' Parquet files by position.",
)
ORC_BY_POSITION = Setting(
    "orc.force.positional.evolution", parsers.flag, "false", "The same for ORC files."
)
RECORD_DELIMITER = Setting(
    "textinputformat.record.delimiter",
    str,
    "",
    "What ends a record of the text that is read, in place of a line ending. "
    "It is a table property too.",
)
COMPRESS_OUTPUT = Setting(
    "hive.exec.compress.output", parsers.flag, "false", "Text files are written with gzip."
)
DROP_IGNORES_MISSING = Setting(
    "hive.exec.drop.ignorenonexistent",
    parsers.flag,
    "true",
    "`false` fails a DROP of a missing table, partition or function that lacks IF EXISTS.",
)
ONLY_COMPATIBLE_TYPES = Setting(
    "hive.metastore.disallow.incompatible.col.type.changes",
    parsers.flag,
    "true",
    "`false` lets ALTER TABLE give a column a type that may not hold its values.",
)
SCHEMA_EVOLUTION = Setting(
    "hive.exec.schema.evolution",
    parsers.flag,
    "true",
    "`false` lets ALTER TABLE reorder or drop an ORC table's columns, or change its format.",
)
DECODE_PARTITION_NAMES = Setting(
    "hive.decode.partition.name", parsers.flag, "false", "SHOW PARTITIONS prints `a/b` for `a%2Fb`."
)
PARTITION_COLUMNS_APART = Setting(
    "hive.display.partition.cols.separately",
    parsers.flag,
    "true",
    "DESCRIBE lists the partition columns again under a heading.",
)
SUBSTITUTE_VARIABLES = Setting(
    "hive.variable.substitute", parsers.flag, "true", "`false` leaves `${name}` as it is written."
)
PRINT_HEADER = Setting(
    "hive.cli.print.header",
    parsers.flag,
    "false",
    "The command prints column names above the rows.",
)
IGNORE_ERRORS = Setting(
    "hive.cli.errors.ignore",
    parsers.flag,
    "false",
    "The command goes on after a failure, as with `--force`.",
)
