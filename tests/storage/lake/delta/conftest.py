import pytest

from support.delta_logs import DeltaFolder


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "delta"


@pytest.fixture
def delta(folder):
    return DeltaFolder(folder)


@pytest.fixture
def run(con, folder):
    """A statement's rows in order. `@` in it stands for the table's quoted folder."""

    def run(statement):
        cursor = con.execute(statement.replace("@", f"'{folder}'"))
        return cursor.description and sorted(cursor.fetchall(), key=repr)

    return run
