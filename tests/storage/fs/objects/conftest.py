import pytest

from support.s3_relay import relay_to
from warre.storage.fs.objects import keys


@pytest.fixture
def relay(s3_endpoint, monkeypatch):
    with relay_to(s3_endpoint) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", relay.endpoint)
        yield relay


@pytest.fixture
def put(bucket, tmp_path):
    """Write an object, as another program would."""

    def put(key, data):
        (tmp_path / "upload").write_bytes(data)
        keys.copy(str(tmp_path / "upload"), f"{bucket}/{key}", len(data))

    return put


@pytest.fixture
def stored(bucket):
    """The keys of the objects in the bucket."""

    def stored():
        found = keys.below(bucket, at_any_depth=True)
        return [key.path.removeprefix(f"{bucket}/") for key in found if not key.is_folder]

    return stored


@pytest.fixture
def run(con, bucket):
    """A statement's rows in order. `@/` in it stands for the bucket."""

    def run(statement):
        cursor = con.execute(statement.replace("@/", f"{bucket}/"))
        return cursor.description and sorted(cursor.fetchall(), key=repr)

    return run
