import os
import time
import uuid
from contextlib import ExitStack
from functools import cache

import pytest

import warre
from support import other_stores
from support.s3_server import client_environment, make_bucket, moto_server
from support.shared_warehouse import SharedWarehouse
from warre.sql.parser.limits import reserve_stack


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the kill and race tests in full")
    parser.addoption("--kills", type=int, default=200, help="random moments, with --long")
    parser.addoption("--writers", type=int, default=8, help="racing writers, with --long")
    parser.addoption("--servers", action="store_true", help="run tests/servers too")
    parser.addoption("--postgres", action="store_true", help="give `con` and `session` PostgreSQL")


def pytest_ignore_collect(collection_path, config):
    needs_servers = collection_path == config.rootpath / "tests/servers"
    return True if needs_servers and not config.getoption("--servers") else None


def pytest_generate_tests(metafunc):
    """A test that takes `s3_endpoint`, even through a fixture, is about S3 alone."""
    is_general = "bucket" in metafunc.fixturenames and "s3_endpoint" not in metafunc.fixturenames
    if is_general and metafunc.config.getoption("--servers"):
        others = [pytest.param(s, marks=pytest.mark.other_store) for s in other_stores.STORES]
        metafunc.parametrize("bucket", ["s3", *others], indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "other_store: a test's run on a store other than S3")
    os.environ["TZ"] = "America/Los_Angeles"  # far from UTC, and with summer time
    time.tzset()
    os.environ.update(client_environment("http://127.0.0.1:0"))  # no test can reach AWS
    os.environ.update(other_stores.client_environment())  # nor another cloud
    os.environ.pop("WARRE_METASTORE", None)
    reserve_stack()  # Hypothesis objects if the recursion limit changes during a test


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(params=["kernels", "exact"])
def either_reader(request, monkeypatch):
    """Text of any size is read by the kernels, and then by the exact parsers alone."""
    from warre.storage.formats.text import block_parser

    monkeypatch.setattr(block_parser, "is_worth_scanning", lambda *_: request.param == "kernels")


@pytest.fixture
def warnings_given():
    return []


@pytest.fixture(scope="session")
def postgres():
    from support.postgres_server import postgres_server, programs_folder

    if not programs_folder():
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture
def new_database(postgres, tmp_path, monkeypatch):
    """Makes an empty PostgreSQL database, and gives its URL."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path.with_name(f"{tmp_path.name}-machine")))
    made = []
    yield lambda **options: made.append(postgres.new_database(**options)) or made[-1]
    for url in made:
        postgres.drop_database(url)


@pytest.fixture(params=["disk", "bucket"])
def shared(request, new_database, new_bucket, tmp_path):
    """A new warehouse with its metastore in PostgreSQL."""
    home = tmp_path / "warehouse" if request.param == "disk" else f"{new_bucket('s3')}/warehouse"
    return SharedWarehouse(str(home), new_database(), tmp_path / "machines")


@pytest.fixture
def warehouse_path(request, tmp_path):
    path = tmp_path / "warehouse"
    if request.config.getoption("--postgres"):
        warre.connect(path, metastore=request.getfixturevalue("new_database")()).close()
    return path


@pytest.fixture
def session(warehouse_path, warnings_given):
    from warre.core.settings import Settings
    from warre.session import Session

    session = Session(warehouse_path, Settings(), warnings_given.append)
    yield session
    session.close()


@pytest.fixture
def con(warehouse_path):
    with warre.connect(warehouse_path) as connection:
        yield connection


@pytest.fixture(scope="session")
def s3_endpoint():
    """From first use on, this process and those that it starts address a server on loopback."""
    with moto_server() as endpoint:
        os.environ.update(client_environment(endpoint))
        yield endpoint


@pytest.fixture(scope="session")
def start_store(tmp_path_factory):
    """Starts the server of a scheme on first use, and gives its maker of buckets."""
    with ExitStack() as running:
        yield cache(
            lambda s: running.enter_context(other_stores.STORES[s](tmp_path_factory.mktemp(s)))
        )


@pytest.fixture
def new_bucket(request, start_store):
    def new_bucket(scheme):
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        if scheme == "s3":
            return make_bucket(request.getfixturevalue("s3_endpoint"), name)
        return start_store(scheme)(name)

    return new_bucket


@pytest.fixture
def bucket(request, new_bucket):
    """The URL of a new, empty bucket."""
    return new_bucket(getattr(request, "param", "s3"))
