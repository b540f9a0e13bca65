"""What real buckets have: archives, KMS keys, locked objects, limits, proxies and roles."""

from collections import Counter

import pytest

import warre
from support.s3_relay import relay_to
from support.s3_server import request
from warre.exec.cluster.scratch import Scratch, is_present

KMS_KEY = "x-amz-server-side-encryption-aws-kms-key-id"
ARCHIVED = {"x-amz-storage-class": "GLACIER"}


@pytest.fixture
def ask(s3_endpoint, bucket):
    """Make a request for a key of the bucket, past any relay."""
    name = bucket.removeprefix("s3://")
    return lambda method, key, *more: request(s3_endpoint, method, f"{name}/{key}", *more)


@pytest.fixture(autouse=True)
def table(run, relay):
    run("CREATE TABLE t (n INT) PARTITIONED BY (p INT) STORED AS TEXTFILE LOCATION '@/t'")
    run("INSERT INTO t VALUES (1, 1), (2, 2)")


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t DROP PARTITION (p = 1)",
        "INSERT OVERWRITE TABLE t VALUES (3, 1)",
        "TRUNCATE TABLE t",
        "LOAD DATA INPATH '@/t/p=1/cold' INTO TABLE t PARTITION (p = 2)",
    ],
)
def test_an_archived_object_is_refused_before_the_commit(run, ask, stored, statement):
    ask("PUT", "t/p=1/cold", b"7\n", ARCHIVED)
    before = stored()
    with pytest.raises(warre.Error, match=r"p=1/cold: it is archived.*PURGE"):
        run(statement)
    assert stored() == before
    assert run("SELECT n FROM t WHERE p = 2") == [(2,)]


def test_a_purge_copies_nothing(run, ask, relay, stored):
    ask("PUT", "t/p=1/cold", b"7\n", ARCHIVED)
    relay.requests.clear()
    run("ALTER TABLE t DROP PARTITION (p = 1) PURGE")
    assert run("SELECT n FROM t") == [(2,)]
    assert len(stored()) == 1
    assert not any(request.is_copy for request in relay.requests)


@pytest.mark.filterwarnings("ignore:.*that Warre did not write")
@pytest.mark.parametrize(
    ("statement", "rows"),
    [
        ("ALTER TABLE t DROP PARTITION (p = 1)", [(2, 2)]),
        ("ALTER TABLE t DROP PARTITION (p = 1) PURGE", [(2, 2)]),
        ("INSERT OVERWRITE TABLE t VALUES (3, 1)", [(2, 2), (3, 1)]),
        (
            "LOAD DATA INPATH '@/t/p=1/held' INTO TABLE t PARTITION (p = 2)",
            [(1, 1), (2, 2), (7, 2)],
        ),
    ],
)
def test_an_object_that_cannot_be_deleted_blocks_no_table(run, put, relay, stored, statement, rows):
    put("t/p=1/held", b"7\n")
    relay.intercept = lambda r: 403 if r.method == "DELETE" and "p=1/held" in r.target else None
    with pytest.warns(warre.Warning, match="p=1/held"):
        run(statement)
    assert run("SELECT * FROM t") == rows
    run("INSERT OVERWRITE TABLE t VALUES (4, 1), (5, 2)")
    assert run("SELECT * FROM t") == [(4, 1), (5, 2)]
    relay.intercept = lambda request: None
    run("SHOW TRASH")
    assert "t/p=1/held" not in stored()


@pytest.mark.filterwarnings("ignore:.*that Warre did not write")
def test_an_object_keeps_its_kms_key_in_the_trash_and_back(run, ask, stored):
    ask("PUT", "t/p=1/secret", b"7\n", {"x-amz-server-side-encryption": "aws:kms", KMS_KEY: "mine"})
    for statement in ("TRUNCATE TABLE t", "RESTORE TABLE t"):
        run(statement)
        (key,) = (key for key in stored() if key.endswith("secret"))
        assert ask("HEAD", key)[KMS_KEY] == "mine"


def test_no_key_is_written_twice(run, ask, relay):
    for number in range(5):
        ask("PUT", f"t/p=1/{number}", b"7\n")
    relay.requests.clear()
    with pytest.warns(warre.Warning, match="that Warre did not write"):
        run("TRUNCATE TABLE t")
    assert max(Counter(r.target for r in relay.requests if r.method == "PUT").values()) == 1
    assert run("SELECT * FROM t") == []


def test_scratch_needs_no_right_outside_its_prefix(bucket, relay, stored):
    relay.intercept = lambda request: None if "team/tmp/" in request.target else 403
    with Scratch.made_in(f"{bucket}/team/tmp") as scratch:
        assert is_present(scratch.folder)
        scratch.keep("stage", b"plan")
    relay.intercept = lambda request: None
    assert not [key for key in stored() if key.startswith("team")]


@pytest.mark.parametrize("excepted", [False, True])
def test_requests_go_through_the_proxy(run, s3_endpoint, monkeypatch, excepted):
    with relay_to(s3_endpoint) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3_endpoint)
        monkeypatch.setenv("http_proxy", proxy.endpoint)
        monkeypatch.setenv("no_proxy", "127.0.0.1" if excepted else "")
        run("UPDATE t SET n = 0")
        assert run("SELECT n FROM t") == [(0,), (0,)]
    reads = [r for r in proxy.requests if "list-type" in r.target and "delimiter" in r.target]
    copies = [r for r in proxy.requests if r.is_copy]
    assert (bool(reads), bool(copies)) == (not excepted, not excepted)


def test_a_profiles_role_is_assumed(run, relay, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        "[profile base]\naws_access_key_id = basekey\naws_secret_access_key = basesecret\n"
        "[profile work]\nsource_profile = base\nrole_arn = arn:aws:iam::123456789012:role/lake\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name)
    relay.intercept = lambda r: None if "Credential=ASIA" in (r.authorization or "") else 403
    run("UPDATE t SET n = 0")
    assert run("SELECT n FROM t") == [(0,), (0,)]
