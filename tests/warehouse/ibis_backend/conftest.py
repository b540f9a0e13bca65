import ibis
import pytest


@pytest.fixture
def backend(tmp_path):
    backend = ibis.warre.connect(tmp_path / "warehouse")
    yield backend
    backend.disconnect()
