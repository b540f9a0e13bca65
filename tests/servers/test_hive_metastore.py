"""The tests of reading an attached catalog, on Hive's own metastore."""

import pytest

from support.catalog_servers import hive_metastore
from support.lakes import HiveLake
from tests.warehouse.attached.test_reading import *  # noqa: F403


@pytest.fixture(scope="module")
def metastore_url(tmp_path_factory):
    with hive_metastore(tmp_path_factory.mktemp("metastore")) as url:
        yield url


@pytest.fixture
def lake(metastore_url, con):
    con.execute(f"ATTACH '{metastore_url}' AS lake")
    return HiveLake(metastore_url)
