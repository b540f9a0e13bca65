import pytest

from support.fake_metastore import fake_metastore
from support.fake_rest_catalog import fake_rest_catalog
from support.lakes import GlueLake, HiveLake, glue_client


@pytest.fixture
def metastore():
    with fake_metastore() as server:
        yield server


@pytest.fixture(scope="session")
def glue(s3_endpoint):
    return glue_client(s3_endpoint)


@pytest.fixture
def hive_lake(metastore, con):
    return _attached(HiveLake(metastore.url), con)


@pytest.fixture
def glue_lake(glue, con):
    return _attached(GlueLake(glue), con)


@pytest.fixture(params=["hive_lake", "glue_lake"])
def lake(request):
    """A new database in each kind of catalog, which `con` has attached as `lake`."""
    return request.getfixturevalue(request.param)


def _attached(lake, con):
    con.execute(f"ATTACH '{lake.url}' AS lake")
    return lake


@pytest.fixture
def rest(tmp_path):
    with fake_rest_catalog(tmp_path / "rest") as catalog:
        yield catalog


@pytest.fixture
def attach_rest(rest):
    return f"ATTACH '{rest.url}' AS lake"
