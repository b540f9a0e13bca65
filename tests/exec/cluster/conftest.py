"""One real scheduler and two worker processes, which all these tests share."""

from contextlib import closing

import pytest

import warre
from benchmarks.loopback_cluster import LoopbackCluster


@pytest.fixture(scope="session")
def shared_cluster(s3_endpoint, tmp_path_factory):
    with closing(LoopbackCluster(tmp_path_factory.mktemp("cluster"), workers=2)) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """A worker that the last test killed has a successor, which has seen no file or function."""
    shared_cluster.fill()
    return shared_cluster


@pytest.fixture
def scratch(tmp_path):
    return tmp_path / "scratch"


@pytest.fixture
def con(cluster, scratch, tmp_path):
    settings = {"warre.cluster": cluster.address, "warre.scratch": scratch}
    with warre.connect(tmp_path / "warehouse", settings) as connection:
        yield connection
    assert list(scratch.glob("*")) == []


@pytest.fixture
def numbers(con, tmp_path):
    """A table of the numbers below 400, which four tasks read."""
    folder = tmp_path / "numbers"
    folder.mkdir()
    for start in range(0, 400, 100):
        (folder / f"{start}.txt").write_text("".join(f"{start + n:03}\n" for n in range(100)))
    con.sql("CREATE EXTERNAL TABLE numbers (n INT) LOCATION ?", [str(folder)])
    con.sql("SET warre.split.size=400")
    return list(range(400))
