"""ADD, RENAME and DROP COLUMN over existing files of every format."""

import polars as pl
import pytest

import warre

FORMATS = ["PARQUET", "ORC", "AVRO", "TEXTFILE", "SEQUENCEFILE", "CSV", "JSON"]
THEIR_ROW = pl.DataFrame({"a": [1], "b": [2], "c": [3]})
WRITERS = {
    "PARQUET": THEIR_ROW.write_parquet,
    "CSV": THEIR_ROW.write_csv,
    "JSON": THEIR_ROW.write_ndjson,
}


def alter(con, *changes):
    for change in changes:
        con.sql(f"ALTER TABLE t {change}")


def rows(con):
    return con.sql("SELECT * FROM t ORDER BY c").to_polars().to_dicts()


def external(con, format, folder):
    columns = "(a BIGINT, b BIGINT, c BIGINT)"
    con.sql(f"CREATE EXTERNAL TABLE t {columns} STORED AS {format} LOCATION ?", [str(folder)])


@pytest.mark.parametrize("format", FORMATS)
def test_values_stay_with_their_columns(con, format):
    con.sql(f"CREATE TABLE t (a INT, b INT, c INT) PARTITIONED BY (p INT) STORED AS {format}")
    con.sql("INSERT INTO t VALUES (1, 2, 3, 0)")
    alter(con, "RENAME COLUMN a TO x", "RENAME COLUMN b TO a", "RENAME COLUMN x TO b")
    alter(con, "ADD COLUMN x INT")
    con.sql("INSERT INTO t VALUES (10, 20, 30, 40, 0)")
    before = [
        {"b": 1, "a": 2, "c": 3, "x": None, "p": 0},
        {"b": 10, "a": 20, "c": 30, "x": 40, "p": 0},
    ]
    assert rows(con) == before
    alter(con, "DROP COLUMNS (a, x)")
    con.sql("RESTORE TABLE t")
    assert rows(con) == before
    alter(con, "DROP COLUMN b, x", "RENAME COLUMN a TO b", "ADD COLUMN x INT, d INT DEFAULT 7")
    assert rows(con) == [
        {"b": 2, "c": 3, "x": None, "d": 7, "p": 0},
        {"b": 20, "c": 30, "x": None, "d": 7, "p": 0},
    ]


@pytest.mark.filterwarnings("ignore:.*that Warre did not write")
@pytest.mark.parametrize("format", WRITERS)
def test_loaded_files_do_not_bring_dropped_values_back(con, tmp_path, format):
    WRITERS[format](tmp_path / "theirs")
    con.sql(f"CREATE TABLE t (a BIGINT, b BIGINT, c BIGINT) STORED AS {format}")
    con.sql("LOAD DATA INPATH ? INTO TABLE t", [str(tmp_path / "theirs")])
    alter(con, "DROP COLUMN a", "RENAME COLUMN b TO a", "ADD COLUMN b BIGINT")
    assert rows(con) == [{"a": 2, "c": 3, "b": None}]


@pytest.mark.filterwarnings("ignore:.*has no column for")
@pytest.mark.parametrize("format", WRITERS)
def test_an_external_column_cannot_take_the_name_of_other_values(con, tmp_path, format):
    (folder := tmp_path / "theirs").mkdir()
    WRITERS[format](folder / "file")
    external(con, format, folder)
    alter(con, "DROP COLUMN a", "RENAME COLUMN b TO x")
    for change in ("RENAME COLUMN x TO a", "RENAME COLUMN c TO b", "ADD COLUMN b BIGINT"):
        with pytest.raises(warre.ProgrammingError, match="have other values under the name"):
            alter(con, change)
    assert rows(con) == [{"x": 2, "c": 3}]
    alter(con, "RENAME COLUMN x TO b", "ADD COLUMN a BIGINT")
    assert rows(con) == [{"b": 2, "c": 3, "a": 1}]


@pytest.mark.parametrize(
    ("format", "write"),
    [
        ("TEXTFILE", lambda path: path.write_text("1\x012\x013\n")),
        ("CSV", lambda path: path.write_text("1,2,3\n")),
        ("CSV", lambda path: path.write_text("a,second,c\n1,2,3\n")),
        ("PARQUET", THEIR_ROW.rename({"a": "_col0", "b": "_col1", "c": "_col2"}).write_parquet),
    ],
    ids=["text", "no header", "other headings", "placeholders"],
)
def test_an_external_table_that_is_read_by_position_keeps_its_columns(con, tmp_path, format, write):
    (folder := tmp_path / "theirs").mkdir()
    write(folder / "file")
    external(con, format, folder)
    with pytest.raises(warre.ProgrammingError, match="are read by position"):
        alter(con, "DROP COLUMN a")
    alter(con, "RENAME COLUMN a TO x")
    assert rows(con) == [{"x": 1, "b": 2, "c": 3}]


def test_a_table_whose_folder_is_a_link(con, tmp_path):
    con.sql("CREATE TABLE t (b INT, c INT) STORED AS TEXTFILE")
    (tmp_path / "warehouse/t").rename(tmp_path / "disk")
    (tmp_path / "warehouse/t").symlink_to(tmp_path / "disk")
    con.sql("INSERT INTO t VALUES (1, 2)")
    alter(con, "DROP COLUMN b")
    assert rows(con) == [{"c": 2}]
    con.sql("RESTORE TABLE t")
    assert rows(con) == [{"b": 1, "c": 2}]
    assert len(list((tmp_path / "disk").iterdir())) == 1


def test_the_fields_of_a_log(con, tmp_path):
    log = tmp_path / "access.log"
    log.write_text('10.0.0.1 - - [01/Mar/2025:09:00:00 +0000] "GET /a HTTP/1.1" 200 512\n')
    con.sql("CREATE EXTERNAL TABLE t STORED AS LOG LOCATION ?", [str(log)])
    alter(con, "DROP COLUMN method", "RENAME COLUMN url TO method", "RENAME COLUMN status TO c")
    assert con.sql("SELECT method, c FROM t").fetchall() == [("/a", 200)]


@pytest.mark.filterwarnings("ignore:.*could not be read")
@pytest.mark.parametrize("contents", [b"1\x012\nmany\x013\n", b"\x1f\x8b\x08 cut short"])
def test_a_rewrite_loses_nothing_that_it_cannot_read(con, tmp_path, contents):
    con.sql("CREATE TABLE t (c INT, b INT) STORED AS TEXTFILE; SET warre.bad.files=skip")
    (file := tmp_path / "warehouse/t/theirs").write_bytes(contents)
    with pytest.raises(warre.DatabaseError, match="theirs"):
        alter(con, "DROP COLUMN b")
    assert file.read_bytes() == contents


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DROP COLUMN p", "is a partition column"),
        ("DROP COLUMNS (c, b)", "at least one column"),
        ("DROP COLUMN d", "unknown column 'd'"),
        ("RENAME COLUMN b TO c", "two columns are named 'c'"),
        ("ADD COLUMN b INT", "two columns are named 'b'"),
    ],
)
def test_refusals(con, change, message):
    con.sql("CREATE TABLE t (c INT, b INT) PARTITIONED BY (p INT)")
    alter(con, "DROP COLUMN IF EXISTS d", "ADD COLUMN IF NOT EXISTS b STRING")
    with pytest.raises(warre.ProgrammingError, match=message):
        alter(con, change)
