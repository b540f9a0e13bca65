import os
import time
import uuid

import pytest

import warre
from support.s3_server import client_environment, make_bucket, moto_server
from warre.sql.parser.limits import reserve_stack


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the kill and race tests in full")
    parser.addoption("--kills", type=int, default=200, help="random moments, with --long")
    parser.addoption("--writers", type=int, default=8, help="racing writers, with --long")
    parser.addoption("--servers", action="store_true", help="run tests/servers too")


def pytest_ignore_collect(collection_path, config):
    needs_servers = collection_path == config.rootpath / "tests/servers"
    return True if needs_servers and not config.getoption("--servers") else None


def pytest_configure():
    os.environ["TZ"] = "America/Los_Angeles"  # far from UTC, and with summer time
    time.tzset()
    os.environ.update(client_environment("http://127.0.0.1:0"))  # no test can reach AWS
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


@pytest.fixture
def session(tmp_path, warnings_given):
    from warre.core.settings import Settings
    from warre.session import Session

    session = Session(tmp_path / "warehouse", Settings(), warnings_given.append)
    yield session
    session.close()


@pytest.fixture
def con(tmp_path):
    with warre.connect(tmp_path / "warehouse") as connection:
        yield connection


@pytest.fixture(scope="session")
def s3_endpoint():
    """From first use on, this process and those that it starts address a server on loopback."""
    with moto_server() as endpoint:
        os.environ.update(client_environment(endpoint))
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint):
    """The URL of a new, empty bucket."""
    return make_bucket(s3_endpoint, f"bucket-{uuid.uuid4().hex[:12]}")
