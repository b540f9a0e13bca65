"""Tables, views, frames, functions and results through Ibis."""

import gc
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import ibis
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from ibis import _
from ibis.common.exceptions import TableNotFound, UnsupportedOperationError

import warre

BEES = {"name": ["Maya", "Willy"], "trips": [12, 3]}


def rows(table):
    return sorted((tuple(row.values()) for row in table.to_pyarrow().to_pylist()), key=repr)


@pytest.fixture
def bees(backend):
    return backend.create_table("bees", BEES)


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pa.table, ibis.memtable],
    ids=lambda frame: frame.__module__,
)
def test_a_table_is_made_of_any_frame(backend, frame):
    assert rows(backend.create_table("bees", frame(BEES))) == [("Maya", 12), ("Willy", 3)]


def test_every_type_comes_back(backend):
    values = {
        "int8": 1,
        "float32": 1.5,
        "decimal(9, 2)": Decimal("1.25"),
        "binary": b"\0",
        "date": date(2024, 2, 29),
        "timestamp(6)": datetime(2024, 2, 29, 1, 2, 3, 456789),
        "timestamp('UTC', 6)": datetime(2024, 2, 29, 1, 2, 3, 456789, UTC),
        "array<struct<a: int32>>": [{"a": 1}, {"a": None}],
        "map<string, array<int64>>": [("k", [1, None])],
    }
    schema = ibis.schema({f"c{at}": dtype for at, dtype in enumerate(values)})
    given = pa.table([[value, None] for value in values.values()], schema=schema.to_pyarrow())
    backend.create_table("declared", schema=schema)
    backend.insert("declared", given)
    for table in backend.table("declared"), backend.create_table("copied", given):
        assert table.schema() == schema
        assert table.order_by("c0").to_pyarrow() == given
        assert table.order_by("c0").execute()["c8"][0] == {"k": [1, None]}


def test_a_stored_column_has_the_type_that_ibis_promised(backend, bees):
    query = bees.select(half=_.trips / 2, one=1, size=_.name.length())
    assert backend.create_table("t", query).schema() == query.schema()
    assert backend.create_view("v", query).schema() == query.schema()


def test_a_schema_casts_the_rows(backend):
    schema = {"trips": "int8", "name": "string"}
    assert rows(backend.create_table("a", BEES, schema=schema)) == [(12, "Maya"), (3, "Willy")]
    assert rows(backend.create_table("b", [(1, "x")], schema=schema)) == [(1, "x")]


def test_a_column_that_is_not_nullable_refuses_null(backend):
    backend.create_table("t", schema={"id": "!int64"})
    with pytest.raises(warre.IntegrityError):
        backend.insert("t", {"id": [None]})


def test_a_table_may_be_overwritten_from_itself(backend, bees):
    backend.insert("bees", bees.mutate(trips=_.trips + 1), overwrite=True)
    backend.create_table("bees", bees.filter(_.trips > 5), overwrite=True)
    assert rows(bees) == [("Maya", 13)]


def test_a_failed_overwrite_keeps_the_rows(backend, bees):
    with pytest.raises(warre.DataError):
        backend.insert("bees", bees.mutate(trips=_.name.cast("int64")), overwrite=True)
    assert bees.count().execute() == 2


def test_inserted_columns_pair_by_name_or_else_by_position(backend, bees):
    backend.insert("bees", {"Trips": [1], "Name": ["Flip"]})
    backend.insert("bees", [("Kurt", 2)])
    backend.insert("bees", {"name": ["Puck"], "trips": [None]})
    with pytest.raises(warre.ProgrammingError, match="tirps"):
        backend.insert("bees", {"name": ["Thekla"], "tirps": [1]})
    assert rows(bees.filter(_.trips.fill_null(0) < 3)) == [("Flip", 1), ("Kurt", 2), ("Puck", None)]


def test_upsert(backend, bees):
    backend.upsert("bees", {"name": ["Maya", "Flip"], "trips": [13, 1]}, on="name")
    assert rows(bees) == [("Flip", 1), ("Maya", 13), ("Willy", 3)]


@pytest.mark.parametrize("filled", [True, False])
def test_an_overwrite_replaces_the_partitions_that_get_rows(backend, filled):
    schema = {"name": "string", "trips": "int64"}
    table = backend.create_table(
        "t", BEES if filled else None, schema=schema, partitioned_by="name"
    )
    backend.insert("t", BEES, overwrite=True)
    backend.insert("t", {"name": ["Maya"], "trips": [0]}, overwrite=True)
    assert backend.raw_sql("SHOW PARTITIONS t").fetchall() == [("name=Maya",), ("name=Willy",)]
    assert rows(table.select("name", "trips")) == [("Maya", 0), ("Willy", 3)]


def test_objects_are_listed_renamed_and_dropped(backend, bees):
    backend.create_database("hive")
    backend.create_table("copy", bees, database="hive")
    backend.create_view("busy", bees.filter(_.trips > 5), database="hive")
    assert backend.list_databases(like="h.v") == ["hive"]
    assert backend.list_tables(database="hive") == ["busy", "copy"]
    backend.drop_view("busy", database="hive")
    backend.drop_table("copy", database="hive")
    backend.drop_table("copy", database="hive", force=True)
    backend.drop_database("hive")
    backend.rename_table("bees", "wasps")
    backend.truncate_table("wasps")
    assert backend.list_tables() == ["wasps"]
    assert rows(backend.tables.wasps) == []
    with pytest.raises(TableNotFound):
        backend.table("bees")


def test_the_default_dialect_reads_a_view_but_no_temporary_table(backend, bees, tmp_path):
    backend.create_view("halves", bees.select(half=_.trips / 2))
    backend.create_table("scratch", bees, temp=True)
    with bees.filter(_.trips > 5).cache() as cached, warre.connect(tmp_path / "warehouse") as con:
        assert rows(cached) == [("Maya", 12)]
        assert con.sql("SELECT sum(half) FROM halves").fetchall() == [(7.5,)]
        assert con.sql("SHOW TABLES").fetchall() == [("bees",), ("halves",)]


def test_a_frame_joins_a_table(bees):
    homes = ibis.memtable(
        {"Bee": ["Maya"], "Home Town": ['{"zip": 1}']},
        schema={"Bee": "string", "Home Town": "json"},
    )
    joined = bees.join(homes, _.name == homes.Bee).select("Bee", zip=_["Home Town"]["zip"].int)
    assert joined.to_pyarrow().to_pylist() == [{"Bee": "Maya", "zip": 1}]


@pytest.mark.parametrize("text", ["it's", "a\\", "\\'; --", "${env:HOME}", "? :a $$", 'a\n\t"`'])
def test_text_stays_text(backend, bees, text):
    value = ibis.param("string")
    query = bees.limit(1).select(**{text: ibis.literal(text), "bound": value}).distinct()
    assert query.to_pyarrow(params={value: text}).to_pylist() == [{text: text, "bound": text}]
    assert rows(backend.create_view("v", bees.select(c=ibis.literal(text)).distinct())) == [(text,)]
    backend.drop_table(f"bees{text}", force=True)
    assert "bees" in backend.list_tables()


def test_a_column_may_have_any_name(backend):
    name = "a\\\" as `b'; ${c}"
    backend.create_table("t", schema={name: "int64", "n": "int64"})
    backend.insert("t", {name: [1], "n": [1]})
    backend.upsert("t", {name: [1], "n": [2]}, on=name)
    assert backend.table("t").to_pyarrow().to_pylist() == [{name: 1, "n": 2}]


def test_the_table_of_a_frame_goes_after_its_expression(backend, bees):
    kept = ibis.memtable({"n": [1]})
    backend.execute(kept)
    for _round in range(3):
        gc.collect()
        backend.insert("bees", BEES)
    assert len(backend.raw_sql("SHOW TABLES LIKE '*memtable*'").fetchall()) == 2
    assert backend.execute(kept.n.sum()) == 1


def test_sql_runs_as_it_was_typed(backend, bees):
    query = backend.sql("SELECT name, trips / 2 AS half FROM bees ORDER BY trips -- rounds down\n;")
    assert query.execute()["half"].tolist() == [1, 6]
    assert rows(query.filter(_.half > 1).limit(5)) == [("Maya", 6)]
    assert rows(bees.alias("b").sql("SELECT max(trips) AS most FROM b")) == [(12,)]


def test_files_are_read_where_they_are(backend, bees, tmp_path):
    (tmp_path / "it's.csv").write_text("name;trips\nFlip;1\n")
    bees.to_parquet(tmp_path / "bees.parquet")
    assert rows(backend.read_csv(tmp_path / "it's.csv", delim=";")) == [("Flip", 1)]
    assert rows(backend.read_parquet(tmp_path / "bees.parquet")) == rows(bees)


def test_python_functions(backend):
    mark = "!"

    @ibis.udf.scalar.python
    def shout(text: str, times: int = 2) -> list[str]:
        return [text + mark] * times

    @ibis.udf.scalar.python(null_handling="special")
    def is_missing(text: str) -> bool:
        return text is None

    @ibis.udf.scalar.pyarrow
    def size(text: str) -> int:
        return pc.utf8_length(text)

    @ibis.udf.scalar.pandas
    def half(number: float) -> float:
        return number / 2

    @ibis.udf.scalar.builtin
    def hamming_distance(a: str, b: str) -> int: ...

    table = backend.create_table("t", {"s": ["ab", None], "n": [3, 1]})
    calls = shout(table.s), is_missing(table.s), size(table.s), half(table.n)
    assert rows(table.select(*calls, hamming_distance(table.s, "ax"))) == [
        (None, True, None, 0.5, None),
        (["ab!", "ab!"], False, 2, 1.5, 1),
    ]


def test_results(bees):
    trips = bees.order_by("trips").trips
    assert trips.execute().tolist() == trips.to_polars().to_list() == [3, 12]
    assert trips.sum().to_pyarrow() == pa.scalar(15)
    assert [len(batch) for batch in bees.to_pyarrow_batches(chunk_size=1)] == [1, 1]
    assert bees.filter(False).to_pyarrow().schema == bees.schema().to_pyarrow()
    assert len(bees.execute(limit=1)) == 1


def test_the_time_between_two_others(backend):
    assert backend.execute(ibis.date("2024-03-01") - date(2024, 2, 1)) == timedelta(days=29)
    later = ibis.timestamp("2024-03-01 00:00:01.5")
    assert backend.execute(later - datetime(2024, 3, 1)) == timedelta(seconds=1)


def test_a_url_names_the_database_and_settings(backend, tmp_path):
    backend.create_database("logs")
    other = ibis.connect(
        f"warre://{tmp_path}/warehouse?database=logs&hive.local.time.zone=Asia/Tokyo"
    )
    table = other.create_table("t", {"ts": [datetime(2024, 1, 1, tzinfo=UTC)], "n": [60]})
    query = table.select(_.ts.hour(), _.ts.epoch_seconds(), _.n.as_timestamp("s"))
    assert rows(query) == [(9, 1704067200, datetime(1970, 1, 1, 0, 1))]
    days = table.select(day=_.ts.truncate("D"), bucket=_.ts.bucket(hours=6))
    starts = [(datetime(2024, 1, 1), datetime(2024, 1, 1, 6))]
    assert rows(days) == rows(other.create_table("days", days)) == starts
    assert backend.table("t", database="logs").ts.hour().execute().tolist() == [0]
    other.disconnect()


def test_an_unknown_part_of_a_format_is_refused(backend):
    with pytest.raises(UnsupportedOperationError, match="not %Q"):
        backend.execute(ibis.now().strftime("%Q"))
