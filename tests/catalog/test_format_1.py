"""A warehouse of format 1, rebuilt from frozen text. Every later version must open it.

It was frozen just after the commit point of an INSERT OVERWRITE of the table `pending`, by a
session that had the temporary table `fleeting`.
"""

import base64
import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from pyhive.exc import OperationalError

import warre
from support import running_server as serving
from support.mounts import with_private_mounts
from warre.catalog.migrations import MIGRATIONS
from warre.server.passwords import add_user

FROZEN = Path(__file__).with_name("format_1")


@pytest.fixture
def warehouse(tmp_path):
    root = tmp_path / "warehouse"
    for name, file in json.loads((FROZEN / "files.json").read_text()).items():
        path = root / name
        if "folder" in file:
            path.mkdir(parents=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        data = file["text"].encode() if "text" in file else base64.b64decode(file["base64"])
        path.write_bytes(data)
        os.utime(path, ns=(file["modified_ns"],) * 2)
    with closing(sqlite3.connect(root / ".warre/metastore.db")) as database, database:
        database.executescript((FROZEN / "metastore.sql").read_text())
        ((age,),) = database.execute("SELECT ? - max(retired_ns) FROM trash", [time.time_ns()])
        database.execute(  # or the trash would have expired
            "UPDATE trash SET retired_ns = retired_ns + :age, expires_ns = expires_ns + :age",
            {"age": age},
        )
    return root


@pytest.fixture
def rows(warehouse):
    with warre.connect(warehouse) as con:
        yield lambda sql: (cursor := con.execute(sql)).description and cursor.fetchall()


@pytest.mark.filterwarnings("ignore:.*default.total may be stale")
def test_its_rows_are_read(rows):
    expected = {
        "shop.customers": [(1, "Zoë"), (2, "Bo")],
        "shop.orders": [(1, Decimal("2.5"), None, "a/b"), (2, 4, None, None)],
        "shop.spending": [("Bo", 4), ("Zoë", Decimal("2.5"))],
        "nested": [(1, {"k": [{"a": 1, "b": date(2024, 1, 31)}]})],
        "logs": [("far", 3, 3), ("kept", 2, 2)],
        "hours": [("far", 3), ("kept", 2)],
        "globbed": [("far,3",)],
        "total": [(Decimal("6.5"),)],
        "pending": [("new",)],
    }
    assert {name: sorted(rows(f"SELECT * FROM {name}")) for name in expected} == expected
    assert rows("SELECT shop.shout('a')") == [("A",)]


@pytest.mark.parametrize(
    ("zone", "declared"), [("Asia/Tokyo", "timestamp with local time zone"), ("UTC", "timestamp")]
)
def test_the_time_of_a_log_still_converts_from_utc(warehouse, zone, declared):
    (warehouse / "access").mkdir()
    (warehouse / "access/a").write_text('::1 - - [03/Nov/2024:09:30:00 +0000] "GET /" 200 1')
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as database, database:
        database.execute(
            """INSERT INTO tables SELECT 'access', database, 'access', '', 'access',
                json_set(definition, '$.location_kind', 'folder',
                    '$.layout.serde', 'warre.LogSerDe',
                    '$.layout.serde_properties', json_object('log.format', 'common'),
                    '$.layout.columns', json(?)), 1, 0
            FROM tables WHERE name = 'globbed'""",
            ['[{"id": 1, "name": "ts", "type": "timestamp", "comment": null}]'],
        )
    script = "DESCRIBE access; SELECT from_utc_timestamp(ts, 'Europe/Paris') FROM access"
    command = [
        Path(sys.executable).with_name("warre"),
        "--warehouse",
        warehouse,
        "-S",
        "-e",
        script,
    ]
    printed = subprocess.check_output(command, env=os.environ | {"TZ": zone}, text=True)
    assert printed == f"ts\t{declared}\t\n2024-11-03 10:30:00\n"


def test_its_definitions_are_whole(rows):
    expected = {
        "DESCRIBE DATABASE EXTENDED shop": ["A shop", "sellers", "team=sales"],
        "SHOW CREATE TABLE shop.customers": ["The key", "Who buys", "gold", "varchar(9)"],
        "DESCRIBE FORMATTED shop.customers": ["numRows 2", "PRIMARY KEY (`id`)", "NOT NULL"],
        "DESCRIBE FORMATTED shop.customers id": ["distinct_count 2"],
        "DESCRIBE FORMATTED shop.orders": ["remark", "positive", "REFERENCES", "1.5"],
        "SHOW CREATE TABLE nested": ["`id` DESC", "INTO 2 BUCKETS", "SKEWED BY"],
        "SHOW PARTITIONS hours": ["hr=2"],
        "DESCRIBE FUNCTION shop.shout": ["In capitals."],
    }
    for statement, phrases in expected.items():
        text = " ".join(str(cell).strip() for row in rows(statement) for cell in row)
        assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_it_can_be_changed(rows):
    """That no warning comes shows that Warre knows its own files."""
    rows("INSERT INTO shop.orders (customer, remark, region) VALUES (2, 'late', 'a/b')")
    with pytest.raises(warre.Error, match="positive"):
        rows("UPDATE shop.orders SET cost = -1")
    rows("DELETE FROM shop.orders WHERE customer = 1")
    rows("ALTER MATERIALIZED VIEW total REBUILD")
    assert rows("SELECT * FROM total") == [(Decimal("5.5"),)]
    rows("RESTORE TABLE dropped")
    assert rows("SELECT * FROM dropped") == [("back",)]


def test_its_trash_is_undone_after_the_later_inserts(rows):
    rows("INSERT INTO pending VALUES ('bad')")
    rows("RESTORE TABLE pending")
    assert rows("SELECT * FROM pending") == [("new",)]
    rows("RESTORE TABLE pending")
    assert rows("SELECT * FROM pending") == [("old",)]


def test_an_insert_that_it_kept_no_record_of_is_not_passed_over(rows, warehouse):
    rows("INSERT INTO pending VALUES ('bad')")
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as database, database:
        database.execute("DELETE FROM trash WHERE reason = 'insert'")
    with pytest.raises(warre.Error, match="a later statement changed the table's rows"):
        rows("RESTORE TABLE pending")


def test_it_is_served_from_a_read_only_disk(warehouse, tmp_path, monkeypatch):
    """Its users cannot be noted there, and keep their rights all the same."""
    (warehouse / ".warre/locks").mkdir()  # the frozen text has no locks
    users = tmp_path / "users"
    for name in ("old", "new"):
        add_user(users, name, serving.PASSWORD)
    users.write_text(users.read_text().replace(":needs-grants", "", 1))
    mounting = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'
    command = [*with_private_mounts(tmp_path), "sh", "-c", mounting, warehouse, *serving.SERVE]
    monkeypatch.setattr(serving, "SERVE", command)
    with (
        serving.running_server(warehouse, "--users", users) as server,
        serving.connect(server.port, "old") as old,
        serving.connect(server.port, "new") as new,
    ):
        assert serving.rows(old, "SELECT count(*) FROM shop.customers") == [(2,)]
        with pytest.raises(OperationalError, match="Forbidden"):
            serving.rows(new, "SELECT count(*) FROM shop.customers")
        with pytest.raises(OperationalError, match="StorageError"):
            serving.rows(old, "DROP TABLE shop.customers")
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as database:
        assert database.execute("PRAGMA user_version").fetchall() == [(1,)]


def test_its_dead_session_is_cleared(warehouse):
    warre.connect(warehouse).close()
    assert not os.listdir(warehouse / ".warre/work")
    with closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as database:
        assert not database.execute("SELECT * FROM tables WHERE name = 'fleeting'").fetchall()


def test_the_first_migration_is_never_edited(warehouse):
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    with (
        closing(sqlite3.connect(warehouse / ".warre/metastore.db")) as frozen,
        closing(sqlite3.connect(":memory:")) as made,
    ):
        made.executescript(";".join(MIGRATIONS[0]))
        assert made.execute(schema).fetchall() == frozen.execute(schema).fetchall()
