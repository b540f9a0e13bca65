"""Times in files: instants keep their moment, and plain columns show the session's clock."""

import json
from datetime import UTC, datetime, timedelta

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from warre import ProgrammingError

INSTANT = "TIMESTAMP WITH LOCAL TIME ZONE"
# Clocks in Los Angeles show 01:30 at this time, and again an hour later.
FIRST = datetime(2024, 11, 3, 8, 30, tzinfo=UTC)
SECOND = FIRST + timedelta(hours=1)
ACCESS = '::1 - - [03/Nov/2024:10:30:00 +0100] "GET / HTTP/1.1" 200 1\n'


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def table(con, data):
    def table(definition, text=None, properties=""):
        if text is not None:
            (data / "a").write_text(text)
        con.sql("DROP TABLE IF EXISTS t")
        tail = properties and f"TBLPROPERTIES ({properties})"
        con.sql(f"CREATE EXTERNAL TABLE t {definition} LOCATION '{data}' {tail}")

    return table


def column(con, query="SELECT ts FROM t"):
    return [row[0] for row in con.sql(query).fetchall()]


def literal(moment):
    return f"CAST('{moment.isoformat()}' AS {INSTANT})"


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO", "TEXTFILE", "CSV", "JSONFILE"])
def test_times_survive_a_write_an_export_and_a_change_of_zone(con, tmp_path, format):
    moments = [datetime(1969, 12, 31, 1, 0, 0, 500, UTC), FIRST, SECOND.replace(microsecond=123456)]
    clock = datetime(2024, 3, 10, 2, 30)  # which Los Angeles skipped
    nested, item = ("ts", "many") if format == "CSV" else ("array(ts)", "many[0]")
    rows = " UNION ALL ".join(f"SELECT {literal(moment)} ts" for moment in moments)
    con.sql(
        f"CREATE TABLE t STORED AS {format} "
        f"AS SELECT ts, {nested} many, TIMESTAMP '{clock}' c FROM ({rows}) r"
    )
    con.sql(f"EXPORT TABLE t TO '{tmp_path}/export'")
    con.sql("SET TIME ZONE 'Asia/Kolkata'")
    con.sql(f"IMPORT TABLE copy FROM '{tmp_path}/export'")
    for name in ("t", "copy"):
        found = con.sql(f"SELECT ts, {item}, c FROM {name} ORDER BY ts").fetchall()
        assert [(ts.astimezone(UTC), many.astimezone(UTC), c) for ts, many, c in found] == [
            (moment, moment, clock) for moment in moments
        ]


@pytest.mark.parametrize("format", ["PARQUET", "ORC", "AVRO", "CSV", "JSONFILE"])
def test_inference_tells_our_instants_from_our_clocks(con, table, data, format):
    table(f"(ts {INSTANT}, c TIMESTAMP) STORED AS {format}")
    con.sql(f"INSERT INTO t SELECT {literal(SECOND)}, TIMESTAMP '2024-11-03 01:30:00'")
    con.sql(f"CREATE EXTERNAL TABLE u STORED AS {format} LOCATION '{data}'")
    assert [row[1].upper() for row in con.sql("DESCRIBE u").fetchall()] == [INSTANT, "TIMESTAMP"]
    ((ts, clock),) = con.sql("SELECT * FROM u").fetchall()
    assert (ts.astimezone(UTC), clock) == (SECOND, datetime(2024, 11, 3, 1, 30))


def write_avro(rows, path):
    field = {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}}
    with open(path, "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": [field]}, rows.to_pylist())


@pytest.mark.parametrize(
    ("format", "write"),
    [("PARQUET", pa.parquet.write_table), ("ORC", pa.orc.write_table), ("AVRO", write_avro)],
)
def test_the_instants_of_other_writers(con, table, data, format, write):
    write(pa.table({"ts": pa.array([SECOND], pa.timestamp("ms", "Asia/Tokyo"))}), str(data / "a"))
    table(f"STORED AS {format}")
    assert instants(con) == [SECOND]
    table(f"(ts TIMESTAMP) STORED AS {format}")
    assert column(con) == [datetime(2024, 11, 3, 1, 30)]
    con.sql("SET TIME ZONE 'Asia/Kolkata'")
    assert column(con) == [datetime(2024, 11, 3, 15)]


def instants(con):
    return [ts and ts.astimezone(UTC) for ts in column(con)]


@pytest.mark.parametrize(
    "text",
    [
        "2024-11-03T09:30:00Z",
        "2024-11-03 09:30:00 UTC",
        "2024-11-03T01:30:00-08:00",
        "2024-11-03 15:00+0530",
        "2024-11-03 01:30:00 PST",
        "2024-11-03 10:30:00 Europe/Paris",
    ],
)
@pytest.mark.parametrize("format", ["CSV", "JSONFILE", "TEXTFILE"])
def test_text_with_a_zone_is_an_instant(con, table, format, text):
    contents = {"CSV": f"ts\n{text}\n", "JSONFILE": json.dumps({"ts": text}), "TEXTFILE": text}
    declared = f"(ts {INSTANT})" if format == "TEXTFILE" else ""
    table(f"{declared} STORED AS {format}", contents[format])
    assert instants(con) == [SECOND]
    table(f"(ts TIMESTAMP) STORED AS {format}")
    assert column(con) == [datetime(2024, 11, 3, 1, 30)]


@pytest.mark.parametrize("zeros", ["", ".0", "000", "000000", "000000000"])
def test_a_count_from_1970_is_an_instant(con, table, zeros):
    table("(ts TIMESTAMP) STORED AS JSONFILE", f'{{"ts": {SECOND.timestamp():.0f}{zeros}}}')
    assert column(con) == [datetime(2024, 11, 3, 1, 30)]


@pytest.mark.filterwarnings("ignore:.*could not be read")
@pytest.mark.parametrize("format", ["CSV", "TEXTFILE"])
def test_text_is_read_whole_or_rejected(con, table, format):
    lines = ["2026-12-31 22:45", "2026-12-31 22:45:00 soon", "2026-02-30 01:00:00"]
    table(f"(ts TIMESTAMP) STORED AS {format}", "\n".join(lines), "'skip.header.line.count'='0'")
    assert column(con) == [datetime(2026, 12, 31, 22, 45), None, None]
    assert [row[1] for row in con.sql("SHOW REJECTS FROM t").fetchall()] == [2, 3]


@pytest.mark.parametrize(
    ("text", "properties"),
    [
        (ACCESS, "'log.time.zone'='Asia/Tokyo'"),
        ("Nov  3 10:30:00 h a: x", "'log.time.zone'='Europe/Paris', 'log.year'='2024'"),
        ("2024-11-03 15:00:00,000 INFO a.B: x", "'log.time.zone'='+05:30'"),
        ("2024-11-03 01:30:00.000 PST [7] LOG:  x", ""),
        ("2024-11-03 17:30:00.000 CST [7] LOG:  x", "'log.time.zone'='Asia/Shanghai'"),
        ("#Fields: date time sc-status\n2024-11-03 09:30:00 200", ""),
        ("2024-11-03 18:30:00 x", "'log.format'='%d{yyyy-MM-dd HH:mm:ss}{Asia/Tokyo} %m%n'"),
        ("ts=2024-11-03T09:30:00Z level=info msg=x", ""),
    ],
)
def test_the_zone_of_a_log(con, table, text, properties):
    table("STORED AS LOG", text, properties)
    assert instants(con) == [SECOND]


def test_a_log_without_a_zone_is_in_the_machines(con, table):
    con.sql("SET TIME ZONE 'Asia/Tokyo'")
    table("STORED AS LOG", "2024-11-03 01:30:00,000 INFO a.B: x")
    assert instants(con) == [FIRST]


def test_a_plain_column_can_be_changed_to_an_instant(con, table):
    table("(ts TIMESTAMP) STORED AS LOG", ACCESS)
    con.sql(f"ALTER TABLE t CHANGE ts ts {INSTANT}")
    assert instants(con) == [SECOND]


def test_a_logs_time_goes_where_a_timestamp_is_wanted(con, table):
    table("STORED AS LOG", ACCESS)
    con.sql("CREATE TEMPORARY MACRO hour_of(c TIMESTAMP) hour(c)")
    previous = "lag(ts, 1, TIMESTAMP '2024-01-01 05:00:00') OVER (ORDER BY ts)"
    assert con.sql(f"SELECT hour_of(ts), hour({previous}) FROM t").fetchall() == [(1, 5)]


def test_an_unknown_zone_is_refused(table):
    with pytest.raises(ProgrammingError, match="such as UTC, Europe/Paris"):
        table("STORED AS LOG", ACCESS, "'log.time.zone'='Paris'")


def test_the_cache_serves_no_other_zones_clocks(con, table):
    table("(ts TIMESTAMP) STORED AS LOG", ACCESS * 40_000)
    for zone, hour in [("UTC", 9), ("Asia/Tokyo", 18), ("UTC", 9)]:
        con.sql(f"SET TIME ZONE '{zone}'")
        for _ in range(3):
            assert column(con, "SELECT DISTINCT hour(ts) FROM t") == [hour]


@pytest.mark.parametrize("stored_zone", ["UTC", None])
@pytest.mark.parametrize("declared", [INSTANT, "TIMESTAMP"])
def test_footers_change_no_answer(con, table, data, monkeypatch, stored_zone, declared):
    monkeypatch.setattr("warre.storage.read.statistics._SIZE_WORTH_A_FOOTER", 0)
    moments = [FIRST + timedelta(minutes=40 * n) for n in range(-150, 2)]
    rows = pa.table({"ts": pa.array(moments, pa.timestamp("ms", stored_zone))})
    pa.parquet.write_table(rows, data / "a", row_group_size=4)
    table(f"(ts {declared}) STORED AS PARQUET")
    limits = [
        "'2024-11-03 01:15:00'",
        "'2024-11-01 01:10:00'",
        literal(SECOND),
        literal(moments[9]),
    ]
    queries = ["SELECT min(ts), max(ts) FROM t"] + [
        f"SELECT count(*) FROM t WHERE ts {operator} {limit}"
        for operator in "<=>"
        for limit in limits
    ]
    answers = [con.sql(query).fetchall() for query in queries]
    con.sql("SET warre.optimizer=off")
    assert [con.sql(query).fetchall() for query in queries] == answers
