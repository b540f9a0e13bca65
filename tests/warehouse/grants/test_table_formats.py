"""Grants on Iceberg tables, whose metadata names files and describes every column."""

import json

from warre.catalog.model import TableName
from warre.server.console import documents


def test_versions_and_metadata_are_behind_the_grants(operator, ann):
    operator("CREATE TABLE hr.ice STORED BY ICEBERG AS SELECT name, salary FROM hr.staff")
    operator("GRANT SELECT (name) ON hr.ice TO ann")
    ((version,),) = operator("SELECT max(snapshot_id) FROM hr.`ice$snapshots`")
    assert len(ann(f"SELECT name FROM hr.ice FOR VERSION AS OF {version}")) == 2
    ann.is_refused(f"SELECT salary FROM hr.ice FOR VERSION AS OF {version}")
    ann.is_refused("SELECT count(*) FROM hr.`ice$files`")
    ann.is_refused("SELECT * FROM '@warehouse/hr.db/ice'")
    operator("ALTER TABLE hr.ice SET OWNER USER ann")
    ann("SELECT * FROM hr.`ice$files`; DROP TABLE hr.ice")


def test_a_columns_grant_follows_it_and_not_its_name(operator, ann):
    operator("CREATE TABLE hr.ice STORED BY ICEBERG AS SELECT name, team, note FROM hr.staff")
    ((version,),) = operator("SELECT max(snapshot_id) FROM hr.`ice$snapshots`")
    operator("GRANT SELECT (name, team) ON hr.ice TO ann; ALTER TABLE hr.ice DROP COLUMN team")
    operator("ALTER TABLE hr.ice RENAME COLUMN name TO who")
    operator("ALTER TABLE hr.ice RENAME COLUMN note TO name")
    operator("ALTER TABLE hr.ice ADD COLUMNS (team STRING, note STRING)")
    assert sorted(ann.column("SELECT who FROM hr.ice")) == ["ann", "bob"]
    ann.is_refused("SELECT name FROM hr.ice")
    ann.is_refused("SELECT team FROM hr.ice")
    operator("GRANT SELECT (note) ON hr.ice TO ann")
    ann.is_refused(f"SELECT note FROM hr.ice FOR VERSION AS OF {version}")


def test_listings_have_only_the_granted_columns_of_today(operator, ann):
    operator("CREATE TABLE hr.ice STORED BY ICEBERG AS SELECT name, salary FROM hr.staff")
    operator("ALTER TABLE hr.ice ADD COLUMNS (late INT); GRANT SELECT (late) ON hr.ice TO ann")
    assert ann.column("SHOW TABLES IN hr") == ["ice"]
    assert ann.column("DESCRIBE hr.ice") == ["late"]
    assert ann.column("SELECT column_name FROM information_schema.columns") == ["late"]
    shown = documents.columns(ann.session, TableName("hr", "ice"))["columns"]
    assert [column["name"] for column in shown] == ["late"]


def test_metadata_cannot_lead_a_write_into_another_table(site, operator, ann):
    operator("GRANT CREATE ON DATABASE work TO ann; GRANT SELECT ON hr.staff TO ann")
    ann("CREATE TABLE work.ice (n INT) STORED BY ICEBERG LOCATION '@listed/ice'")
    (path,) = (site.listed / "ice/metadata").glob("*.metadata.json")
    elsewhere = {"location": str(site.warehouse / "hr.db/staff")}
    path.write_text(json.dumps(json.loads(path.read_text()) | elsewhere))
    before = set((site.warehouse / "hr.db/staff").rglob("*"))
    assert site.user("ann")("INSERT INTO work.ice VALUES (1); SELECT * FROM work.ice") == [(1,)]
    assert set((site.warehouse / "hr.db/staff").rglob("*")) == before
