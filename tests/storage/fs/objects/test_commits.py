"""The promises, on a store that cannot rename. `--long` kills at every step."""

import random
import uuid

import pytest

import warre
from support.real_processes import COMMIT_POINT, Writer
from support.s3_server import request
from warre.storage.fs.objects import keys, moving

OLD = [(1, 1), (2, 2)]
CHANGES = {
    "overwrite": ("INSERT OVERWRITE TABLE t VALUES (3, 1), (4, 3)", [(2, 2), (3, 1), (4, 3)]),
    "update": ("UPDATE t SET n = n + 4", [(5, 1), (6, 2)]),
    "load": ("LOAD DATA INPATH '{}/in' OVERWRITE INTO TABLE t PARTITION (p = 1)", [(2, 2), (7, 1)]),
    "drop": ("DROP TABLE t", []),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_leaves_the_old_rows_or_the_new(tmp_path, bucket, put, stored, change, long):
    statement, new = CHANGES[change]

    def killed_after(last_step):
        top = uuid.uuid4().hex
        with warre.connect(tmp_path / top) as con:
            con.execute(
                "CREATE TABLE t (n INT) PARTITIONED BY (p INT) STORED AS TEXTFILE"
                f" LOCATION '{bucket}/{top}/t'"
            )
            con.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
        put(f"{top}/in/a", b"7\n")
        steps = Writer(tmp_path / top, statement.format(f"{bucket}/{top}"), last_step).join().steps
        with warre.connect(tmp_path / top) as con:
            exists = con.execute("SHOW TABLES").fetchall()
            rows = sorted(con.execute("SELECT * FROM t").fetchall()) if exists else []
            con.execute("PURGE TRASH ALL")
        left = [key for key in stored() if key.startswith(top)]
        assert len(left) == len(rows) + ((7, 1) not in rows), left  # each row is one object
        return steps, rows

    steps, rows = killed_after(None)
    assert rows == new
    point = steps.index(COMMIT_POINT)
    moves = [
        n for n, step in enumerate(steps) if n > point and step in ("copy", "rename", "delete")
    ]
    for step in range(len(steps)) if long else (point - 1, random.Random(change).choice(moves)):
        assert killed_after(step)[1] == (new if step >= point else OLD), steps[: step + 1]


def test_a_query_reads_the_objects_that_it_listed(run, relay, tmp_path):
    run("CREATE TABLE t LOCATION '@/t' AS SELECT 1 AS n")

    def overwrite_once(request):
        if request.method == "GET" and "/part-" in request.target:
            relay.intercept = lambda request: None
            with warre.connect(tmp_path / "warehouse") as other:
                other.execute("INSERT OVERWRITE TABLE t VALUES (2)")
                other.execute("PURGE TRASH ALL")

    relay.intercept = overwrite_once
    assert run("SELECT n FROM t") == [(1,)]
    assert run("SELECT n FROM t") == [(2,)]


def test_only_what_warre_wrote_expires(run, put, stored, bucket):
    run("SET warre.trash.age=0s")
    run("CREATE TABLE t STORED AS TEXTFILE LOCATION '@/t' AS SELECT 1 AS n")
    run("CREATE TABLE inner_t STORED AS TEXTFILE LOCATION '@/t/inner' AS SELECT 2 AS n")
    put("t/theirs", b"3\n")
    put("t/_SUCCESS", b"")
    put("t2/neighbour", b"4\n")
    with pytest.warns(UserWarning, match="stays, since|that Warre did not write"):
        run("INSERT OVERWRITE TABLE t VALUES (5)")
    contents = {keys.read(f"{bucket}/{key}"): key for key in stored() if "/_" not in key}
    assert contents.keys() == {b"", b"2\n", b"3\n", b"4\n", b"5\n"}
    assert contents[b"3\n"].startswith(".warre-")
    assert "t/_SUCCESS" in stored()


def test_odd_keys_lead_no_delete_out_of_the_table(run, put, stored, bucket, s3_endpoint):
    put("other/x", b"1\n")
    for key in ("t/../other/x", "t//y"):
        request(s3_endpoint, "PUT", f"{bucket.removeprefix('s3://')}/{key}", b"2\n")
    run("CREATE TABLE t (n INT) STORED AS TEXTFILE LOCATION '@/t'")
    with pytest.raises(warre.Error, match="t//y: a part of its key is empty"):
        run("SELECT * FROM t")
    run("DROP TABLE t PURGE")
    assert sorted(stored()) == ["other/x", "t/../other/x", "t//y"]


def test_a_repeated_move_replaces_nothing_but_its_own_unfinished_copy(put, stored, bucket):
    put(".warre-1/0", b"ours")
    put("t/a.txt", b"them")
    put("t/a_copy_1.txt", b"ou")
    for _ in range(2):
        moving.deliver(f"{bucket}/.warre-1/0", f"{bucket}/t/a.txt")
    put(".warre-2/t/a.txt", b"past")
    moving.retire(f"{bucket}/t/a.txt", f"{bucket}/.warre-2/t/a.txt")
    assert [keys.read(f"{bucket}/{key}") for key in stored()] == [
        b"ours",
        b"past",
        b"them",
        b"ours",
    ]
