import itertools
import os

import pytest

import warre
from support.s3_server import request
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.clients import client_for


@pytest.fixture
def table(run, relay):
    run("CREATE TABLE t STORED AS PARQUET LOCATION '@/team/t' AS SELECT 1 AS n")


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize(("method", "failures"), [("GET", 2), ("PUT", 1)])
def test_passing_errors_are_retried(run, relay, method, failures):
    count = itertools.count()
    relay.intercept = lambda r: 503 if r.method == method and next(count) < failures else None
    run("INSERT INTO t SELECT n + 1 FROM t")
    assert run("SELECT n FROM t") == [(1,), (2,)]


def test_a_task_runs_again_when_the_clients_own_attempts_are_spent(run, relay, monkeypatch):
    monkeypatch.setattr("warre.storage.fs.objects.clients._ATTEMPTS", 1)
    run("CREATE TABLE t (n INT) LOCATION '@/t'")
    count = itertools.count()
    relay.intercept = lambda r: 500 if "/part-" in r.target and next(count) < 2 else None
    run("INSERT INTO t VALUES (1)")
    assert run("SELECT n FROM t") == [(1,)]


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize("refused", [("PUT", "DELETE"), ("DELETE",)])
def test_a_write_that_is_not_permitted_changes_nothing(run, relay, refused):
    relay.intercept = lambda request: 403 if request.method in refused else None
    for statement in ("INSERT OVERWRITE TABLE t VALUES (2)", "TRUNCATE TABLE t", "DROP TABLE t"):
        with pytest.raises(
            warre.Error, match=r"(?i)access_?denied.*check the credentials"
        ) as raised:
            run(statement)
        assert "testkey" not in str(raised.value)
        assert run("SELECT n FROM t") == [(1,)]
    run("CREATE EXTERNAL TABLE u STORED AS PARQUET LOCATION '@/team/t'")
    assert run("SELECT n FROM u") == [(1,)]
    run("DROP TABLE u")


@pytest.mark.usefixtures("table")
def test_a_store_that_refuses_copies_is_found_out_before_the_commit(run, relay):
    relay.intercept = lambda request: 403 if request.is_copy else None
    with pytest.raises(warre.Error, match="check the credentials"):
        run("INSERT INTO t VALUES (2)")
    assert run("SELECT n FROM t") == [(1,)]


def test_permission_for_the_tables_own_prefix_is_enough(run, relay):
    relay.intercept = lambda r: None if "team/t" in r.target or "?delete" in r.target else 403
    run("CREATE TABLE t (n INT) LOCATION '@/team/t'")
    run("INSERT INTO t VALUES (1)")
    run("INSERT OVERWRITE TABLE t VALUES (2)")
    assert run("SELECT n FROM t") == [(2,)]
    run("RESTORE TABLE t")
    assert run("SELECT n FROM t") == [(1,)]


@pytest.mark.usefixtures("table")
def test_a_commit_that_is_cut_off_is_finished_only_on_its_own_store(run, relay, stored):
    relay.intercept = lambda r: 403 if r.is_copy and "/part-" in r.target else None
    with pytest.warns(warre.Warning, match="is committed"):
        run("INSERT OVERWRITE TABLE t VALUES (2)")
    relay.intercept = lambda request: 404 if request.method == "HEAD" else None  # an empty store
    with pytest.raises(warre.Error, match="check the endpoint"):
        run("SELECT n FROM t")
    relay.intercept = lambda request: None
    assert run("SELECT n FROM t") == [(2,)]


@pytest.mark.parametrize(
    "definition", ["STORED AS PARQUET LOCATION '{}/t'", "(n INT) LOCATION '{}/*'"]
)
def test_a_missing_bucket_is_not_taken_for_an_empty_one(run, bucket, definition):
    if bucket.startswith("hdfs:"):
        pytest.skip("HDFS has no buckets")
    missing = bucket.replace("bucket-", "missing-")
    for statement in (
        "CREATE EXTERNAL TABLE t " + definition.format(missing),
        f"CREATE TABLE t (n INT) LOCATION '{missing}/t'",
    ):
        with pytest.raises(warre.Error, match=r"NO_SUCH_BUCKET|no such bucket"):
            run(statement)


def test_a_table_whose_bucket_has_gone_fails_and_can_be_dropped(run, s3_endpoint, bucket):
    run("CREATE TABLE t (n INT) LOCATION '@/t'")
    for path in ("/t/", ""):
        request(s3_endpoint, "DELETE", bucket.removeprefix("s3://") + path)
    for statement in ("SELECT * FROM t", "DROP TABLE t"):
        with pytest.raises(warre.Error, match="NO_SUCH_BUCKET"):
            run(statement)
    run("ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL' = 'TRUE')")
    run("DROP TABLE t")


def test_a_failed_statement_leaves_no_object(run, stored):
    run("CREATE TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '@/t'")
    run("SET hive.exec.max.dynamic.partitions=1")
    with pytest.raises(warre.Error, match="partitions"):
        run("INSERT INTO t VALUES (1, 1), (2, 2)")
    assert stored() == []


def test_a_large_object_is_copied_in_parts(put, bucket, relay, monkeypatch):
    monkeypatch.setattr("warre.storage.fs.objects.s3._LARGEST_COPY", 5 << 20)
    data = os.urandom((5 << 20) + 9)
    put("a", data)
    keys.copy(f"{bucket}/a", f"{bucket}/b", len(data))
    assert keys.read(f"{bucket}/b") == data
    assert sum(request.is_copy for request in relay.requests) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t (n INT) LOCATION 's3://id:hu/sh@bucket/t'",
        "CREATE DATABASE d LOCATION 's3a://id:hush@bucket/t'",
        "CREATE TABLE t (n INT) LOCATION 's3://bucket/t?secret_key=hush'",
        "INSERT OVERWRITE DIRECTORY 's3://id:hush@bucket/t' SELECT 1",
        "LOAD DATA INPATH 's3://id:hush@bucket/t' INTO TABLE local",
        "CREATE TABLE t (n INT) TBLPROPERTIES ('fs.s3a.secret.key' = 'hush')",
        "ALTER TABLE local SET SERDEPROPERTIES ('fs.s3a.access.key' = 'hush')",
        "ALTER TABLE local SET TBLPROPERTIES ('storage.location.template' = 's3://id:hush@b/t')",
        "ALTER DATABASE default SET DBPROPERTIES ('fs.azure.account.key.a' = 'hush')",
    ],
)
def test_credentials_in_a_statement_are_refused_and_not_repeated(con, statement):
    con.execute("CREATE TABLE local (n INT)")
    with pytest.raises(warre.Error, match="come from the environment") as raised:
        con.execute(statement)
    assert "sh@" not in str(raised.value)
    assert "hush" not in str(raised.value)


@pytest.mark.usefixtures("table")
def test_the_environments_credentials_are_in_no_file_or_plan(run, tmp_path):
    run("UPDATE t SET n = 2")
    shown = repr([run("EXPLAIN SELECT * FROM t"), run("DESCRIBE FORMATTED t"), run("SHOW TRASH")])
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        assert os.environ[name] not in shown
        assert os.environ[name].encode() not in kept


@pytest.mark.parametrize(
    "text",
    [
        "[profile work]\nendpoint_url = {}\n",
        "[profile work]\nservices = own\n[services own]\ns3 =\n  endpoint_url = {}\n",
    ],
)
def test_the_endpoint_may_come_from_a_profile(s3_endpoint, tmp_path, monkeypatch, text):
    def refuse(bucket):
        raise AssertionError("this would address AWS")

    monkeypatch.setattr("pyarrow.fs.resolve_s3_region", refuse)
    (tmp_path / "config").write_text(text.format(s3_endpoint))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.delenv("AWS_ENDPOINT_URL_S3")
    filesystem, _ = client_for("s3://bucket")
    assert filesystem.__reduce__()[1][0]["endpoint_override"] == s3_endpoint
