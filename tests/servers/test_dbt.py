"""The guide's recipe for dbt, and dbt's own suites for adapters."""

import json
import os
import re
import shutil
import subprocess
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import warre
from support.running_server import PASSWORD, running_server
from support.servers import python_packages
from warre.server.passwords import add_user

EXAMPLE = Path(__file__).parents[2] / "examples/dbt"
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
# dbt-hive decides each of these by itself, so Hive fails them too.
FAILURES = {
    "test_get_catalog_for_single_relation": "it has no such method",
    "test_incremental_invalid_strategy": "it refuses in other words than the test expects",
    "test_snapshot_check_cols": "it allows snapshots only of Delta tables",
    "test_snapshot_timestamp": "it allows snapshots only of Delta tables",
    "test_run_incremental_sync_all_columns": "it drops columns only from Iceberg tables",
    "test__incremental_predicates": "it has no delete+insert strategy",
}


@pytest.fixture
def run(tmp_path):
    """Runs a program of dbt's environment in a copy of the example, against a new server."""
    tools = python_packages(
        "dbt-core~=1.11.0 impyla==0.22 sqlparams python-decouple dbt-tests-adapter==1.20.0 pytest",
        "--no-deps dbt-hive==1.11.2",
    )
    project = shutil.copytree(EXAMPLE, tmp_path / "project")
    add_user(tmp_path / "users", "dbt", PASSWORD)
    with running_server(tmp_path / "warehouse", "--users", tmp_path / "users") as server:
        login = {"WARRE_PORT": str(server.port), "DBT_ENV_SECRET_PASSWORD": PASSWORD}
        environment = os.environ | NO_TELEMETRY | login

        def run(program, *arguments):
            command = [tools / "bin" / program, *arguments]
            return subprocess.run(
                command, cwd=project, env=environment, capture_output=True, text=True
            )

        yield run


def as_operator(tmp_path, statements):
    with warre.connect(tmp_path / "warehouse") as con:
        con.sql(statements)


def test_the_example_builds_and_grows(run, tmp_path):
    as_operator(tmp_path, "CREATE DATABASE shop; GRANT CREATE ON DATABASE shop TO USER dbt")

    def dbt(*arguments):
        done = run("dbt", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr

    def tables():
        queries = [
            "SELECT event_id FROM shop.event_archive",
            "SELECT day, orders, amount FROM shop.daily_sales",
            "SELECT order_id, status FROM shop.orders",
            "SELECT customer, spent FROM shop.customers",
        ]
        with warre.connect(tmp_path / "warehouse") as con:
            return [sorted(con.sql(query).fetchall()) for query in queries]

    sales = [(date(2026, 3, 1), 2, Decimal("52.50")), (date(2026, 3, 2), 1, Decimal("7.25"))]
    for _ in range(2):
        dbt("build")
        assert tables() == [
            [(1,), (2,), (3,), (4,)],
            sales,
            [(100, "shipped"), (101, "placed"), (102, "placed")],
            [("Ada", Decimal("12.50")), ("Bo O'Neill", 40), ("Zoë", Decimal("7.25"))],
        ]
    for more in ([], [], ["--full-refresh"]):
        dbt("build", "--vars", 'until: "2026-03-03"', *more)
        assert tables() == [
            [(n,) for n in range(1, 7)],
            [*sales, (date(2026, 3, 3), 1, 20)],
            [(100, "shipped"), (101, "cancelled"), (102, "placed"), (103, "placed")],
            [("Ada", Decimal("32.50")), ("Zoë", Decimal("7.25"))],
        ]
    dbt("docs", "generate")
    nodes = json.loads((tmp_path / "project/target/catalog.json").read_text())["nodes"]
    customers = nodes["model.shop.customers"]
    assert customers["metadata"]["comment"] == "Who has bought something."
    assert customers["columns"]["spent"]["comment"] == "Leaves out what's cancelled."
    assert list(nodes["model.shop.daily_sales"]["columns"]) == ["orders", "amount", "day"]


def test_the_adapter_suites_fail_only_where_dbt_hive_does(run, tmp_path):
    as_operator(tmp_path, "GRANT CREATE ON WAREHOUSE TO USER dbt")
    suite = shutil.copytree(Path(__file__).with_name("dbt_suite"), tmp_path / "suite")
    report = run(
        "pytest", "-q", "--tb=line", "--disable-warnings", "--basetemp", tmp_path / "runs", suite
    ).stdout
    assert set(re.findall(r"^(?:FAILED|ERROR) \S+::(\w+)", report, re.M)) == set(FAILURES), report
    assert " 29 passed" in report
