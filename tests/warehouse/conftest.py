import os
import sysconfig
from pathlib import Path

import pytest


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The installed command, whose working folder, warehouse and history are the test's own."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WARRE_WAREHOUSE", str(tmp_path / "warehouse"))
    return str(Path(sysconfig.get_path("scripts"), "warre"))


@pytest.fixture
def endless_query(tmp_path):
    """Its script makes the file `started`, and then waits."""
    return f"SELECT TRANSFORM(1) USING 'sh -c \"touch {tmp_path}/started && sleep 600\"' AS x;"
