"""What each statement needs, and how rights are given and taken away."""

from dataclasses import dataclass

import pytest

from warre.core.errors import Forbidden, SemanticError
from warre.grants import needs
from warre.sql.statements.base import Statement

READS = [
    "SELECT * FROM hr.staff",
    "SELECT count(*) FROM hr.staff",
    "SELECT 1 FROM hr.staff WHERE false",
    "SELECT 1 FROM hr.staff LIMIT 0",
    "SELECT 1 WHERE EXISTS (SELECT 1 FROM hr.staff)",
    "WITH s AS (SELECT name FROM hr.staff) SELECT 1 FROM s",
    "EXPLAIN SELECT name FROM hr.staff",
    "SUMMARIZE hr.staff",
    "DESCRIBE SELECT * FROM hr.staff",
    "DESCRIBE hr.staff",
    "DESCRIBE FORMATTED hr.staff salary",
    "SHOW COLUMNS IN hr.staff",
    "SHOW CREATE TABLE hr.staff",
    "SHOW TBLPROPERTIES hr.staff",
    "SHOW PARTITIONS hr.events",
    "SHOW REJECTS FROM hr.staff",
]
WRITES = [
    "INSERT INTO hr.staff VALUES ('x', 'x', 1, 'x')",
    "INSERT OVERWRITE TABLE hr.staff VALUES ('x', 'x', 1, 'x')",
    "EXPLAIN ANALYZE INSERT INTO hr.staff VALUES ('x', 'x', 1, 'x')",
    "UPDATE hr.staff SET salary = 1",
    "DELETE FROM hr.staff",
    "MERGE INTO hr.staff s USING (SELECT 1 AS n) u ON true WHEN MATCHED THEN DELETE",
    "TRUNCATE TABLE hr.staff",
    "ALTER TABLE hr.events ADD PARTITION (day = 'x')",
    "ALTER TABLE hr.events DROP PARTITION (day = 'monday')",
    "ANALYZE TABLE hr.staff COMPUTE STATISTICS",
    "LOAD DATA LOCAL INPATH '@listed' INTO TABLE hr.staff",
]
FOR_OWNERS = [
    "DROP TABLE hr.staff PURGE",
    "DROP VIEW hr.reds",
    "DROP DATABASE hr CASCADE",
    "ALTER DATABASE hr SET DBPROPERTIES ('a' = 'b')",
    "ALTER DATABASE hr SET OWNER USER ann",
    "ALTER TABLE hr.staff RENAME TO hr.mine",
    "ALTER TABLE hr.staff SET OWNER USER ann",
    "ALTER TABLE hr.staff ADD COLUMNS (x INT)",
    "ALTER TABLE hr.staff DROP COLUMN note",
    "ALTER TABLE hr.staff SET SERDEPROPERTIES ('field.delim' = 'x')",
    "ALTER TABLE hr.staff SET TBLPROPERTIES ('a' = 'b')",
    "ALTER TABLE hr.staff COMPACT 'major'",
    "ALTER TABLE hr.events DROP PARTITION (day = 'monday') PURGE",
    "ALTER VIEW hr.reds AS SELECT 1 AS n",
    "ALTER VIEW hr.reds RENAME TO hr.mine",
    "CREATE OR REPLACE VIEW hr.reds AS SELECT 1 AS n",
    "CREATE OR REPLACE TABLE hr.staff (n INT)",
    "MSCK REPAIR TABLE hr.events",
    "GRANT SELECT ON hr.staff TO USER bob",
    "REVOKE SELECT ON hr.staff FROM USER ann",
    "CREATE ROLE mine",
    "GRANT admin TO USER ann",
    "CREATE DATABASE mine",
]
CREATES = [
    "CREATE TABLE mine (n INT)",
    "CREATE VIEW mine AS SELECT 1 AS n",
    "CREATE MATERIALIZED VIEW mine AS SELECT 1 AS n",
    "COPY (SELECT 1 AS n) TO '@listed/out.csv'",
    "INSERT OVERWRITE DIRECTORY '@listed/out' SELECT 1",
    "CREATE SCHEDULED QUERY mine EVERY 1 HOURS AS SELECT 1",
]


def refused(client, statements):
    """Those that were. Any other failure is raised."""
    found = []
    for statement in statements:
        try:
            client(statement)
        except Forbidden:
            found.append(statement)
    return found


def test_a_new_user_can_do_nothing(site, ann):
    site.write("rows.csv", "a\n1\n")
    statements = [*READS, *WRITES, *FOR_OWNERS, *CREATES, "SELECT * FROM '@listed/rows.csv'"]
    statements += ["CREATE TEMPORARY TABLE mine (n INT)", "SET ROLE admin", "SHOW ROLES"]
    assert refused(ann, statements) == statements
    assert ann("USE default; SELECT current_user()") == [("ann",)]


def test_a_reader_can_only_read(operator, ann):
    operator("GRANT SELECT ON DATABASE hr TO USER ann")
    changes = [*WRITES, *FOR_OWNERS, *CREATES[:-1]]
    assert refused(ann, [*READS, *changes]) == changes


def test_all_privileges_do_not_make_an_owner(site, operator, ann):
    site.write("rows", "x\x01x\x011\x01x\n")
    operator("GRANT ALL ON DATABASE hr TO USER ann")
    assert refused(ann, [*FOR_OWNERS, *WRITES]) == FOR_OWNERS


def test_a_read_only_server_needs_no_grants(site):
    client = site.user("anyone", checks_grants=False, is_read_only=True)
    changes = [*WRITES, *FOR_OWNERS, *CREATES, "RESTORE TABLE hr.staff"]
    assert refused(client, [*READS, *changes]) == changes
    client("CREATE TEMPORARY TABLE mine AS SELECT 1 AS n; INSERT INTO mine VALUES (2)")
    assert client("SELECT sum(n) FROM mine") == [(3,)]
    client.is_refused("CREATE TEMPORARY TABLE far (n INT) LOCATION '@listed/far'", "read-only")
    client("DROP TABLE mine")


def test_an_overwrite_also_takes_delete(operator, ann):
    operator("GRANT INSERT ON work.tasks TO USER ann")
    ann("INSERT INTO work.tasks VALUES (2, 'mop')")
    ann.is_refused("INSERT OVERWRITE TABLE work.tasks VALUES (2, 'mop')", "no DELETE")
    ann.is_refused("SELECT * FROM work.tasks", "no SELECT")


def test_a_hidden_column_cannot_be_used_anywhere(operator, ann):
    operator("GRANT SELECT (name, team) ON hr.staff TO USER ann")
    assert ann("SELECT name FROM hr.staff WHERE team = 'red'") == [("ann",)]
    assert ann("SELECT count(*) FROM hr.staff") == [(2,)]
    assert ann("SELECT * EXCEPT (salary, note) FROM hr.staff ORDER BY 1")[0] == ("ann", "red")
    statements = [
        "SELECT * FROM hr.staff",
        "SELECT hash(*) FROM hr.staff",
        "SELECT s.salary FROM hr.staff s",
        "SELECT c FROM hr.staff s (a, b, c, d)",
        "SELECT name FROM hr.staff WHERE salary > 10",
        "SELECT name FROM hr.staff ORDER BY salary",
        "SELECT name FROM hr.staff GROUP BY name HAVING max(salary) > 10",
        "SELECT rank() OVER (ORDER BY salary) FROM hr.staff",
        "SELECT name FROM (SELECT name, salary FROM hr.staff) s",
        "SELECT name FROM hr.staff JOIN (SELECT 10 AS salary) u USING (salary)",
        "SELECT name FROM hr.staff NATURAL JOIN (SELECT 10 AS salary) u",
        "SELECT (SELECT max(salary) FROM hr.staff) FROM (SELECT 1 AS salary) u",
        "SELECT name FROM hr.staff s WHERE EXISTS (SELECT 1 WHERE s.salary = 10)",
        "SELECT name FROM hr.staff TABLESAMPLE (BUCKET 1 OUT OF 2 ON salary)",
        "SELECT input__raw__text FROM hr.staff",
        "SET hive.support.quoted.identifiers=none; SELECT `sal.*` FROM hr.staff",
        "RESET; SELECT * FROM hr.staff PIVOT (count(*) FOR team IN ('red'))",
        "SUMMARIZE hr.staff",
        "SET textinputformat.record.delimiter=d; SELECT name FROM hr.staff",
    ]
    assert refused(ann, statements) == statements


def test_a_change_needs_select_on_what_it_reads(operator, ann):
    operator("GRANT UPDATE (note), INSERT (name), DELETE ON hr.staff TO USER ann")
    ann("UPDATE hr.staff SET note = 'seen'; INSERT INTO hr.staff (name) VALUES ('cy')")
    statements = [
        "UPDATE hr.staff SET salary = 0",
        "UPDATE hr.staff SET note = salary",
        "DELETE FROM hr.staff WHERE salary > 10",
        "INSERT INTO hr.staff (name, salary) VALUES ('cy', 1)",
        "INSERT INTO hr.staff VALUES ('cy', 'red', 1, '')",
        "INSERT INTO hr.staff BY NAME SELECT 1 AS salary",
    ]
    ann("INSERT INTO hr.staff BY NAME SELECT 'di' AS name WHERE false")
    assert refused(ann, statements) == statements
    operator("GRANT SELECT (name) ON hr.staff TO USER ann")
    merge = "MERGE INTO hr.staff s USING (SELECT 'bob' AS who) u ON name = who WHEN "
    ann(merge + "MATCHED THEN UPDATE SET note = who")
    ann.is_refused(merge + "MATCHED THEN UPDATE SET team = who")
    ann.is_refused(merge + "NOT MATCHED THEN INSERT (team) VALUES (who)")
    rows = operator("SELECT salary, note FROM hr.staff ORDER BY name")
    assert rows == [(10, "seen"), (7777, "bob"), (None, None)]


def test_a_joined_change_needs_select_on_both_sides(operator, ann):
    operator("CREATE TABLE hr.leavers AS SELECT 'bob' AS who, 'why' AS reason")
    operator("GRANT UPDATE (note), DELETE, SELECT (name) ON hr.staff TO USER ann")
    update = "UPDATE hr.staff SET note = who FROM hr.leavers WHERE name = who"
    delete = "DELETE FROM hr.staff USING hr.leavers WHERE name = who"
    assert refused(ann, [update, delete]) == [update, delete]
    operator("GRANT SELECT (who) ON hr.leavers TO USER ann")
    statements = [
        update.replace("note = who", "note = reason"),
        update.replace("note = who", "team = who"),
        f"{update} AND salary > 10",
        f"{delete} AND salary > 10",
        "UPDATE hr.staff s SET note = o.salary FROM hr.staff o WHERE s.name = o.name",
        "DELETE FROM hr.leavers USING hr.staff WHERE name = who",
    ]
    assert refused(ann, statements) == statements
    ann(update)
    assert operator("SELECT name FROM hr.staff WHERE note = 'bob'") == [("bob",)]
    ann(delete)
    assert operator("SELECT name FROM hr.staff WHERE name = 'bob'") == []


def test_a_revoke_reaches_an_open_session_and_its_plans(operator, ann):
    query = "SELECT max(salary) FROM hr.staff"
    operator("CREATE ROLE readers; GRANT SELECT ON hr.staff TO readers")
    for give, take in [
        ("GRANT readers TO ann", "REVOKE readers FROM ann"),
        ("GRANT SELECT (salary) ON hr.staff TO ann", "REVOKE SELECT ON hr.staff FROM ann"),
        ("GRANT SELECT ON hr.* TO PUBLIC", "REVOKE ALL ON SCHEMA hr FROM PUBLIC"),
        ("ALTER DATABASE hr OWNER TO ann", "ALTER DATABASE hr OWNER TO bob"),
        ("GRANT readers TO ann", "DROP ROLE readers"),
    ]:
        operator(give)
        assert ann(query) == ann(query) == [(7777,)]
        operator(take)
        ann.is_refused(query)


def test_roles_nest_and_admin_waits_for_set_role(operator, ann, bob):
    operator("CREATE ROLE a; CREATE ROLE b; GRANT a TO ROLE b; GRANT SELECT ON work.tasks TO a")
    operator("GRANT b TO USER ann WITH ADMIN OPTION; GRANT admin TO USER ann")
    assert ann.column("SHOW CURRENT ROLES") == ["a", "b", "public"]
    ann("GRANT b TO USER bob")
    assert bob("SELECT id FROM work.tasks") == [(1,)]
    bob.is_refused("GRANT b TO USER cy")
    bob.is_refused("SHOW ROLE GRANT USER ann")
    ann.is_refused("DROP ROLE a", "SET ROLE admin first")
    ann("SET ROLE admin; CREATE ROLE c; SELECT * FROM hr.staff")
    operator("REVOKE admin FROM USER ann")
    ann.is_refused("SELECT * FROM hr.staff")
    ann.is_refused("SELECT * FROM work.tasks")
    ann("SET ROLE ALL; SELECT * FROM work.tasks")


def test_what_was_passed_on_goes_with_the_grant_option(site, operator, ann, bob):
    operator("GRANT SELECT ON DATABASE work TO ann WITH GRANT OPTION")
    ann.is_refused("GRANT INSERT ON work.tasks TO bob")
    ann("GRANT SELECT ON work.tasks TO bob WITH GRANT OPTION")
    bob("GRANT SELECT ON work.tasks TO ann, cy WITH GRANT OPTION")
    with pytest.raises(SemanticError, match="RESTRICT"):
        operator("REVOKE SELECT ON DATABASE work FROM ann RESTRICT")
    site.user("cy")("SELECT * FROM work.tasks")
    operator("REVOKE GRANT OPTION FOR SELECT ON DATABASE work FROM ann")
    assert [row[4:8] for row in operator("SHOW GRANT")] == [("ann", "USER", "SELECT", False)]
    assert "ann, bob, cy" in operator.warnings[-1]


def test_whoever_creates_an_object_owns_it(operator, ann, bob):
    operator("GRANT CREATE ON DATABASE work TO ann, bob; GRANT CREATE ON WAREHOUSE TO ann")
    ann("CREATE DATABASE own; CREATE TABLE work.mine AS SELECT 1 AS n")
    bob("CREATE DATABASE IF NOT EXISTS work")
    bob.is_refused("SELECT * FROM work.mine")
    bob.is_refused("CREATE TABLE work.copy LIKE work.mine")
    ann("GRANT CREATE ON DATABASE own TO bob")
    bob("CREATE TABLE own.his (n INT)")
    ann("DROP TABLE own.his; ALTER TABLE work.mine SET OWNER USER bob")
    ann.is_refused("SELECT * FROM work.mine")
    bob("DROP TABLE work.mine")


def test_grants_follow_a_rename_and_go_with_a_drop(operator, ann):
    operator("GRANT SELECT (id) ON work.tasks TO ann; GRANT SELECT (name) ON hr.reds TO ann")
    operator("ALTER TABLE work.tasks RENAME TO hr.jobs; ALTER VIEW hr.reds RENAME TO hr.team")
    operator("ALTER TABLE hr.jobs RENAME COLUMN id TO n")
    operator("ALTER TABLE hr.jobs RENAME COLUMN title TO id")
    operator("ALTER VIEW hr.team AS SELECT salary, name FROM hr.staff WHERE team = 'red'")
    assert ann("SELECT n, name FROM hr.jobs, hr.team") == [(1, "ann")]
    ann.is_refused("SELECT id FROM hr.jobs")
    ann.is_refused("SELECT salary FROM hr.team")
    operator("CREATE OR REPLACE TABLE hr.jobs AS SELECT 5 AS n")
    assert ann("SELECT n FROM hr.jobs") == [(5,)]
    operator("RESTORE TABLE hr.jobs")
    assert ann("SELECT n FROM hr.jobs") == [(1,)]
    operator("GRANT USAGE ON DATABASE hr TO ann; DROP DATABASE hr CASCADE")
    assert operator("SHOW GRANT") == []


def test_a_statement_that_declares_no_rights_is_refused(ann):
    @dataclass(frozen=True)
    class Novel(Statement):
        pass

    with pytest.raises(Forbidden):
        ann.session.catalog.check_rights(Novel())


def test_every_statement_declares_its_rights():
    ours = {kind for kind in Statement.__subclasses__() if kind.__module__.startswith("warre.")}
    assert {kind.__name__ for kind in ours - {*needs.READING, *needs.CHANGING}} == {"Explain"}
