"""ORC and Avro files that other programs wrote."""

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pyorc
import pytest

import warre


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


def write_orc(folder, schema, rows, **options):
    with (folder / "data").open("wb") as stream, pyorc.Writer(stream, schema, **options) as writer:
        writer.writerows(rows)


def write_avro(folder, fields, rows, **options):
    schema = {
        "type": "record",
        "name": "row",
        "fields": [{"name": name, "type": kind} for name, kind in fields.items()],
    }
    records = [dict(zip(fields, row, strict=True)) for row in rows]
    with (folder / "data").open("wb") as stream:
        fastavro.writer(stream, schema, records, **options)


def write_numbers(folder, format, count):
    rows = [(n, f"text {n * 7919}") for n in range(count)]
    if format == "ORC":
        options = {"stripe_size": 1024, "compression_block_size": 1024, "memory_block_size": 1024}
        write_orc(folder, "struct<n:int,s:string>", rows, batch_size=100, **options)
    else:
        write_avro(folder, {"n": "int", "s": "string"}, rows, sync_interval=1024)


def select(con, folder, format, columns, what="*"):
    con.execute("DROP TABLE IF EXISTS t")
    con.execute(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS {format} LOCATION '{folder}'")
    return con.execute(f"SELECT {what} FROM t").fetchall()


@pytest.mark.parametrize("format", ["ORC", "AVRO"])
def test_splits_hold_each_row_once(con, folder, format):
    write_numbers(folder, format, 3000)
    con.execute("SET warre.split.size=4KB")
    rows = select(con, folder, format, "missing INT, N BIGINT")
    assert sorted(rows) == [(None, n) for n in range(3000)]
    assert select(con, folder, format, "missing INT", "count(*)") == [(3000,)]


@pytest.mark.parametrize("format", ["ORC", "AVRO"])
def test_an_empty_file_has_no_rows(con, folder, format):
    write_numbers(folder, format, 0)
    con.execute("SET warre.split.size=1")
    assert select(con, folder, format, "n INT") == []


@pytest.mark.parametrize("format", ["ORC", "AVRO"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], "is damaged"),
        (lambda data: data[:20], "is damaged"),
        (lambda data: data[:400] + b"\xff" * 2000 + data[2400:], "is damaged"),
        (lambda data: b"1,one\n", "is not an"),
    ],
    ids=["no end", "only a start", "overwritten", "text"],
)
def test_a_bad_file_is_named(con, folder, format, damage, message):
    write_numbers(folder, format, 1000)
    (folder / "data").write_bytes(damage((folder / "data").read_bytes()))
    with pytest.raises(warre.Error, match=f"files/data {message}"):
        select(con, folder, format, "n INT, s STRING")


def test_placeholder_names_match_by_position(con, folder):
    write_orc(folder, "struct<_col0:int,_col1:char(3)>", [(1, "a")])
    assert select(con, folder, "ORC", "n INT, c CHAR(3)", "n, length(c)") == [(1, 1)]


@pytest.mark.parametrize(
    ("format", "key"),
    [("ORC", "orc.force.positional.evolution"), ("PARQUET", "parquet.column.index.access")],
)
def test_a_setting_matches_by_position(con, folder, format, key):
    if format == "ORC":
        write_orc(folder, "struct<a:int,b:int>", [(1, 2)])
    else:
        pq.write_table(pa.table({"a": [1], "b": [2]}), folder / "data")
    assert select(con, folder, format, "b INT, a INT") == [(2, 1)]
    con.execute(f"SET {key}=true")
    assert con.execute("SELECT * FROM t WHERE b = 1").fetchall() == [(1, 2)]


def test_a_file_without_ids_follows_renames(con, folder):
    write_avro(folder, {"a": "int", "b": "int"}, [(1, 2)])
    select(con, folder, "AVRO", "a INT, b INT")
    for change in ("CHANGE b c INT", "CHANGE a b INT", "ADD COLUMNS (a INT)"):
        con.execute(f"ALTER TABLE t {change}")
    assert con.execute("SELECT a, b, c FROM t").fetchall() == [(None, 1, 2)]


@pytest.mark.parametrize("name", ["America/Los_Angeles", "Asia/Tokyo", "UTC"])
@pytest.mark.parametrize("far", [[], [datetime(2500, 1, 1)]])
def test_orc_timestamps_are_the_writers_wall_clock(con, folder, name, far):
    zone = ZoneInfo(name)
    start = datetime(1969, 12, 31, 12, 0, 5, 250_000)
    moments = [datetime(2020, 7, 1, 12), *(start + timedelta(hours=n) for n in range(24)), *far]

    class AsJavaStoresThem(pyorc.converters.TimestampConverter):
        @staticmethod
        def to_orc(moment, _):
            seconds = int(moment.replace(tzinfo=zone, microsecond=0).timestamp())
            return seconds, moment.microsecond * 1000

    converters = {pyorc.TypeKind.TIMESTAMP: AsJavaStoresThem}
    rows = [(moment,) for moment in moments]
    write_orc(folder, "struct<t:timestamp>", rows, timezone=zone, converters=converters)
    assert select(con, folder, "ORC", "t TIMESTAMP") == rows


def test_an_orc_map_may_have_a_null_key(con, folder):
    write_orc(folder, "struct<m:array<map<string,int>>>", [([{None: 1, "k": 2}],), (None,)])
    rows = select(con, folder, "ORC", "m ARRAY<MAP<STRING,INT>>", "map_keys(m[0])")
    assert rows == [([None, "k"],), ([],)]


@pytest.mark.parametrize("format", ["ORC", "AVRO"])
def test_a_union_reads_as_text(con, folder, format):
    rows = [("x", {"a": 1, "b": "é"}), (5, {}), (None, {})]
    if format == "ORC":
        write_orc(
            folder, "struct<u:uniontype<int,string>,m:map<string,uniontype<int,string>>>", rows
        )
    else:
        write_avro(
            folder,
            {"u": ["null", "int", "string"], "m": {"type": "map", "values": ["int", "string"]}},
            rows,
        )
    con.execute(f"CREATE EXTERNAL TABLE inferred STORED AS {format} LOCATION '{folder}'")
    found = con.execute("SELECT * FROM inferred").fetchall()
    assert found == [("x", '{"a": 1, "b": "é"}'), ("5", "{}"), (None, "{}")]


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_avro_codecs_and_logical_types(con, folder, codec):
    fields = {
        "d": {"type": "fixed", "name": "f", "size": 4, "logicalType": "decimal", "precision": 5},
        "t": ["null", {"type": "long", "logicalType": "timestamp-millis"}],
    }
    notes = {"writer.time.zone": "Asia/Tokyo"}
    write_avro(folder, fields, [(Decimal(-7), 1500)], codec=codec, metadata=notes)
    rows = select(con, folder, "AVRO", "d DECIMAL(6,1), t TIMESTAMP")
    assert rows == [(Decimal("-7.0"), datetime(1970, 1, 1, 9, 0, 1, 500_000))]


def written_file(con, folder, format, query):
    con.execute(f"CREATE TABLE t STORED AS {format} LOCATION '{folder}' AS {query}")
    (path,) = (path for path in folder.iterdir() if path.is_file())
    return path


def test_written_orc_has_no_negative_fraction(con, folder):
    path = written_file(con, folder, "ORC", "SELECT TIMESTAMP '1969-12-31 23:59:00.25' t")

    class AsStored(pyorc.converters.TimestampConverter):
        from_orc = staticmethod(lambda seconds, nanoseconds, _: (seconds, nanoseconds))

    with path.open("rb") as stream:
        reader = pyorc.Reader(stream, converters={pyorc.TypeKind.TIMESTAMP: AsStored})
        assert list(reader) == [((-60, 250_000_000),)]
        assert reader.schema.fields["t"].attributes["warre.id"] == "1"


@pytest.mark.parametrize(("fraction", "unit"), [(250_000, "millis"), (250_001, "micros")])
def test_written_avro_has_microseconds_only_if_it_needs_them(con, folder, fraction, unit):
    query = (
        "SELECT array(TIMESTAMP '2020-01-01 00:00:00.5') t "
        f"UNION ALL SELECT array(TIMESTAMP '2020-01-01 00:00:01.{fraction}')"
    )
    path = written_file(con, folder, "AVRO", f"SELECT * FROM ({query}) q ORDER BY t[0] LIMIT 2")
    assert f"timestamp-{unit}".encode() in path.read_bytes()
    assert sorted(t.microsecond for (t,) in con.execute("SELECT t[0] FROM t")) == [
        fraction,
        500_000,
    ]
