"""Tables that take their columns from Parquet, ORC and Avro files, and from folders."""

from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

import warre

WRITERS = {"parquet": pyarrow.parquet.write_table, "orc": pyarrow.orc.write_table}


def write(format, path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    WRITERS[format](pa.table(columns), path)


def create(con, format, location):
    con.execute(f"CREATE EXTERNAL TABLE t STORED AS {format} LOCATION '{location}'")
    return {name: type_ for name, type_, _ in con.execute("DESCRIBE t").fetchall() if type_}


def rows(con):
    return con.execute("SELECT * FROM t ORDER BY 1").fetchall()


@pytest.mark.parametrize("format", WRITERS)
def test_drifting_schemas_are_merged(con, tmp_path, format):
    tags = pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int32()))
    old = {"ID": pa.array([1], pa.int32()), "Who": [{"Name": "ann"}], "v": [7], "tags": tags}
    new = {"who": [{"age": 3, "name": "bob"}], "id": [2**40], "v": ["x"], "d": [Decimal("1.5")]}
    write(format, tmp_path / "t/a", old)
    write(format, tmp_path / "t/b", new)
    assert create(con, format, tmp_path / "t") == {
        "id": "bigint",
        "who": "struct<name:string,age:bigint>",
        "v": "string",
        "tags": "map<string,int>",
        "d": "decimal(2,1)",
    }
    assert rows(con) == [
        (1, {"name": "ann", "age": None}, "7", {"k": 1}, None),
        (2**40, {"name": "bob", "age": 3}, "x", None, Decimal("1.5")),
    ]


def test_placeholder_names_follow_real_ones(con, tmp_path):
    write("orc", tmp_path / "t/a", {"_col0": [1], "_col1": ["x"]})
    write("orc", tmp_path / "t/b", {"n": [2], "s": ["y"]})
    assert list(create(con, "orc", tmp_path / "t")) == ["n", "s"]
    assert rows(con) == [(1, "x"), (2, "y")]


def test_avro_files_give_their_columns(con, tmp_path):
    versions = [
        ({"N": "int"}, {"N": 1}),
        ({"n": "long", "m": {"type": "map", "values": "string"}}, {"n": 2, "m": {"a": "b"}}),
    ]
    for number, (types, record) in enumerate(versions):
        fields = [{"name": name, "type": type_} for name, type_ in types.items()]
        with (tmp_path / f"{number}.avro").open("wb") as stream:
            fastavro.writer(stream, {"type": "record", "name": "r", "fields": fields}, [record])
    assert create(con, "avro", tmp_path / "*.avro") == {"n": "bigint", "m": "map<string,string>"}
    assert rows(con) == [(1, None), (2, {"a": "b"})]


@pytest.mark.parametrize("below", ["", "/*/*/*/*/f"])
def test_folders_give_typed_partition_columns(con, tmp_path, below):
    write("parquet", tmp_path / "t/Day=2024-01-31/hr=07/zip=00501/id=3/f", {"n": [1], "HR": [7]})
    null = "__HIVE_DEFAULT_PARTITION__"
    write("parquet", tmp_path / f"t/day={null}/hr=12/zip=90210/id={2**40}/f", {"n": [2]})
    columns = create(con, "parquet", f"{tmp_path}/t{below}")
    types = [columns[name] for name in ("day", "hr", "zip", "id")]
    assert types == ["date", "int", "string", "bigint"]
    assert rows(con) == [(1, date(2024, 1, 31), 7, "00501", 3), (2, None, 12, "90210", 2**40)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no files, or only empty ones"),
        ({"a=1/f": {"n": [1]}, "b=1/f": {"n": [1]}}, "different partition keys"),
        ({"a": {"n": [1]}, "b": {"n": [[1]]}}, "b holds n as array<bigint>, and other files"),
        ({"a": {"n": [1], "N": [1]}}, "two columns named 'n'"),
    ],
)
def test_what_is_ambiguous_is_refused(con, tmp_path, files, message):
    for name, columns in files.items():
        write("parquet", tmp_path / "t" / name, columns)
    with pytest.raises(warre.Error, match=message):
        create(con, "parquet", tmp_path / "t")


def test_int96_reads_beside_other_timestamps(con, tmp_path):
    early, late = datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59)
    (tmp_path / "t").mkdir()
    write("parquet", tmp_path / "t/a", {"at": pa.array([early], pa.timestamp("ms", "UTC"))})
    pyarrow.parquet.write_table(pa.table({"AT": [late]}), tmp_path / "t/b", flavor="spark")
    con.sql("SET TIME ZONE 'UTC'")
    assert create(con, "parquet", tmp_path / "t") == {"at": "timestamp with local time zone"}
    assert rows(con) == [(early.replace(tzinfo=UTC),), (late.replace(tzinfo=UTC),)]


def test_int96_and_durations_as_fastparquet_writes_them(con, tmp_path):
    import fastparquet
    import pandas as pd

    frame = pd.DataFrame({"n": [1, 2], "k": [5, 6], "took": pd.to_timedelta(["26h", None])})
    frame["at"] = pd.Series(["2024-01-01 12:00:00.5", None], dtype="datetime64[ns]")
    fastparquet.write(
        str(tmp_path / "t"), frame, file_scheme="hive", partition_on=["k"], times="int96"
    )
    write("parquet", tmp_path / "t/k=5/other", {"n": [3]})
    create(con, "parquet", tmp_path / "t")
    assert rows(con) == [
        (1, "1 02:00:00.000000000", datetime(2024, 1, 1, 12, 0, 0, 500_000), 5),
        (2, None, None, 6),
        (3, None, None, 5),
    ]
    assert con.execute("SELECT count(*) FROM t WHERE n < 3").fetchall() == [(2,)]


def test_hives_transactional_files_are_refused_rather_than_read_as_null(con, tmp_path):
    names = ("operation", "originalTransaction", "bucket", "rowId", "currentTransaction")
    write("orc", tmp_path / "t/delta_1_1/f", {**{name: [0] for name in names}, "row": [{"n": 5}]})
    con.execute(f"CREATE EXTERNAL TABLE t (n INT) STORED AS ORC LOCATION '{tmp_path}/t'")
    with pytest.raises(warre.Error, match="transactional table"):
        rows(con)
