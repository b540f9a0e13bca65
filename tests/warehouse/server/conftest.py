import pytest

import warre


@pytest.fixture
def audit_log(tmp_path):
    """Selects from the audit log of the warehouse in `tmp_path`, as its operator would."""

    def select(columns, condition="true"):
        query = f"SELECT {columns} FROM information_schema.audit_log WHERE {condition}"
        with warre.connect(tmp_path / "warehouse") as operator:
            return operator.sql(f"{query} ORDER BY start_time").fetchall()

    return select
