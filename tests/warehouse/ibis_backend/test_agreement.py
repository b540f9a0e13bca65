"""Each line under `expressions/` gives the same rows here as on Ibis's DuckDB back end."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import ibis
import pyarrow as pa
import pytest
from ibis import selectors

ROWS = pa.table(
    {
        "id": [1, 2, 3, 4, 5, 6],
        "i": [7, -7, 0, None, 3, 3],
        "j": pa.array([2, 2, 5, 1, None, -4], pa.int32()),
        "tiny": pa.array([100, 127, -128, None, 0, 1], pa.int8()),
        "f": [1.5, -2.5, 0.0, None, 2.5, 1234.5678],
        "d": pa.array(
            [
                Decimal("1.25"),
                Decimal("-2.50"),
                Decimal("0"),
                None,
                Decimal("99.99"),
                Decimal("3.10"),
            ],
            pa.decimal128(9, 2),
        ),
        "s": ["Hello World", " pad\t", "", None, "a,b,,c", "héllo_%'x\\"],
        "g": ["a", "b", "a", None, "b", "a"],
        "b": [True, False, True, None, False, True],
        "day": [
            date(2024, 2, 29),
            date(2023, 1, 1),
            date(1969, 12, 31),
            None,
            date(2024, 12, 30),
            date(2024, 1, 31),
        ],
        "ts": [
            datetime(2024, 2, 29, 13, 45, 10, 123456),
            datetime(2023, 1, 1),
            datetime(1969, 12, 31, 23, 59, 59, 999999),
            None,
            datetime(2024, 3, 10, 2, 30),
            datetime(2024, 1, 31, 23, 0, 1, 600000),
        ],
        "tz": pa.array(
            [
                datetime(2024, 2, 29, 13, 45, 10, 123456),
                datetime(2023, 1, 1),
                datetime(1999, 12, 31, 23, 59, 59),
                None,
                datetime(2024, 3, 10, 2, 30),
                datetime(2024, 1, 31, 23, 0, 1),
            ],
            pa.timestamp("us", "UTC"),
        ),
        "a": [[3, 1, 2], [], [1, None, 1], None, [5], [2, 2, 9, 4]],
        "st": [
            {"x": 1, "y": "p"},
            {"x": 2, "y": None},
            {"x": None, "y": "q"},
            None,
            {"x": 5, "y": "r"},
            {"x": 1, "y": "p"},
        ],
        "m": pa.array(
            [[("k", 1), ("l", 2)], [], [("k", None)], None, [("z", 9)], [("k", 4)]],
            pa.map_(pa.string(), pa.int64()),
        ),
        "js": [
            '{"a":1,"b":[1,2],"c":"x"}',
            '{"a":-2}',
            '{"a":1.5,"c":true}',
            None,
            "[1,2]",
            '{"a":null}',
        ],
        "n": ["1", "-20", "3", None, "44", "5"],
    }
)
OTHER = pa.table({"g": ["a", "c", None, "a"], "v": [10, 20, 30, 40], "id": [1, 2, 9, 3]})
NAMES = {
    "ibis": ibis,
    "_": ibis._,
    "selectors": selectors,
    "date": date,
    "datetime": datetime,
    "UTC": UTC,
    "Decimal": Decimal,
}


@pytest.fixture(scope="module")
def backends(tmp_path_factory):
    ours, peer = ibis.warre.connect(tmp_path_factory.mktemp("warehouse")), ibis.duckdb.connect()
    for name, rows in ("t", ROWS), ("o", OTHER):
        ours.create_table(name, rows)
        peer.con.from_arrow(rows).create(name)  # its create_table breaks on our sqlglot
    yield [(backend, backend.table("t"), backend.table("o")) for backend in (ours, peer)]
    ours.disconnect()
    peer.disconnect()


def each_of(name):
    lines = (Path(__file__).parent / "expressions" / f"{name}.txt").read_text().splitlines()
    return pytest.mark.parametrize("line", lines)


def comparable(value):
    match value:
        case float():
            return f"{value + 0.0:.10g}"
        case dict():
            return comparable(list(value.values()))
        case list() | tuple():
            return list(map(comparable, value))
    return value


def answers(backends, line, query=lambda t, expression: expression.as_table()):
    for backend, t, o in backends:
        expression = eval(line, NAMES | {"t": t, "o": o})
        yield comparable(backend.to_pyarrow(query(t, expression)).to_pylist())


@each_of("columns")
def test_column(backends, line):
    ours, theirs = answers(backends, line, lambda t, value: t.select("id", v=value).order_by("id"))
    assert ours == theirs


@each_of("aggregates")
def test_aggregate(backends, line):
    ours, theirs = answers(backends, line, lambda t, v: t.group_by("g").agg(v=v).order_by("g"))
    assert ours == theirs


@each_of("tables")
def test_table(backends, line):
    ours, theirs = answers(backends, line)
    assert sorted(ours, key=repr) == sorted(theirs, key=repr)


@each_of("sorted_tables")
def test_sorted_table(backends, line):
    ours, theirs = answers(backends, line)
    assert ours == theirs
