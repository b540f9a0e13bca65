"""Tables that other engines wrote."""

import json
import shutil
from datetime import date

import fastavro
import pyarrow as pa
import pyarrow.orc
import pytest
from pyiceberg.table import StaticTable

import warre
from support.iceberg_tables import ForeignTable, arrow_field, field, rows_of
from warre.storage.fs.filesystem import copy_durably

ID, NAME, PART = field(1, "id", "long"), field(2, "Name", "string"), field(3, "part", "string")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "lake"


@pytest.fixture
def table(folder):
    return ForeignTable(folder, ID, NAME)


def declare(con, location):
    con.execute(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION '{location}'")


def ids(con, source="t"):
    return [row[0] for row in con.execute(f"SELECT id FROM {source} ORDER BY id").fetchall()]


@pytest.mark.parametrize("split_size", ["1GB", "1"])
def test_position_deletes_name_rows_of_one_file(con, table, split_size):
    one, other = (table.parquet(rows_of(id=(1, range(n, n + 7)))) for n in (0, 10))
    table.commit(one, other)
    table.commit(table.positions((one, 0), (one, 5), (other, 1)), table.positions((one, 6)))
    declare(con, table.folder)
    con.execute(f"SET warre.split.size={split_size}")
    assert ids(con) == [1, 2, 3, 4, 10, 12, 13, 14, 15, 16]
    assert ids(con, "t WHERE id BETWEEN 4 AND 11") == [4, 10]
    assert con.execute("SELECT count(*), min(id) FROM t").fetchall() == [(10, 1)]


def test_a_rewrite_keeps_deletes_until_their_files_are_gone(con, table):
    one, other = (table.parquet(rows_of(id=(1, range(n, n + 3)))) for n in (0, 10))
    table.commit(one, other)
    table.commit(table.positions((one, 0), (other, 0)), table.keys(id=(1, [12])))
    declare(con, table.folder)
    con.execute("UPDATE t SET id = 12 WHERE id = 2")
    assert ids(con) == [1, 11, 12]
    con.execute("OPTIMIZE t")
    assert con.execute("SELECT content, record_count FROM `t$files`").fetchall() == [(0, 3)]
    assert sorted(
        StaticTable.from_metadata(str(table.folder)).scan().to_arrow()["id"].to_pylist()
    ) == [1, 11, 12]


def test_equality_deletes_reach_older_rows_of_their_partition(con, folder):
    table = ForeignTable(folder, ID, NAME, PART, part_id=3)

    def rows(part, *numbers):
        return table.parquet(rows_of(id=(1, numbers), name=(2, ["x", None, "y"])), part=part)

    table.commit(rows("a", 1, 2, 3), rows("b", 1, 12, 13))
    table.commit(table.keys("a", id=(1, [1, 21])), rows("a", 21, 22, 23))
    table.commit(table.keys(name=(2, [None, "z"])))
    table.set_columns(ID, PART)
    declare(con, folder)
    found = con.execute("SELECT part, id FROM t ORDER BY 1, 2").fetchall()
    assert found == [("a", 3), ("a", 21), ("a", 23), ("b", 1), ("b", 13)]


def test_a_deletion_vector_is_read_and_checked(con, folder):
    table = ForeignTable(folder, ID, version=3)
    file = table.parquet(rows_of(id=(1, range(5))))
    table.commit(file, table.parquet(rows_of(id=(1, [7, 8]))))
    table.commit(table.positions((file, 0)), table.vector(file, [0, 3]))
    declare(con, folder)
    assert ids(con) == [1, 2, 4, 7, 8]
    with pytest.raises(
        warre.Error, match="version 3 of the Iceberg format, which Warre only reads"
    ):
        con.execute("DELETE FROM t")
    (puffin,) = folder.glob("data/*.puffin")
    puffin.write_bytes(puffin.read_bytes()[:-5] + b"wrong")
    with pytest.raises(warre.Error, match="fails its checksum"):
        ids(con)


def nested(a, b):
    members = {"type": "struct", "fields": [a, b]}
    items = {"type": "list", "element-id": 5, "element": members, "element-required": False}
    keys = {"type": "map", "key-id": 3, "key": "string"}
    return field(2, "m", keys | {"value-id": 4, "value": items, "value-required": False})


def write_nested(table, format):
    rows = [{"m": [("k", [{"a": 1, "b": 2}, None])]}, {"m": None}]
    path = table.new_path(format)
    if format == "avro":
        members = [{"name": n, "type": "int", "field-id": i} for n, i in (("a", 6), ("b", 7))]
        items = ["null", {"type": "record", "name": "s", "fields": members}]
        kind = ["null", {"type": "map", "values": {"type": "array", "items": items}}]
        schema = {
            "type": "record",
            "name": "r",
            "fields": [{"name": "m", "type": kind, "field-id": 2}],
        }
        with path.open("wb") as stream:
            fastavro.writer(stream, schema, [{"m": row["m"] and dict(row["m"])} for row in rows])
        return table.listed(path, 2)

    def member(number, name, kind):
        return pa.field(
            name, kind, metadata=dict.fromkeys(("PARQUET:field_id", "iceberg.id"), str(number))
        )

    members = pa.struct([member(6, "a", pa.int32()), member(7, "b", pa.int32())])
    data = pa.Table.from_pylist(
        rows, pa.schema([member(2, "m", pa.map_(pa.string(), pa.list_(members)))])
    )
    if format == "parquet":
        return table.parquet(data)
    pyarrow.orc.write_table(data, path)
    return table.listed(path, 2)


@pytest.mark.parametrize("format", ["parquet", "orc", "avro"])
def test_nested_fields_are_found_by_id(con, folder, format):
    table = ForeignTable(folder, nested(field(6, "a", "int"), field(7, "b", "int")))
    table.commit(write_nested(table, format))
    declare(con, folder)
    query = "SELECT m['k'][0].a, m['k'][0].b, m['k'][1] IS NULL FROM t WHERE m IS NOT NULL"
    assert con.execute(query).fetchall() == [(1, 2, True)]
    table.set_columns(nested(field(7, "a", "long"), field(8, "b", "int")))
    assert con.execute(query).fetchall() == [(2, None, True)]


def test_files_with_no_ids_need_a_name_mapping_and_take_their_partition(con, folder):
    table = ForeignTable(folder, ID, NAME, PART, part_id=3)
    table.commit(table.parquet(pa.table({"KEY": [1], "name": ["ann"]}), part="a"))
    declare(con, folder)
    with pytest.raises(warre.Error, match="has no field ids"):
        ids(con)
    names = [{"field-id": 1, "names": ["id", "key"]}, {"field-id": 2, "names": ["name"]}]
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(names)
    table.save()
    assert con.execute("SELECT * FROM t WHERE part = 'a'").fetchall() == [(1, "ann", "a")]


def test_defaults_and_the_types_that_hive_lacks(con, folder):
    table = ForeignTable(
        folder,
        *(field(1, "u", "uuid"), field(2, "clock", "time")),
        field(3, "day", "date", **{"initial-default": "2024-01-31"}),
        field(4, "word", "string", **{"initial-default": "none"}),
        version=3,
    )
    schema = pa.schema([arrow_field(1, "u", pa.uuid()), arrow_field(2, "clock", pa.time64("us"))])
    table.commit(table.parquet(pa.table([[bytes(range(16))], [1_500_000]], schema)))
    text = "00010203-0405-0607-0809-0a0b0c0d0e0f"
    found = con.execute(f"SELECT * FROM '{folder}' WHERE u = '{text}' AND word = 'none'").fetchall()
    assert found == [(text, "00:00:01.500", date(2024, 1, 31), "none")]


def test_earlier_versions_have_their_own_rows_and_columns(con, table):
    table.commit(table.parquet(rows_of(id=(1, [1]), name=(2, ["ann"]))))
    table.set_columns(ID)
    table.metadata["refs"] = {"first": {"snapshot-id": 1, "type": "tag"}}
    table.commit(table.parquet(rows_of(id=(1, [2]))))
    declare(con, table.folder)
    for clause in (
        *("FOR VERSION AS OF 1", "FOR SYSTEM_VERSION AS OF 'first' AS x", "VERSION AS OF '1' x"),
        "FOR SYSTEM_TIME AS OF '1970-01-02 15:59:59'",  # the tests' zone is 8 hours behind UTC
        "TIMESTAMP AS OF DATE '1970-01-02'",
    ):
        assert con.execute(f"SELECT * FROM t {clause}").fetchall() == [(1, "ann")]
    assert ids(con, "t FOR TIMESTAMP AS OF '1970-01-02 16:00:00'") == [1, 2]
    assert [row[0] for row in con.execute("SHOW SNAPSHOTS t").fetchall()] == [1, 2]
    for clause, message in {
        "VERSION AS OF 3": "has no snapshot 3",
        "VERSION AS OF 'frist'": "did you mean 'first'",
        "TIMESTAMP AS OF '1970-01-01'": "its first is from 1970-01-02 00:00:00.000 UTC",
        "TIMESTAMP AS OF 'noon'": "takes a time such as",
    }.items():
        with pytest.raises(warre.Error, match=message):
            ids(con, f"t FOR {clause}")
    con.execute("ALTER TABLE t EXECUTE ROLLBACK(1)")
    assert ids(con) == [1]


def test_a_repeated_query_sees_other_engines_commits(con, table):
    table.commit(table.parquet(rows_of(id=(1, [1]))))
    declare(con, table.folder)
    (table.folder / "metadata/version-hint.text").write_text("2")
    assert [con.execute("SELECT * FROM t").fetchall() for _ in range(3)] == [[(1, None)]] * 3
    table.set_columns(field(1, "renamed", "long"))
    table.commit(table.parquet(rows_of(id=(1, [2]))))
    assert con.execute("SELECT * FROM t").fetchall() == [(1,), (2,)]
    listed = "SELECT column_name FROM information_schema.columns WHERE table_name = 't'"
    assert con.execute(listed).fetchall() == [("renamed",)]


def test_only_the_manifests_and_files_that_may_match_are_read(con, warehouse_path):
    con.execute("CREATE TABLE t (id INT, ts TIMESTAMP) PARTITIONED BY (day(ts)) STORED BY ICEBERG")
    con.execute("INSERT INTO t VALUES (1, '2024-01-01 10:00:00')")
    (manifest,) = warehouse_path.glob("t/metadata/[!s]*.avro")
    con.execute("INSERT INTO t VALUES (2, '2024-01-02 10:00:00')")
    for file in warehouse_path.glob("t/data/*/*"):
        file.unlink()
    con.execute("INSERT INTO t VALUES (3, '2024-01-02 11:00:00')")
    manifest.unlink()
    con.execute("SET warre.optimizer=on")
    found = con.execute("SELECT id FROM t WHERE ts >= '2024-01-02 10:30:00'").fetchall()
    assert found == [(3,)]
    with pytest.raises(warre.Error, match=r"is missing, though the metadata of default.t lists it"):
        ids(con, "t WHERE ts >= '2024-01-02 10:00:00'")


def test_a_moved_table_is_read_and_written_where_it_is(con, table, tmp_path):
    file = table.parquet(rows_of(id=(1, [1, 2])))
    table.commit(file, table.positions((file, 0)))
    folder, expected = table.folder, [2]
    for number, name in enumerate(["moved", "moved again", table.folder.name], 3):
        folder = folder.rename(tmp_path / name)
        con.execute("DROP TABLE IF EXISTS t")
        declare(con, folder)
        con.execute(f"INSERT INTO t (id) VALUES ({number})")
        expected.append(number)
        assert ids(con) == expected
    assert ids(con, "t FOR VERSION AS OF 1") == [2]


def test_a_table_is_read_from_object_storage(con, table, bucket):
    file = table.parquet(rows_of(id=(1, [1, 2, 3])))
    table.commit(file)
    table.commit(table.positions((file, 0)), table.keys(id=(1, [3])))
    for path in table.folder.glob("*/*"):
        copy_durably(str(path), f"{bucket}/t/{path.relative_to(table.folder)}")
    shutil.rmtree(table.folder)
    assert ids(con, f"'{bucket}/t'") == [2]


def test_a_manifest_list_that_was_cut_short_never_gives_fewer_rows(con, warehouse_path):
    con.execute("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 AS id")
    (path,) = warehouse_path.glob("t/metadata/snap-*")
    whole = path.read_bytes()
    end_of_header = whole.index(whole[-16:]) + 16
    for size in (0, end_of_header, end_of_header + 1, end_of_header + 9, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(warre.Error, match="is damaged"):
            ids(con)


def test_two_histories_in_a_folder_are_refused(session, con, table, warnings_given):
    table.commit(table.parquet(rows_of(id=(1, [1]))))
    for path in table.folder.glob("metadata/v*"):
        path.unlink()
    first = table.save("00001-aa")
    declare(con, table.folder)
    session.execute("INSERT INTO t (id) VALUES (2)")
    assert "another catalog last wrote" in warnings_given[0]
    assert ids(con) == [1, 2]
    with pytest.raises(warre.Error, match="expire them through that catalog"):
        con.execute("VACUUM t")
    table.save("00002-bb")
    table.save("00003-cc")
    with pytest.raises(warre.Error, match="has several histories"):
        ids(con)
    assert ids(con, f"'{first}'") == [1]
    con.execute("DROP TABLE t")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format-version": 4}, "version 4 of the Iceberg format"),
        ({"encryption-keys": [{"key-id": "k"}]}, "encrypted"),
        ({"current-snapshot-id": 7}, "lacks its current snapshot"),
        ({"schemas": [{"type": "struct", "fields": [field(1, "v", "variant")]}]}, "variant"),
        ({"schemas": [{"type": "struct", "fields": [ID, field(2, "ID", "int")]}]}, "letter case"),
    ],
)
def test_what_cannot_be_read_is_named(con, table, change, message):
    table.metadata |= change
    table.save()
    with pytest.raises(warre.Error, match=message):
        declare(con, table.folder)


@pytest.mark.parametrize("victim", ["metadata/v2.metadata.json", "metadata/*.avro", "data/*"])
def test_a_damaged_file_is_named(con, table, victim):
    table.commit(table.parquet(rows_of(id=(1, [1]))))
    for path in table.folder.glob(victim):
        path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(warre.Error, match="is damaged"):
        ids(con, f"'{table.folder}'")
