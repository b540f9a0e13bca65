"""No statement writes or deletes outside its own table, as seen from SQL."""

from contextlib import suppress

import pytest

import warre
from support import storage_kit as kit

ODD = ["..", "../../outside", "/", ".", ".warre", "%2e%2e%2f", "a/../..", "~"]
REMOVALS = [
    "INSERT OVERWRITE TABLE t PARTITION (p = 'x') VALUES ('new')",
    "INSERT INTO t PARTITION (p = 'x') VALUES ('new')",
    "UPDATE t SET line = 'new'",
    "DELETE FROM t",
    "ALTER TABLE t PARTITION (p = 'x') CONCATENATE",
    "TRUNCATE TABLE t",
    "ALTER TABLE t DROP PARTITION (p = 'x') PURGE",
    "DROP TABLE t PURGE",
]


@pytest.fixture
def outside(tmp_path):
    return kit.lay_out(tmp_path / "outside", {"a": "one\n", "b": "two\n"})


def test_odd_partition_values_stay_in_the_table(con, tmp_path, outside):
    con.execute("CREATE TABLE t (n INT) PARTITIONED BY (p STRING, q STRING)")
    values = ", ".join(f"(1, '{text}', '{text}')" for text in ODD)
    con.execute(f"INSERT OVERWRITE TABLE t VALUES {values}")
    con.execute(
        "ALTER TABLE t PARTITION (p = '.', q = '.') RENAME TO PARTITION (p = '/..', q = '..')"
    )
    assert len(list(tmp_path.glob("warehouse/t/p=*/q=*/*"))) == len(ODD)
    con.sql("DROP TABLE t; RESTORE TABLE t AS u; DROP TABLE u PURGE; PURGE TRASH ALL")
    assert [path.name for path in (tmp_path / "warehouse").iterdir()] == [".warre"]
    assert kit.texts(outside) == ["one\n", "two\n"]


@pytest.mark.parametrize("name", ODD)
def test_an_odd_name_for_a_restore_is_one_folder_or_refused(con, tmp_path, outside, name):
    con.sql("CREATE TABLE t STORED AS TEXTFILE AS SELECT 'row'; DROP TABLE t")
    with suppress(warre.Error):
        con.execute(f"RESTORE TABLE t AS `{name}`")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    places = {path.parent.parent for path in files if path.read_bytes() == b"row\n"}
    assert places <= {tmp_path / "warehouse", tmp_path / "warehouse/.warre/trash"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("link", ["p=x", "p=x/sub", "p=x/a"])
def test_nothing_changes_through_a_link(con, tmp_path, outside, link):
    path = tmp_path / "warehouse/t" / link
    for statement in REMOVALS:
        con.execute("CREATE TABLE t (line STRING) PARTITIONED BY (p STRING) STORED AS TEXTFILE")
        path.parent.mkdir(exist_ok=True)
        path.symlink_to(outside / "a" if link.endswith("a") else outside)
        con.execute("MSCK REPAIR TABLE t")
        with suppress(warre.OperationalError):  # a write through the link is refused
            con.execute(statement)
        con.sql("DROP TABLE IF EXISTS t PURGE; PURGE TRASH ALL")
        assert kit.texts(outside) == ["one\n", "two\n"], statement


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("location", ["sub", "sub/*.txt", "s*/*", "sub/a.txt", "link", "link/deep"])
def test_a_drop_leaves_what_another_table_reads_inside(con, tmp_path, location):
    home = kit.lay_out(tmp_path / "warehouse/t", {"sub/a.txt": "row\n"})
    (home / "link").symlink_to(kit.lay_out(tmp_path / "outside", {"deep/a.txt": "row\n"}))
    con.execute("CREATE TABLE t (line STRING) STORED AS TEXTFILE")
    con.execute(f"CREATE EXTERNAL TABLE nested (line STRING) LOCATION '{home / location}'")
    con.execute("DROP TABLE t PURGE")
    assert con.execute("SELECT * FROM nested").fetchall() == [("row",)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("statement", ["DROP TABLE t PURGE", "TRUNCATE TABLE t"])
def test_the_folder_of_a_projection_template_is_left(con, tmp_path, outside, statement):
    home = kit.lay_out(tmp_path / "warehouse/t", {"sub/1/a.txt": "row\n"})
    con.execute("CREATE TABLE t (line STRING) STORED AS TEXTFILE")
    con.execute(
        f"CREATE EXTERNAL TABLE nested (line STRING) PARTITIONED BY (p INT) LOCATION '{outside}'"
        " TBLPROPERTIES ('projection.enabled' = 'true', 'projection.p.type' = 'integer',"
        f" 'projection.p.range' = '1,2', 'storage.location.template' = '{home}/sub/${{p}}')"
    )
    con.execute(statement)
    assert con.execute("SELECT * FROM nested").fetchall() == [("row", 1)]
