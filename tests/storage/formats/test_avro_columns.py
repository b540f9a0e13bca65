"""The Avro kernel and Polars' writer agree with the Avro library."""

import io
import random
from decimal import Decimal

import fastavro
import pytest

from warre.storage.formats.avro import format as avro_format
from warre.storage.formats.avro import writing
from warre.storage.formats.avro.columns import decoded_columns
from warre.storage.formats.avro.schema import record_fields, undecorated
from warre.storage.formats.avro.values import decoded

MONEY = {"logicalType": "decimal", "precision": 12, "scale": 2}
MEMBERS = [{"name": "A", "type": ["null", "int"]}, {"name": "b", "type": "string"}]
TYPES = [
    ("long", [0, -1, 2**63 - 1, -(2**63)]),
    (["int", "null"], [None, 2**31 - 1, -7]),
    (["null", "double"], [None, -0.5, 1e300]),
    ("float", [1.5, -2.25]),
    ("boolean", [True, False]),
    (["null", "string"], [None, "", "é", "long " * 40]),
    ("bytes", [b"\xff\0", b""]),
    ({"type": "fixed", "name": "f", "size": 3}, [b"abc"]),
    ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, ["A", "B"]),
    ({"type": "bytes", **MONEY}, [Decimal("-1.28"), Decimal("0.00"), Decimal("9999999999.99")]),
    ({"type": "fixed", "name": "d", "size": 6, **MONEY}, [Decimal("-0.01"), Decimal("1.28")]),
    ({"type": "int", "logicalType": "date"}, [-800_000, 3]),
    (["null", {"type": "long", "logicalType": "timestamp-millis"}], [None, -1, 10**12]),
    (
        ["null", {"type": "array", "items": {"type": "array", "items": "int"}}],
        [None, [], [[], [1]]],
    ),
    ({"type": "map", "values": ["null", "string"]}, [{}, {"a": None, "b": "c"}]),
    (["null", {"type": "record", "name": "r", "fields": MEMBERS}], [None, {"A": None, "b": "x"}]),
]
SCHEMA = {
    "type": "record",
    "name": "row",
    "fields": [{"name": f"c{at}", "type": schema} for at, (schema, _) in enumerate(TYPES)],
}
FIELDS, PLAIN = record_fields(SCHEMA), fastavro.parse_schema(undecorated(SCHEMA))
PLACES = range(len(TYPES))


def encoded(chance, rows):
    data = io.BytesIO()
    for _ in range(rows):
        record = {f"c{at}": chance.choice(values) for at, (_, values) in enumerate(TYPES)}
        fastavro.schemaless_writer(data, PLAIN, record)
    return data.getvalue()


def assert_as_library(columns, data, rows):
    stream = io.BytesIO(data)
    records = [fastavro.schemaless_reader(stream, PLAIN) for _ in range(rows)]
    for at, column in columns.items():
        expected = decoded([record[f"c{at}"] for record in records], FIELDS[at]["type"])
        assert column.dtype == expected.dtype
        assert column.equals(expected)


@pytest.mark.parametrize("rows", [1, 2, 300])
@pytest.mark.parametrize("wanted", [PLACES, [5, 14]])
def test_sound_records(rows, wanted):
    data = encoded(random.Random(rows), rows)
    columns = decoded_columns(data, rows, FIELDS, wanted)
    assert list(columns) == list(wanted)
    assert_as_library(columns, data, rows)


def test_damaged_records_are_declined_or_read_alike():
    chance, declined = random.Random(4), 0
    for _ in range(150):
        data = bytearray(encoded(chance, 3))
        data[chance.randrange(len(data))] = chance.randrange(256)
        if columns := decoded_columns(bytes(data), 3, FIELDS, PLACES):
            assert_as_library(columns, data, 3)
        declined += not columns
    assert 20 < declined < 130


def test_a_map_in_sized_blocks_with_a_repeated_key():
    data = b"\x03\x0c\x02a\x02\x02b\x04" + b"\x02\x02a\x06\x00"
    fields = [{"type": {"type": "map", "values": {"type": "int"}}}]
    [found] = decoded_columns(data, 1, fields, [0])[0].to_list()
    assert list(found.items()) == [("a", 3), ("b", 2)]


@pytest.mark.parametrize("fraction", ["123", "123456"])
def test_both_writers_and_both_readers_give_the_same_rows(con, monkeypatch, fraction):
    rows = f"""
        SELECT tinyint(n) a, float(n) b, n > 0 c, binary('é') d, CAST('x' AS CHAR(3)) e,
            CAST(n * 1.28 AS DECIMAL(38, 2)) f, date_add(DATE '1500-01-01', n) g,
            TIMESTAMP '1969-01-01 00:00:00.{fraction}' h, CAST(-1e30 AS DECIMAL(38, 2)) k,
            if(n = 0, NULL, array(named_struct('p', smallint(n), 'q', array(n * 0.01, NULL)))) i
        FROM (VALUES (-1), (0), (1), (NULL)) t (n)"""
    con.sql(f"CREATE TABLE by_polars STORED AS AVRO AS {rows}")
    monkeypatch.setattr(writing, "_plain_value", lambda *_: None)
    con.sql(f"CREATE TABLE by_library STORED AS AVRO AS {rows}")
    expected = con.sql(rows).to_polars().sort("a")
    for is_scanned in (True, False):
        monkeypatch.setattr(avro_format, "is_worth_scanning", lambda *_, it=is_scanned: it)
        for table in ("by_polars", "by_library"):
            found = con.sql(f"SELECT * EXCEPT (k) FROM {table}").to_polars().sort("a")
            assert found.equals(expected.drop("k"))
            assert con.sql(f"SELECT k FROM {table}").to_polars().equals(expected[["k"]])


@pytest.mark.parametrize("units", [0, 127, 128, 32_768, 65_535, 2**63, 10**38 - 1])
def test_decimals_keep_their_signs(con, units):
    number = f"CAST(sign || '{units}' AS DECIMAL(38, 0))"
    rows = f"SELECT {number} d FROM (VALUES ('-'), (NULL), ('+')) t (sign)"
    con.sql(f"CREATE TABLE flat STORED AS AVRO AS {rows}")
    con.sql(f"CREATE TABLE nested STORED AS AVRO AS SELECT array(d) a FROM ({rows}) t")
    for query in ("SELECT d FROM flat", "SELECT a[0] FROM nested"):
        assert set(con.sql(query).fetchall()) == {(-units,), (None,), (units,)}
