"""Columns as a log defines them: mapped, widened, partitioned, and with statistics."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import warre
from support.delta_logs import field, metadata, protocol, struct


def stored(id, type, by):
    """A file's field. Where the table goes by ids, its name must not matter."""
    name = f"col-{id}" if by == "name" else f"other-{id}"
    return pa.field(name, type, metadata={"PARQUET:field_id": str(id if by == "id" else 99 - id)})


@pytest.mark.parametrize("by", ["name", "id"])
def test_mapped_columns_keep_their_data_through_renames_and_drops(run, delta, by):
    def schema(first, second, *inner):
        point = struct(*inner)
        return metadata(
            first,
            second,
            field("points", {"type": "array", "elementType": point}, 3),
            field("named", {"type": "map", "keyType": "string", "valueType": point}, 4),
            field("Shop Name", "string", 7),
            partitioned_by=["Shop Name"],
            mapping=by,
        )

    point = pa.struct([stored(5, pa.int64(), by), stored(6, pa.int64(), by)])
    types = pa.int64(), pa.int64(), pa.list_(point), pa.map_(pa.string(), point)
    fields = [stored(id, type, by) for id, type in enumerate(types, 1)]
    rows = pa.table([[1], [2], [[(5, 6), None]], [[("k", (5, 6))]]], pa.schema(fields))
    stats = {
        "numRecords": 1,
        **{end: {"col-1": 1, "col-2": 2} for end in ("minValues", "maxValues")},
    }
    before = schema(field("a", "long", 1), field("b", "long", 2), field("x", "long", 5))
    delta.commit(protocol("columnMapping"), before, delta.file(rows, {"col-7": "s"}, stats))
    run("CREATE EXTERNAL TABLE t STORED BY DELTA LOCATION @")
    inner = field("x", "long", 9), field("Y", "long", 5)
    delta.commit(schema(field("a", "long", 2), field("b", "long", 8), *inner))
    point = {"x": None, "y": 5}
    assert run("SELECT * FROM t WHERE a = 2") == [(2, None, [point, None], {"k": point}, "s")]
    assert run("SELECT a, b, points[0].x FROM t VERSION AS OF 0 WHERE a = 1") == [(1, 2, 5)]


def test_widened_types_read_the_older_files(run, delta):
    changes = {
        "a": (pa.array([7], pa.int8()), "long", "= 7"),
        "b": (pa.array([7], pa.int32()), "double", "= 7"),
        "c": (pa.array([0.7], pa.float32()), "double", "< 0.7"),
        "d": (pa.array([Decimal("1.5")]), "decimal(20,4)", "= 1.5"),
        "e": (pa.array([7], pa.int64()), "decimal(22,2)", "= 7"),
        "f": (pa.array([date(2024, 3, 10)]), "timestamp_ntz", "= '2024-03-10 00:00:00'"),
    }
    ends = {"a": 7, "b": 7, "c": 0.7, "d": 1.5, "e": 7, "f": "2024-03-10"}
    rows = {name: change[0] for name, change in changes.items()}
    delta.commit(
        protocol("typeWidening", "timestampNtz"),
        metadata(*(field(name, change[1]) for name, change in changes.items())),
        delta.file(rows, stats={"minValues": ends, "maxValues": ends}),
    )
    condition = " AND ".join(f"{name} {change[2]}" for name, change in changes.items())
    expected = 7, 7.0, 0.699999988079071, Decimal("1.5"), Decimal(7), datetime(2024, 3, 10)
    assert run(f"SELECT * FROM @ WHERE {condition}") == [expected]


@pytest.mark.parametrize("as_int96", [False, True])
def test_a_timestamp_is_an_instant_and_one_without_a_zone_is_a_clock(run, delta, as_int96):
    clock = datetime(2024, 3, 10, 2, 30, 0, 999)  # which Los Angeles skipped
    instant = clock.replace(tzinfo=UTC)
    columns = field("z", "timestamp"), field("n", "timestamp_ntz")
    keys = field("p", "timestamp"), field("q", "timestamp"), field("r", "timestamp_ntz")
    values = {"p": str(clock), "q": "2024-03-10T02:30:00.000999Z", "r": str(clock)}
    ends = {"z": "2024-03-09T18:30:00.000-08:00", "n": "2024-03-10T02:30:00.000"}
    options = {"use_deprecated_int96_timestamps": as_int96, "store_schema": False}
    delta.commit(
        protocol("timestampNtz"),
        metadata(*columns, *keys, partitioned_by="pqr"),
        delta.file(
            {"z": [instant], "n": [clock]},
            values,
            {"minValues": ends, "maxValues": ends},
            **options,
        ),
    )
    local = "'2024-03-09 18:30:00.000999'"
    for condition in (f"z = {local}", f"n = '{clock}'", f"p >= {local}", f"r <= '{clock}'"):
        assert run(f"SELECT * FROM @ WHERE {condition}") == [
            (instant, clock, instant, instant, clock)
        ]


def test_partition_values_come_from_the_log_and_keep_their_places(run, delta):
    types = {"b": "boolean", "d": "decimal(5,2)", "f": "double", "x": "binary", "day": "date"}
    columns = field("k", "integer"), field("n", "long"), *(field(*each) for each in types.items())
    values = {"k": "-1", "b": "true", "d": "1.50", "f": "NaN", "x": "\x01", "day": "2024-01-31"}
    delta.commit(
        protocol(),
        metadata(*columns, partitioned_by=["day", *"kbdfx"]),
        delta.file({"n": [1], "k": [9]}, values),
        delta.file({"n": [2]}, dict.fromkeys(values, "") | {"day": None}),
    )
    first = -1, 1, True, Decimal("1.5"), b"\x01", date(2024, 1, 31)
    assert run("SELECT * EXCEPT (f) FROM @") == [first, (None, 2, *[None] * 4)]
    for condition in (
        "k < 0",
        "b",
        "b = true",
        "d = 1.5",
        "f > 1",
        "f = double('NaN')",
        "month(day) = 1",
    ):
        assert run(f"SELECT n FROM @ WHERE {condition}") == [(1,)], condition
    assert run("SELECT n FROM @ WHERE day IS NULL AND k IS NULL") == [(2,)]
    delta.commit(delta.file({"n": [3]}, values | {"k": "one"}))
    with pytest.raises(warre.Error, match="'one' is no value of the partition column k"):
        run("SELECT n FROM @")


@pytest.mark.parametrize(("keys", "on_text"), [("p", "upper(p) = 'P1'"), ("kp", "p LIKE 'p1%'")])
def test_files_that_the_log_excludes_are_not_even_looked_for(run, delta, folder, keys, on_text):
    def part(n):
        ends = {"k": n, "n": n, "s": "abc"[n], "d": n + 0.5, "t": f"202{n}-01-01T00:00:00Z"}
        rows = {"k": [n], "n": [n], "s": ["abc"[n]], "d": [Decimal(f"{n}.5")]}
        rows["t"] = [datetime(2020 + n, 1, 1, tzinfo=UTC)]
        stats = {"numRecords": 1, "minValues": ends, "maxValues": ends}
        return delta.file(rows, {"k": str(n), "p": f"p{n}"}, stats, f"{n}.parquet")

    types = {"k": "long", "n": "long", "s": "string", "d": "decimal(2,1)", "t": "timestamp"}
    columns = *(field(*each) for each in types.items()), field("p", "string")
    delta.commit(protocol(), metadata(*columns, partitioned_by=keys), *map(part, range(3)))
    for n in (0, 2):
        (folder / f"{n}.parquet").unlink()
    for condition in (
        "n = 1",
        "n IN (1, 5)",
        "k = 1",
        "s = 'b'",
        "d > 1 AND d < 2",
        "t BETWEEN '2020-06-01' AND '2021-06-01'",
        on_text,
    ):
        assert run(f"SELECT s FROM @ WHERE {condition}") == [("b",)], condition
    assert run("SELECT count(*), min(n), max(n) FROM @") == [(3, 0, 2)]


@pytest.mark.parametrize(
    ("type", "value", "recorded", "condition"),
    [
        ("string", "a" * 40 + "😀", "a" * 32, f"v = '{'a' * 40}😀'"),
        ("string", "ab😀", "ab\ufffd", "v > 'ab\ufffd'"),
        ("double", float("nan"), 1.0, "v > 5"),
        (
            "decimal(20,1)",
            Decimal("1234567890123456789.1"),
            1.2345678901234568e18,
            "v = 1234567890123456789.1",
        ),
        ("long", 2**53 + 1, 2**53 + 1, f"v = {2**53 + 1}"),
        ("long", 1, {"odd": 1}, "v = 1"),
        ("long", 1, None, "v = 1"),
    ],
)
def test_a_rough_maximum_hides_no_row(run, delta, type, value, recorded, condition):
    least = recorded.rstrip("\ufffd") if type == "string" else recorded
    stats = {"numRecords": 1, "minValues": {"v": least}, "maxValues": {"v": recorded}}
    delta.commit(protocol(), metadata(field("v", type)), delta.file({"v": [value]}, stats=stats))
    assert run(f"SELECT count(*) FROM @ WHERE {condition}") == [(1,)]


def test_columns_that_are_mapped_against_the_protocol_are_found_by_either_name(run, delta):
    columns = field("n", "long", 1), field("p", "string", 2)
    delta.commit(
        protocol("timestampNtz"),
        metadata(*columns, partitioned_by="p", mapping="name"),
        delta.file({"n": [1]}, {"p": "a"}),
        delta.file({"col-1": [2]}, {"col-2": "b"}),
    )
    assert run("SELECT * FROM @") == [(1, "a"), (2, "b")]
