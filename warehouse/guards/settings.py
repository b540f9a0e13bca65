"""The settings that are a client's own. Any other that Warre acts on is the operator's."""

from __future__ import annotations

from warre.core import settings

CLIENT_SETTINGS = (
    settings.BAD_FILES,
    settings.BOTH_BY_POSITION,
    settings.BROADCAST_JOINS,
    settings.CACHE,
    settings.COMPRESS_OUTPUT,
    settings.DECODE_PARTITION_NAMES,
    settings.DEFAULT_FILE_FORMAT,
    settings.DIALECT,
    settings.DROP_IGNORES_MISSING,
    settings.DYNAMIC_PARTITION_MODE,
    settings.DYNAMIC_PARTITIONS,
    settings.EMPTY_DYNAMIC_INSERT_FAILS,
    settings.FIXED_TIME,
    settings.GROUP_BY_POSITION,
    settings.IGNORE_ERRORS,
    settings.INTEGERS_ARE_SECONDS,
    settings.MANAGED_FILE_FORMAT,
    settings.MAX_DYNAMIC_PARTITIONS,
    settings.MERGE_CHECKS_CARDINALITY,
    settings.ONLY_COMPATIBLE_TYPES,
    settings.OPTIMIZER,
    settings.ORC_BY_POSITION,
    settings.ORDER_BY_POSITION,
    settings.OVERFLOW_FAILS,
    settings.PARQUET_BY_POSITION,
    settings.PARTITION_COLUMNS_APART,
    settings.PRINT_HEADER,
    settings.QUOTED_IDENTIFIERS,
    settings.RECORD_DELIMITER,
    settings.RECURSION_LIMIT,
    settings.REDUCERS,
    settings.REWRITES_VALUES,
    settings.SCHEMA_EVOLUTION,
    settings.SHORT_BOOLEANS,
    settings.SUBSTITUTE_VARIABLES,
    settings.TIME_ZONE,
)
