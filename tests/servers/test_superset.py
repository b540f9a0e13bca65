"""The guide's recipe for Superset. Its API is called in process, so it opens no port."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

import warre
from support.running_server import PASSWORD, running_server
from support.servers import python_packages
from warre.server.passwords import add_user

GUIDE = Path(__file__).parents[2] / "docs/guide/dbt-and-superset.md"
TABLES = """
CREATE DATABASE web;
CREATE TABLE web.hits (ts TIMESTAMP, instant TIMESTAMP WITH LOCAL TIME ZONE, status INT)
PARTITIONED BY (day DATE);
INSERT INTO web.hits SELECT CAST(t AS TIMESTAMP), CAST(t AS TIMESTAMP), status, to_date(t)
FROM (VALUES ('2026-05-13 10:20:30', 200), ('2026-05-13 10:20:30', 500),
             ('2026-08-23 23:59:59', 200)) v(t, status);
CREATE VIEW web.errors AS SELECT ts FROM web.hits WHERE status >= 500
"""
GRAINS = {  # of a Wednesday and a Sunday
    "P1D": ("2026-05-13", "2026-08-23"),
    "P1W": ("2026-05-11", "2026-08-17"),
    "1969-12-28T00:00:00Z/P1W": ("2026-05-10", "2026-08-23"),
    "P1W/1970-01-03T00:00:00Z": ("2026-05-16", "2026-08-29"),
    "P1M": ("2026-05-01", "2026-08-01"),
    "P3M": ("2026-04-01", "2026-07-01"),
}
LAB = ["SELECT status, count(*) AS n FROM hits GROUP BY 1 ORDER BY 1", "SELECT oops FROM errors"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("superset")
    tools = python_packages(
        "apache-superset~=6.1.0 flask-caching<2.4 rich cachetools pyhive[hive-pure-sasl]"
    )
    recipe = re.search(r"# superset_config.py\n(.*?)```", GUIDE.read_text(), re.S)[1]
    config = folder / "superset_config.py"
    config.write_text(f"{recipe}SECRET_KEY = 'for this test alone'\nWTF_CSRF_ENABLED = False\n")
    environment = os.environ | {"SUPERSET_HOME": str(folder), "SUPERSET_CONFIG_PATH": str(config)}
    environment |= {"DO_NOT_TRACK": "1", "SCARF_ANALYTICS": "false"}

    def run(program, *arguments):
        command = [tools / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    run("superset", "db", "upgrade")
    names = [f"--{field}=admin" for field in ("username", "firstname", "lastname", "password")]
    run("superset", "fab", "create-admin", *names, "--email=admin@example.com")
    run("superset", "init")
    add_user(folder / "users", "superset", PASSWORD)
    with running_server(folder / "warehouse", "--users", folder / "users") as server:
        with warre.connect(folder / "warehouse") as con:
            con.sql(f"{TABLES}; GRANT SELECT ON DATABASE web TO USER superset")
        uri = f"hive://superset:{quote(PASSWORD)}@127.0.0.1:{server.port}/web?auth=LDAP"
        visit = Path(__file__).with_name("superset_visit.py")
        printed = run("python", visit, uri, " ".join([*GRAINS, "PT1H"]), *LAB)
    return json.loads(printed.splitlines()[-1])


def test_it_connects_and_reflects(seen):
    assert seen["connection"] == {"message": "OK"}
    assert "web" in seen["schemas"]["result"]
    assert {t["value"]: t["type"] for t in seen["tables"]["result"]} == {
        "errors": "view",
        "hits": "table",
    }
    assert "date_format" in seen["functions"]["function_names"]
    types = [column["type"] for column in seen["metadata"]["columns"]]
    assert types == ["TIMESTAMP", "TIMESTAMP", "INTEGER", "DATE"]


def test_a_preview_shows_the_latest_partition(seen):
    assert seen["partitions"]["partitions"]["latest"] == {"day": "2026-08-23"}
    assert [row["ts"] for row in seen["lab"][0]["data"]] == ["2026-08-23T23:59:59"]


def test_sql_lab_shows_rows_and_mistakes(seen):
    _, counts, mistake = seen["lab"]
    assert counts["data"] == [{"status": 200, "n": 2}, {"status": 500, "n": 1}]
    assert "unknown column 'oops'" in mistake["errors"][0]["message"]


@pytest.mark.parametrize("column", ["ts", "instant", "day"])
def test_a_chart_counts_by_each_time_grain(seen, column):
    charts = seen["charts"][column]
    for grain, (first, second) in GRAINS.items():
        assert charts[grain] == {f"{first} 00:00:00": 2, f"{second} 00:00:00": 1}, grain
    if column != "day":
        assert charts["PT1H"] == {"2026-05-13 10:00:00": 2, "2026-08-23 23:00:00": 1}
