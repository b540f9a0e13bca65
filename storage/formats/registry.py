"""The file formats and SerDes that exist, under Hive's class names.

A new one is a module that meets a protocol of `base.py`, and a line in a table here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from warre.catalog.model import Format, Partition, Table, TableColumn
from warre.core.errors import StorageError, TransientIOError, Unsupported, unknown_name
from warre.core.user_serdes import LoadSerDe
from warre.storage.formats.base import FileFormat, Infer, LineSerDe
from warre.storage.formats.samples import sample_of
from warre.storage.formats.serdes.python import is_python, python_format
from warre.storage.formats.text.format import TextFormat
from warre.storage.fs.files import DataFile
from warre.storage.table_formats import lake_kind, lake_kind_named

if TYPE_CHECKING:
    from warre.storage.formats.schema.mapped_columns import ColumnMapping

Columns = Sequence[TableColumn]
Properties = Mapping[str, str]

_HIVE = "org.apache.hadoop.hive"

TEXT = Format(
    f"{_HIVE}.serde2.lazy.LazySimpleSerDe",
    "org.apache.hadoop.mapred.TextInputFormat",
    f"{_HIVE}.ql.io.HiveIgnoreKeyTextOutputFormat",
)
PARQUET = Format(
    f"{_HIVE}.ql.io.parquet.serde.ParquetHiveSerDe",
    f"{_HIVE}.ql.io.parquet.MapredParquetInputFormat",
    f"{_HIVE}.ql.io.parquet.MapredParquetOutputFormat",
)
ORC = Format(
    f"{_HIVE}.ql.io.orc.OrcSerde",
    f"{_HIVE}.ql.io.orc.OrcInputFormat",
    f"{_HIVE}.ql.io.orc.OrcOutputFormat",
)
AVRO = Format(
    f"{_HIVE}.serde2.avro.AvroSerDe",
    f"{_HIVE}.ql.io.avro.AvroContainerInputFormat",
    f"{_HIVE}.ql.io.avro.AvroContainerOutputFormat",
)
SEQUENCE_FILE = Format(
    TEXT.serde,
    "org.apache.hadoop.mapred.SequenceFileInputFormat",
    f"{_HIVE}.ql.io.HiveSequenceFileOutputFormat",
)
CSV = Format("warre.CsvSerDe", TEXT.input_format, TEXT.output_format)
JSON = Format(f"{_HIVE}.serde2.JsonSerDe", TEXT.input_format, TEXT.output_format)
LOG = Format("warre.LogSerDe", TEXT.input_format, TEXT.output_format)

REGEX_SERDE = f"{_HIVE}.serde2.RegexSerDe"

_CLOUD_TRAIL = "com.amazon.emr.cloudtrail.CloudTrailInputFormat"
_GROK_SERDE = "com.amazonaws.glue.serde.GrokSerDe"
_JSON_SERDES = (
    JSON.serde,
    "org.apache.hive.hcatalog.data.JsonSerDe",
    "org.openx.data.jsonserde.JsonSerDe",
    "com.amazon.emr.hive.serde.CloudTrailSerde",
)

_STORED_AS = {
    "csv": CSV,
    "json": JSON,
    "jsonfile": JSON,
    "textfile": TEXT,
    "parquet": PARQUET,
    "parquetfile": PARQUET,
    "orc": ORC,
    "orcfile": ORC,
    "avro": AVRO,
    "avrofile": AVRO,
    "sequencefile": SEQUENCE_FILE,
    "log": LOG,
}
_ONLY_IN_HIVE = ("rcfile",)

# Either its SerDe or its input format selects a self-describing format. The classes are given by
# name and imported on first use, so that queries of other formats start sooner.
_PARQUET_CLASS = "warre.storage.formats.parquet.format:ParquetFormat"
_ORC_CLASS = "warre.storage.formats.orc.format:OrcFormat"
_AVRO_CLASS = "warre.storage.formats.avro.format:AvroFormat"
_FILE_FORMATS = {
    PARQUET.serde: _PARQUET_CLASS,
    PARQUET.input_format: _PARQUET_CLASS,
    "parquet.hive.serde.ParquetHiveSerDe": _PARQUET_CLASS,
    ORC.serde: _ORC_CLASS,
    ORC.input_format: _ORC_CLASS,
    AVRO.serde: _AVRO_CLASS,
    AVRO.input_format: _AVRO_CLASS,
}


@cache
def _line_serdes() -> dict[str, Callable[[Columns, Properties], LineSerDe]]:
    """Imported on first use, so that queries of other formats start sooner."""
    from warre.storage.formats.csv.serde import named_csv_serde, open_csv_serde
    from warre.storage.formats.json.serde import JsonSerDe
    from warre.storage.formats.logs.serde import log_serde
    from warre.storage.formats.serdes.delimited import DelimitedSerDe, MultiDelimitSerDe
    from warre.storage.formats.serdes.grok import GrokSerDe
    from warre.storage.formats.serdes.regex import RegexSerDe

    return {
        TEXT.serde: DelimitedSerDe,
        f"{_HIVE}.serde2.MultiDelimitSerDe": MultiDelimitSerDe,
        f"{_HIVE}.contrib.serde2.MultiDelimitSerDe": MultiDelimitSerDe,
        f"{_HIVE}.serde2.OpenCSVSerde": open_csv_serde,
        "com.bizo.hive.serde.csv.CSVSerde": open_csv_serde,
        CSV.serde: named_csv_serde,
        **dict.fromkeys(_JSON_SERDES, JsonSerDe),
        REGEX_SERDE: RegexSerDe,
        f"{_HIVE}.contrib.serde2.RegexSerDe": RegexSerDe,
        _GROK_SERDE: GrokSerDe,
        LOG.serde: log_serde,
    }


@cache
def _inferences() -> dict[str, Infer]:
    """The SerDes whose tables need no list of columns."""
    from warre.storage.formats.avro.format import avro_fields
    from warre.storage.formats.csv.inference import infer_csv
    from warre.storage.formats.json.inference import infer_json, infer_trail
    from warre.storage.formats.logs.recognition import infer_log
    from warre.storage.formats.orc.format import orc_fields
    from warre.storage.formats.parquet.format import parquet_fields
    from warre.storage.formats.schema.merging import from_schemas

    return {
        PARQUET.serde: _sampling(from_schemas(parquet_fields)),
        "parquet.hive.serde.ParquetHiveSerDe": _sampling(from_schemas(parquet_fields)),
        ORC.serde: _sampling(from_schemas(orc_fields)),
        AVRO.serde: _sampling(from_schemas(avro_fields)),
        LOG.serde: infer_log,
        CSV.serde: infer_csv,
        **dict.fromkeys(_JSON_SERDES, infer_json),
        _CLOUD_TRAIL: infer_trail,
    }


def _sampling(infer: Infer) -> Infer:
    return lambda files, properties: infer(sample_of(files), properties)


def stored_as_names() -> list[str]:
    return list(_STORED_AS)


def stored_as(name: str) -> Format:
    if format := _STORED_AS.get(name.lower()):
        return format
    if kind := lake_kind_named(name):
        return kind.format
    if name.lower() in _ONLY_IN_HIVE:
        raise Unsupported(f"STORED AS {name.upper()}; use PARQUET, ORC, AVRO or TEXTFILE")
    raise unknown_name("file format", name, _STORED_AS)


def check_format(format: Format, columns: Columns, table_properties: Properties) -> None:
    """Raise if a table so defined could not be read."""
    _bind(format, "", columns, table_properties)


def schema_columns(format: Format, table_properties: Properties) -> Columns | None:
    """The columns that a table's properties dictate, if they do. They are numbered from 1."""
    if _self_describing(format) != _AVRO_CLASS:
        return None
    from warre.storage.formats.avro.schema import declared_columns

    return declared_columns({**format.properties, **table_properties})


def inference_for(format: Format) -> Infer | None:
    return _inferences().get(format.input_format) or _inferences().get(format.serde)


def check_contents(file: DataFile, format: Format) -> None:
    """Raise if a file is plainly of another format. Any SerDe of text takes any text."""
    plain = SEQUENCE_FILE if format.input_format == SEQUENCE_FILE.input_format else TEXT
    _bind(format if _self_describing(format) else plain, "", (), {}).check(file)


def is_of_format(file: DataFile, format: Format) -> bool:
    try:
        check_contents(file, format)
    except TransientIOError:
        raise
    except StorageError:
        return False
    return True


def file_format(
    table: Table,
    partition: Partition | None = None,
    settings: Properties | None = None,
    load_serde: LoadSerDe | None = None,
) -> FileFormat:
    """The reader and writer of a partition's files, or of those that the table writes now."""
    owner = partition or table
    # Files of every age are read by the table's Avro schema of today.
    avro = {key: text for key, text in table.format.properties.items() if key.startswith("avro.")}
    properties = {**(settings or {}), **owner.format.properties, **avro, **table.properties}
    return _bind(owner.format, table.id, owner.columns, properties, load_serde)


def mapped_format(format: Format, mapping: ColumnMapping, settings: Properties) -> FileFormat:
    """The reader of Parquet, ORC or Avro files whose columns a table format names."""
    from warre.storage.formats.schema.mapped_columns import MappedColumns
    from warre.storage.formats.schema.zones import Zones

    # The table's metadata says which times are instants. Spark's INT96 does not, and is in UTC.
    known = MappedColumns("", (), Zones(dialect=Zones.of(settings).dialect), mapping=mapping)
    bound: FileFormat = resolve_name(_FILE_FORMATS[format.serde])("", (), settings, known)
    return bound


def _bind(
    format: Format,
    table_id: str,
    columns: Columns,
    table_properties: Properties,
    load_serde: LoadSerDe | None = None,
) -> FileFormat:
    properties = {**format.properties, **table_properties}
    if kind := lake_kind(format):
        raise Unsupported(f"this is not supported for {kind.title} tables")
    if is_python(format):
        if format.input_format != TEXT.input_format:
            raise Unsupported(f"a Python SerDe with the input format {format.input_format}")
        return python_format(format.serde, columns, properties, load_serde)
    if format.serde not in _FILE_FORMATS and format.serde not in _line_serdes():
        known = sorted({name.rpartition(".")[2] for name in (*_FILE_FORMATS, *_line_serdes())})
        known = [name for name in known if name.lower().endswith("serde")]
        raise Unsupported(f"the SerDe {format.serde}; Warre has {', '.join(known)}")
    if class_name := _self_describing(format):
        self_describing: FileFormat = resolve_name(class_name)(table_id, columns, properties)
        return self_describing
    if format.input_format == _CLOUD_TRAIL and format.serde in _JSON_SERDES:
        from warre.storage.formats.json.serde import CloudTrailSerDe

        return TextFormat(CloudTrailSerDe(columns, properties), columns, properties)
    if format.input_format == SEQUENCE_FILE.input_format:
        from warre.storage.formats.sequence.format import SequenceFileFormat

        serde = _line_serdes()[format.serde](columns, properties)
        return SequenceFileFormat(serde, columns, properties)
    if format.input_format != TEXT.input_format:
        raise Unsupported(f"the input format {format.input_format}")
    return TextFormat(_line_serdes()[format.serde](columns, properties), columns, properties)


def _self_describing(format: Format) -> str | None:
    return _FILE_FORMATS.get(format.serde) or _FILE_FORMATS.get(format.input_format)


def is_textual(format: Format) -> bool:
    return _self_describing(format) is None


def is_positional(format: Format) -> bool:
    """Whether its files tell their columns apart by order alone."""
    has_names = has_named_fields(format) or format.serde in (CSV.serde, *_JSON_SERDES)
    return is_textual(format) and not has_names


def has_named_fields(format: Format) -> bool:
    """Whether the table's pattern names the fields that its columns choose from."""
    return format.serde in (LOG.serde, _GROK_SERDE)
