"""Grants on Iceberg tables, whose metadata names files and describes every column."""

import json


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


def test_metadata_cannot_lead_a_write_into_another_table(site, operator, ann):
    operator("GRANT CREATE ON DATABASE work TO ann; GRANT SELECT ON hr.staff TO ann")
    ann("CREATE TABLE work.ice (n INT) STORED BY ICEBERG LOCATION '@listed/ice'")
    (path,) = (site.listed / "ice/metadata").glob("*.metadata.json")
    elsewhere = {"location": str(site.warehouse / "hr.db/staff")}
    path.write_text(json.dumps(json.loads(path.read_text()) | elsewhere))
    site.user("ann").is_refused("INSERT INTO work.ice VALUES (1)", "do not own")


def test_a_temporary_table_is_no_way_to_make_a_lasting_one(site, operator, ann):
    operator("GRANT SELECT ON work.tasks TO ann")
    for client in (ann, site.user("anyone", checks_grants=False, is_read_only=True)):
        client.is_refused("CREATE TEMPORARY TABLE work.ice (n INT) STORED BY ICEBERG")
