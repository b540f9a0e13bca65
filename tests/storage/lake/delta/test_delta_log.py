"""Which files and versions a log gives, and what is refused."""

import shutil
import uuid

import pytest

import warre
from support.delta_logs import DeltaFolder, changed, field, metadata, protocol, removal
from warre.core.errors import Forbidden
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.session import Session

START = protocol("deletionVectors", "v2Checkpoint"), metadata(field("n", "long"))
ONE = f"{1:020}.checkpoint"


@pytest.mark.parametrize("storage", "uip")
@pytest.mark.parametrize("split_size", [200, 10**8])
def test_a_deletion_vector_replaces_the_one_before(run, delta, storage, split_size):
    stats = {"numRecords": 100, "minValues": {"n": 0}, "maxValues": {"n": 99}}
    whole = delta.file({"n": range(100)}, stats=stats, row_group_size=10)
    first, second = (
        delta.without(whole, [5], storage),
        delta.without(whole, [0, 5, 57, 99], storage),
    )
    delta.commit(*START, whole)
    delta.commit(removal(whole), first)
    delta.commit(second, removal(first))
    run(f"SET warre.split.size={split_size}")
    assert run("SELECT n FROM @ WHERE n BETWEEN 56 AND 58") == [(56,), (58,)]
    assert run("SELECT count(*), sum(n) FROM @") == [(96, 4950 - 161)]
    assert run("SELECT min(n), max(n) FROM @") == [(1, 98)]
    assert run("SELECT count(*) FROM @") == [(96,)]
    assert run("SELECT sum(n) FROM @ VERSION AS OF 1") == [(4945,)]


def test_a_damaged_deletion_vector_brings_no_row_back(run, delta, folder):
    delta.commit(*START, delta.without(delta.file({"n": [1, 2]}), [0]))
    (path,) = folder.glob("ab/*")
    path.write_bytes(path.read_bytes()[:-6] + bytes([1] * 6))
    with pytest.raises(warre.Error, match="fails its checksum"):
        run("SELECT n FROM @")
    path.unlink()
    with pytest.raises(warre.Error, match=r"deletion_vector_.* is missing"):
        run("SELECT n FROM @")


@pytest.mark.parametrize("kind", ["single", "parts", "v2.json", "v2.parquet"])
def test_a_checkpoint_stands_for_the_commits_before_it(run, delta, kind):
    a, b, c = (delta.file({"n": [n]}, name=f"{n} %.parquet") for n in (1, 2, 3))
    old = delta.commit(*START, a), delta.commit(b)
    if kind == "single":
        delta.checkpoint(f"{ONE}.parquet", *START, a, b)
    elif kind == "parts":
        delta.checkpoint(f"{ONE}.{1:010}.{2:010}.parquet", a, START[0])
        delta.checkpoint(f"{ONE}.{2:010}.{2:010}.parquet", b, START[1])
    else:
        delta.checkpoint("_sidecars/side.parquet", a)
        sidecar = {"sidecar": {"path": "side.parquet"}}
        delta.checkpoint(f"{ONE}.{uuid.uuid4()}{kind[2:]}", *START, sidecar, b)
    delta.commit(removal(changed(a, path=f"file:{delta.folder}/{a['add']['path']}")), c)
    delta.checkpoint(f"{2:020}.checkpoint.{1:010}.{2:010}.parquet", *START)  # still being written
    for path in old:
        path.unlink()
    assert run("SELECT n FROM @") == [(2,), (3,)]
    assert run("SELECT n FROM @ FOR VERSION AS OF 1") == [(1,), (2,)]
    with pytest.raises(warre.Error, match="no version 0; its log has the versions 1 to 2"):
        run("SELECT n FROM @ FOR VERSION AS OF 0")


def test_time_travel_goes_by_the_time_that_each_commit_records(run, delta):
    delta.commit({"commitInfo": {"timestamp": 1_700_000_000_000}}, *START, delta.file({"n": [1]}))
    notes = {"timestamp": 1, "inCommitTimestamp": 1_700_000_060_000, "operation": "WRITE"}
    delta.commit({"commitInfo": notes}, delta.file({"n": [2]}))
    delta.commit(delta.file({"n": [4]}))
    times = {"2023-11-14 14:13:20": 1, "2023-11-14 14:14:19.999": 1, "2023-11-14 22:14:20Z": 3}
    for time, total in (times | {"2999-01-01": 7}).items():
        assert run(f"SELECT sum(n) FROM @ FOR TIMESTAMP AS OF '{time}'") == [(total,)]
    with pytest.raises(warre.Error, match="its first is from 2023-11-14 22:13:20"):
        run("SELECT n FROM @ FOR TIMESTAMP AS OF '2023-11-14 14:13:19'")
    with pytest.raises(warre.Error, match="is a number, not 'main'"):
        run("SELECT n FROM @ FOR VERSION AS OF 'main'")
    run("CREATE EXTERNAL TABLE t STORED BY DELTA LOCATION @")
    history = "SELECT version, operation, added_files FROM `t$history`"
    assert run(history) == [(0, None, 1), (1, "WRITE", 1), (2, None, 1)]


def test_a_table_that_is_made_again_is_read_anew(run, folder):
    for n in range(3):
        shutil.rmtree(folder, ignore_errors=True)
        delta = DeltaFolder(folder)
        delta.commit(*START, delta.file({"n": [n]}))
        run("CREATE EXTERNAL TABLE IF NOT EXISTS t STORED BY DELTA LOCATION @")
        assert run("SELECT n FROM t") == [(n,)]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (protocol("catalogManaged"), "Unsupported.*feature catalogManaged"),
        (protocol(version=4), "Unsupported.*version 4"),
        (metadata(field("v", "variant")), "Unsupported.*type variant"),
        ({"add": {"path": "dbfs:/a", "size": 1}}, "Unsupported.*dbfs:/a"),
        ({"add": {"size": 1}}, r"0001.json is damaged: 'path' is missing"),
        ({"add": {"path": "a", "size": "large"}}, "is damaged"),
        ({"add": {"path": "gone", "size": 1}}, "gone is missing"),
        (metadata(field("n", "long"), partitioned_by=["p"]), "is damaged"),
        ([1], r"0001.json is damaged"),
    ],
)
def test_what_cannot_be_read_is_named_and_can_be_dropped(run, delta, action, message):
    delta.commit(*START, delta.file({"n": [1]}))
    run("CREATE EXTERNAL TABLE t STORED BY DELTA LOCATION @")
    delta.commit(action)
    with pytest.raises(warre.Error, match=message):
        run("SELECT * FROM t")
    run("DROP TABLE t")
    assert delta.log.exists()


def test_a_commit_that_is_lost_or_cut_short_is_not_skipped(run, delta):
    delta.commit(*START)
    middle = delta.commit(delta.file({"n": [1]}))
    delta.commit(delta.file({"n": [2]}))
    for text in (middle.read_text()[:-9], ""):
        middle.write_text(text)
        with pytest.raises(warre.Error, match=r"0001.json is damaged"):
            run("SELECT n FROM @")
    middle.unlink()
    with pytest.raises(warre.Error, match=r"0001.json is missing"):
        run("SELECT n FROM @")


@pytest.mark.parametrize("way", ["absolute", "relative", "escaped", "link", "vector", "sidecar"])
def test_a_servers_client_reads_nothing_that_a_log_names_outside(run, delta, tmp_path, way):
    outside = DeltaFolder(tmp_path / "outside")
    secret, own = outside.file({"n": [7]}, name="s"), delta.file({"n": [7, 8]})
    (delta.folder / "link").symlink_to(outside.folder)
    paths = {"absolute": f"file://{outside.folder}", "relative": "../outside", "link": "link"}
    action = changed(secret, path=paths.get(way, "%2E%2E/outside") + "/s")
    if way == "vector":
        action = outside.without(own, [1], "p")
    delta.commit(*START, action)
    if way == "sidecar":
        sidecar = {
            "path": str(
                outside.checkpoint("side.parquet", outside.file({"n": [7]}, name="../delta/s"))
            )
        }
        delta.checkpoint(f"{0:020}.checkpoint.{uuid.uuid4()}.json", *START, {"sidecar": sidecar})
    run("CREATE EXTERNAL TABLE t STORED BY DELTA LOCATION @")
    assert run("SELECT n FROM t") == [(7,)]

    def read_within(*folders):
        confinement = Confinement(tuple(map(str, folders)))
        session = Session(tmp_path / "warehouse", Settings(), print, confinement)
        try:
            return [frame.rows() for frame in session.execute("SELECT n FROM t").frames()]
        finally:
            session.close()

    with pytest.raises(Forbidden, match="--allow-path"):
        read_within(delta.folder)
    assert read_within(delta.folder, outside.folder) == [[(7,)]]
