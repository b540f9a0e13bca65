"""The tests of writing through a REST catalog, on that of SeaweedFS."""

import pytest

from support.catalog_servers import seaweed_catalog
from support.s3_server import client_environment
from tests.warehouse.attached.test_rest_writes import *  # noqa: F403


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with seaweed_catalog(tmp_path_factory.mktemp("seaweed")) as urls:
        yield urls


@pytest.fixture
def attach_rest(seaweed, monkeypatch):
    catalog, s3 = seaweed
    for name, value in client_environment(s3).items():
        monkeypatch.setenv(name, value)
    return f"""ATTACH '{catalog}' AS lake WITH ('warehouse'='s3://lake/', 'prefix'='lake',
        'rest.sigv4-enabled'='true', 'rest.signing-name'='s3', 'rest.signing-region'='us-east-1')"""
