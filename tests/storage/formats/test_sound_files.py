"""Files that are sound, though a library refuses or misreads them."""

import io
import os
import struct
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import fastavro
import fastparquet
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pyorc
import pytest

import warre
from warre.storage.formats.orc import tail

JULIAN_DAYS = {  # as Java's old classes count them from 1970
    -719_164: date(1, 1, 1),
    -354_280: date(1000, 1, 1),
    -141_428: date(1582, 10, 4),
    -141_427: date(1582, 10, 15),
    0: date(1970, 1, 1),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


def select(con, path, format, what="*", columns=""):
    con.execute("DROP TABLE IF EXISTS t")
    con.execute(f"CREATE EXTERNAL TABLE t {columns} STORED AS {format} LOCATION '{path}'")
    return con.execute(f"SELECT {what} FROM t").fetchall()


def written_file(con):
    return con.execute("SELECT INPUT__FILE__NAME FROM w").fetchone()[0].removeprefix("file:")


def write_avro(path, kind, logical, values, notes):
    field = {"name": "t", "type": {"type": kind, "logicalType": logical}}
    schema = {"type": "record", "name": "row", "fields": [field]}
    with path.open("wb") as stream:
        fastavro.writer(stream, schema, [{"t": value} for value in values], metadata=notes)


@pytest.mark.parametrize(
    ("value", "member", "expected"),
    [
        ("5::VARIANT", "x.typed_value", 5),
        ("INTERVAL '2 months 3 days 4.05 seconds'", "x", "P2M3DT4.050S"),
        ("NULL::INTERVAL", "x", None),
        ("'POINT(0 0)'::GEOMETRY", "length(x)", 21),
    ],
)
def test_a_type_that_hive_lacks_blocks_no_column(con, path, value, member, expected):
    rows = f"SELECT 7 n, {value} x, MAP {{'k': [1]}} m"
    duckdb.execute(f"COPY ({rows}) TO '{path}' (FORMAT PARQUET, GEOPARQUET_VERSION 'V2')")
    assert select(con, path, "PARQUET", f"n, m['k'][0], {member}") == [(7, 1, expected)]
    assert select(con, path, "PARQUET", "count(*)", "(n INT)") == [(1,)]


def test_a_decimal_of_over_38_digits_is_text_unless_declared(con, path):
    wide, values = pa.decimal256(50, 2), [Decimal("1" * 48 + ".25"), Decimal("1.50")]
    lists = pa.array([[value] for value in values], pa.list_(wide))
    pq.write_table(pa.table({"x": pa.array(values, wide), "a": lists}), path)
    assert select(con, path, "PARQUET") == [(str(value), [str(value)]) for value in values]
    assert select(con, path, "PARQUET", "x", "(x DECIMAL(9,2))") == [(None,), (values[1],)]


@pytest.mark.parametrize("encoding", ["BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY"])
def test_every_encoding_of_fixed_length_values(con, path, encoding):
    data = {"d": [Decimal("-1.25"), None], "b": pa.array([b"abc", b"xyz"], pa.binary(3))}
    pq.write_table(pa.table(data), path, use_dictionary=False, column_encoding=encoding)
    assert select(con, path, "PARQUET") == [(Decimal("-1.25"), b"abc"), (None, b"xyz")]


def count_no_rows(footer):
    footer.num_rows = 0


def put_a_dictionary_at_zero(footer):
    footer.row_groups[0].columns[1].meta_data.dictionary_page_offset = 0


def leave_out_a_dictionarys_header(footer):
    footer.created_by = "parquet-mr"
    footer.row_groups[0].columns[0].meta_data.total_compressed_size -= 13


@pytest.mark.parametrize(
    "quirk", [count_no_rows, put_a_dictionary_at_zero, leave_out_a_dictionarys_header]
)
def test_the_quirks_of_old_writers_footers_lose_no_rows(con, path, quirk):
    table = pa.table({"n": [1, 2, 3], "m": [4, 5, 6]})
    pq.write_table(table, path, row_group_size=2, use_dictionary=["n"])
    data, footer = path.read_bytes(), fastparquet.ParquetFile(str(path)).fmd
    quirk(footer)
    start, thrift = len(data) - 8 - int.from_bytes(data[-8:-4], "little"), bytes(footer.to_bytes())
    path.write_bytes(data[:start] + thrift + struct.pack("<I", len(thrift)) + b"PAR1")
    assert select(con, path, "PARQUET") == [(1, 4), (2, 5), (3, 6)]
    assert select(con, path, "PARQUET", "count(*)") == [(3,)]


@pytest.mark.parametrize("zone", ["+05:30", "GMT+08:00", "PST"])
def test_an_instant_reads_whatever_zone_arrow_would_show_it_in(con, path, zone):
    pq.write_table(pa.table({"t": pa.array([0], pa.timestamp("ms", zone))}), path)
    assert select(con, path, "PARQUET") == [(datetime(1970, 1, 1, tzinfo=UTC),)]


def test_a_time_of_day_keeps_its_fraction(con, path):
    pq.write_table(pa.table({"t": [time(12, 30, 0, 250_000), time(1)]}), path)
    assert select(con, path, "PARQUET") == [("12:30:00.250",), ("01:00:00",)]


@pytest.mark.parametrize(
    ("unit", "options"),
    [
        ("ms", {}),
        ("us", {}),
        ("us", {"write_statistics": False}),
        ("us", {"use_deprecated_int96_timestamps": True, "store_schema": False}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*outside the years")
def test_a_time_past_9999_is_null(con, path, unit, options):
    counts = [0, 9_089_380_393_200_000_000, 253_402_300_800 * {"ms": 10**3, "us": 10**6}[unit]]
    times = pa.array(counts, pa.timestamp(unit))
    data = {"t": times, "s": pa.StructArray.from_arrays([times], ["t"])}
    pq.write_table(
        pa.table({**data, "d": pa.array([0, 2**31 - 1, 2_932_897], "date32")}), path, **options
    )
    first = datetime(1970, 1, 1)
    expected = [(first, first, first.date()), (None, None, None), (None, None, None)]
    assert select(con, path, "PARQUET", "t, s.t, d") == expected
    assert con.execute("SELECT count(*) FROM t WHERE t > '2000-01-01'").fetchall() == [(0,)]


@pytest.mark.filterwarnings("ignore:.*outside the years")
def test_an_int96_that_overflowed_in_spark_does_not_wrap_round(con, path):
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False, "compression": None}
    pq.write_table(pa.table({"t": pa.array([0], pa.timestamp("us"))}), path, **options)
    days, micros = divmod(
        2**64 - 9_089_380_393_200_000_000 - 2_440_588 * 86400 * 10**6, 86400 * 10**6
    )
    overflowed = struct.pack("<qi", -micros * 1000, -days)
    path.write_bytes(path.read_bytes().replace(struct.pack("<qi", 0, 2_440_588), overflowed))
    assert select(con, path, "PARQUET") == [(None,)]


@pytest.mark.parametrize(("zone", "hour"), [("GMT+08:00", 20), ("PST", 4), ("GMT-03:30", 8.5)])
def test_javas_names_of_a_writers_zone(con, path, zone, hour):
    noon, notes = datetime(2024, 1, 1, 12, tzinfo=UTC), {"writer.time.zone": zone}
    expected = [(datetime(2024, 1, 1, int(hour), int(hour % 1 * 60)),)]
    table = pa.table({"t": [noon.replace(tzinfo=None)]}, metadata=notes)
    with pq.ParquetWriter(
        path, table.schema, use_deprecated_int96_timestamps=True, store_schema=False
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(notes)
    assert select(con, path, "PARQUET") == expected
    write_avro(path, "long", "timestamp-millis", [noon], notes)
    assert select(con, path, "AVRO") == expected


@pytest.mark.parametrize(
    ("written", "named", "hour"), [("Etc/GMT-8", "GMT+08:00", 12), ("UTC", "PST", 13)]
)
def test_javas_names_of_an_orc_writers_zone(con, path, written, named, hour):
    """ORC counts seconds from January in the writer's zone, so summer time shows in July."""
    stream, zone = io.BytesIO(), ZoneInfo(written)
    with pyorc.Writer(stream, "struct<t:timestamp>", compression=0, timezone=zone) as writer:
        writer.write((datetime(2024, 7, 1, 12, tzinfo=zone),))
    path.write_bytes(stream.getvalue().replace(written.encode(), named.encode()))
    assert select(con, path, "ORC") == [(datetime(2024, 7, 1, hour),)]


def test_orc_needs_no_zone_database_on_the_machine(tmp_path):
    script = """CREATE TABLE t STORED AS ORC AS SELECT TIMESTAMP '1900-01-01 00:00:00.5' t;
        SELECT * FROM t"""
    command = [Path(sys.executable).with_name("warre"), "--warehouse", tmp_path, "-S", "-e", script]
    environment = {**os.environ, "TZDIR": str(tmp_path / "none")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("1900-01-01 00:00:00.5\n", "")


def test_orc_with_binary_metadata(con, path):
    with path.open("wb") as stream, pyorc.Writer(stream, "struct<n:int>") as writer:
        writer.write((7,))
        writer.set_user_metadata(stamp=b"\xff\xfe")
    assert select(con, path, "ORC") == [(7,)]


@pytest.mark.parametrize("compression", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
@pytest.mark.filterwarnings("ignore:.*outside the years")
def test_orc_dates_follow_the_footers_calendar(con, path, compression, monkeypatch):
    days = pa.array(list(JULIAN_DAYS), "date32")
    padding = {f"column_{n}": days for n in range(20)}  # so that the footer is compressed
    pyarrow.orc.write_table(pa.table({"d": days, **padding}), path, compression=compression)
    assert select(con, path, "ORC", "d")[2] == (date(1582, 10, 14),)
    monkeypatch.setattr(tail, "_PROLEPTIC", tail._HYBRID)
    tail.mark_proleptic(path)
    assert select(con, path, "ORC", "d") == [(day,) for day in JULIAN_DAYS.values()]


def test_parquet_and_avro_dates_follow_the_writers_calendar(con, path):
    expected = [(day,) for day in JULIAN_DAYS.values()]
    notes = {"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}
    pq.write_table(
        pa.table({"t": pa.array(list(JULIAN_DAYS), "date32")}, metadata=notes),
        path,
        row_group_size=1,
    )
    assert select(con, path, "PARQUET") == expected
    assert con.execute("SELECT t FROM t WHERE t = DATE '1000-01-01'").fetchall() == [expected[1]]
    write_avro(
        path,
        "long",
        "timestamp-millis",
        [n * 86_400_000 for n in JULIAN_DAYS],
        {"writer.proleptic": "false", "writer.time.zone": "UTC"},
    )
    assert select(con, path, "AVRO", "to_date(t)") == expected


def test_our_orc_names_its_calendar(con):
    plain = "STORED AS ORC TBLPROPERTIES ('orc.compress' = 'none')"
    con.execute(f"CREATE TABLE w {plain} AS SELECT DATE '0001-01-01' d")
    with open(written_file(con), "rb") as stream:
        data = stream.read()
    assert data[: -1 - data[-1]].endswith(b"\x58\x02")  # field 11 is PROLEPTIC_GREGORIAN
    assert con.execute("SELECT d FROM w").fetchall() == [(date(1, 1, 1),)]


def test_our_avro_names_its_zone_and_calendar(con):
    con.execute("CREATE TABLE w STORED AS AVRO AS SELECT TIMESTAMP '2024-01-01 12:00:00' t")
    with open(written_file(con), "rb") as stream:
        notes = fastavro.reader(stream).metadata
    assert (notes["writer.time.zone"], notes["writer.proleptic"]) == ("UTC", "true")


def test_legacy_parquet_has_hives_encodings_and_reads_back(con):
    values = """SELECT TIMESTAMP '0001-01-01 01:02:03.456789' t, 1.25BD d, 'é' s,
        map('k', array(TIMESTAMP '9999-12-31 00:00:00')) m,
        CAST('2024-07-01 12:00:00' AS TIMESTAMP WITH LOCAL TIME ZONE) i"""
    legacy = "TBLPROPERTIES ('parquet.write.legacy.format' = '{}')"
    con.execute(f"CREATE TABLE w {legacy.format('true')} AS {values}")
    con.execute("ALTER TABLE w CHANGE s renamed STRING")
    assert con.execute("SELECT * FROM w").fetchall() == con.execute(values).fetchall()
    stored = [leaf.physical_type for leaf in pq.ParquetFile(written_file(con)).schema]
    assert stored[:2] == ["INT96", "FIXED_LEN_BYTE_ARRAY"]
    with pytest.raises(warre.ProgrammingError, match="must be true or false"):
        con.execute(f"CREATE TABLE x (n INT) {legacy.format('yes')}")


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO", "CSV", "JSON"])
def test_an_empty_file_is_called_empty(con, path, format):
    path.touch()
    with pytest.raises(warre.ProgrammingError, match="data is empty"):
        select(con, path, format)
    assert select(con, path, format, columns="(n INT)") == []


def latin_table():
    text = pa.array([b"caf\xe9", None]).view(pa.string())
    pairs = pa.StructArray.from_arrays([text], ["s"], mask=pa.array([False, True]))
    return pa.table({"s": text, "a": pa.ListArray.from_arrays([0, 2, 2], pairs)})


REPLACED = [("caf\ufffd", "caf\ufffd"), (None, None)]


def test_orc_strings_that_are_not_utf8(con, path):
    pyarrow.orc.write_table(latin_table(), path)
    assert select(con, path, "ORC", "s, a[0].s") == REPLACED


def test_parquet_strings_that_are_not_utf8(con, path):
    pq.write_table(latin_table(), path)
    with pytest.raises(warre.Error, match="not UTF-8 in the column 's'"):
        select(con, path, "PARQUET")
    con.execute("ALTER TABLE t SET TBLPROPERTIES ('parquet.replace.invalid.text' = 'true')")
    assert con.execute("SELECT s, a[0].s FROM t").fetchall() == REPLACED


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO"])
def test_a_rewrite_drops_no_column(con, path, format):
    con.execute(f"CREATE TABLE w STORED AS {format} AS SELECT 1 n, 'x' s")
    path.mkdir()
    (path / "f").write_bytes(Path(written_file(con)).read_bytes())
    select(con, path, format, columns="(n INT)")
    with pytest.raises(warre.Error, match="holds the column 's'"):
        con.execute("UPDATE t SET n = 2")
    con.execute("ALTER TABLE t REFRESH COLUMNS")
    with pytest.warns(warre.Warning, match="trash"):
        con.execute("UPDATE t SET n = 2")
    assert con.execute("SELECT * FROM t").fetchall() == [(2, "x")]


def write_remote_time(path, kind):
    micros = 253_402_300_800 * 10**6  # the first of the year 10000
    times = pa.table({"n": [1], "d": pa.array([[micros]], pa.list_(pa.timestamp("us")))})
    dates = pa.table({"n": [1], "d": pa.array([-800_000], pa.date32())})
    match kind:
        case "PARQUET":
            pq.write_table(dates, path)
        case "PARQUET without statistics":
            pq.write_table(dates, path, write_statistics=False)
        case "PARQUET with INT96":
            pq.write_table(times, path, use_deprecated_int96_timestamps=True, store_schema=False)
        case "ORC":
            pyarrow.orc.write_table(dates, path)
        case "AVRO":
            time_type = {"type": "long", "logicalType": "timestamp-micros"}
            fields = [{"name": "n", "type": "long"}, {"name": "d", "type": time_type}]
            with path.open("wb") as stream:
                schema = {"type": "record", "name": "r", "fields": fields}
                fastavro.writer(stream, schema, [{"n": 1, "d": micros}])


@pytest.mark.parametrize(
    "kind", ["PARQUET", "PARQUET without statistics", "PARQUET with INT96", "ORC", "AVRO"]
)
@pytest.mark.filterwarnings("ignore:.*outside the years")
def test_a_time_outside_the_calendar_is_not_lost_in_silence(con, path, kind):
    path.mkdir()
    write_remote_time(path / "f", kind)
    assert select(con, path, kind.split()[0], "n") == [(1,)]
    with pytest.warns(warre.Warning, match="d is outside the years"):
        con.execute("SELECT d FROM t").fetchall()
    with pytest.raises(warre.Error, match="since a value of d is outside the years"):
        con.execute("UPDATE t SET n = 2")
