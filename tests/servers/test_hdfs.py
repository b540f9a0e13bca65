"""What is particular to HDFS. The tests that use a bucket run on it too."""

import os

import pytest
from hdfs_native import Client

import warre
from support.servers import free_port
from warre.storage.fs.objects import keys
from warre.storage.fs.urls import root_of, split_url


@pytest.fixture
def top(new_bucket):
    return new_bucket("hdfs")


def test_a_commit_copies_nothing_and_a_drop_leaves_no_folder(con, top, monkeypatch):
    copied, copy = [], keys.copy

    def noting(source, target, size):
        copied.extend([source] * (size > 0 and source.startswith("hdfs:")))
        copy(source, target, size)

    monkeypatch.setattr(keys, "copy", noting)
    con.execute(f"CREATE TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '{top}/t'")
    con.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
    con.execute("UPDATE t SET n = n + 1")
    con.execute("DROP TABLE t")
    assert not keys.look_up(f"{top}/t")
    assert copied == []
    con.execute("RESTORE TABLE t")
    assert con.execute("SELECT sum(n) FROM t").fetchall() == [(5,)]


def test_the_trash_is_closed_to_other_users(con, top):
    con.execute(f"CREATE TABLE t LOCATION '{top}/t' AS SELECT 1 AS n")
    con.execute("TRUNCATE TABLE t")
    found = Client(root_of(top)).list_status(split_url(top)[2])
    modes = {os.path.basename(each.path)[:6]: each.permission for each in found}
    assert modes == {".warre": 0o700, "t": 0o755}


def test_a_user_without_permission_changes_nothing(con, top, monkeypatch):
    con.execute(f"CREATE TABLE t LOCATION '{top}/t' AS SELECT 1 AS n")
    monkeypatch.setenv("HADOOP_USER_NAME", "guest")
    with pytest.raises(warre.Error, match=r"Permission denied: user=guest.*check the") as raised:
        con.execute("INSERT OVERWRITE TABLE t VALUES (2)")
    assert "org.apache" not in str(raised.value)
    assert con.execute("SELECT n FROM t").fetchall() == [(1,)]


def test_a_file_that_is_still_open_is_named_if_it_has_synced_rows(con, top):
    client, folder = Client(root_of(top)), split_url(top)[2]
    with client.create(f"{folder}/done") as done:
        done.write(b"1\n")
    con.execute(f"CREATE EXTERNAL TABLE t (n INT) STORED AS TEXTFILE LOCATION '{top}'")
    with client.create(f"{folder}/open") as growing:
        growing.write(b"2\n")
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(1,)]
        growing.hsync()
        with pytest.raises(warre.Error, match="open: it is still being written"):
            con.execute("SELECT sum(n) FROM t").fetchall()
    assert con.execute("SELECT sum(n) FROM t").fetchall() == [(3,)]


def test_a_name_node_that_is_down_is_reported(con):
    with pytest.raises(warre.Error, match="Connection refused"):
        con.execute(f"SELECT * FROM 'hdfs://127.0.0.1:{free_port()}/t'")
