"""A view gives its owner's rights to its own rows and columns, and to nothing else."""

import pytest

from warre.core.errors import SemanticError, WarreError

CODE = """
def fussy(text: str) -> bool:
    if text != '1':
        raise ValueError(text)
    return True

def veil(text: str) -> str:
    return '*'
"""
HIDING_BOB = [
    "SELECT * FROM hr.staff WHERE team = 'red'",
    "SELECT * FROM hr.staff WHERE assert_true(name <> '') IS NULL AND team = 'red'",
    "SELECT s.* FROM hr.staff s JOIN work.teams t ON s.team = t.team",
    "SELECT * FROM hr.staff WHERE team IN (SELECT team FROM work.teams)",
    "SELECT * FROM hr.staff s WHERE NOT EXISTS (SELECT 1 FROM work.teams t WHERE t.team > s.team)",
    "SELECT * FROM hr.staff QUALIFY rank() OVER (ORDER BY name) = 1",
]
PROBES = [
    "SELECT count(*) FROM work.v WHERE work.fussy(note)",
    "SELECT count(*) FROM work.v WHERE CAST(salary AS TINYINT) > 0",
    "SELECT count(*) FROM work.v WHERE assert_true(salary < 100) IS NULL",
    "SELECT count(*) FROM work.v JOIN work.tasks ON salary * 1000000 > id",
    "SELECT count(*) FROM work.tasks JOIN work.v ON CAST(salary AS TINYINT) = id + 9",
    "SELECT count(*) FROM work.tasks WHERE id + 9 IN (SELECT CAST(salary AS TINYINT) FROM work.v)",
    "SELECT count(*) FROM (SELECT sum(salary * 1000000) AS s FROM work.v) t WHERE s > 0",
]


@pytest.fixture
def functions(site, operator):
    site.write("tools.py", CODE)
    operator("CREATE FUNCTION work.fussy AS 'tools.fussy' USING FILE '@listed/tools.py'")
    operator("CREATE FUNCTION hr.veil AS 'tools.veil' USING FILE '@listed/tools.py'")


def test_a_view_shows_its_rows_but_not_its_table(operator, ann):
    operator("GRANT SELECT ON hr.reds TO ann")
    assert ann("SELECT * FROM hr.reds") == [("ann", "1", 10)]
    assert ann.session.progress() == ()
    ann.is_refused("SELECT * FROM hr.staff")
    ann.is_refused("SELECT * FROM hr.reds, hr.staff")
    ann.is_refused("EXPLAIN ANALYZE SELECT * FROM hr.reds WHERE salary > 7000")
    ann.is_refused("SHOW CREATE VIEW hr.reds")
    shown = ann("DESCRIBE FORMATTED hr.reds") + ann("SELECT * FROM information_schema.views")
    assert "staff" not in str(shown + ann("SELECT * FROM information_schema.view_table_usage"))


def test_nothing_that_can_fail_sees_a_hidden_row(functions, operator, ann):
    operator("CREATE TABLE work.teams AS SELECT 'red' AS team; CREATE VIEW work.v AS SELECT 1 AS n")
    operator("GRANT SELECT ON work.v, work.tasks TO ann")
    for query in HIDING_BOB:
        operator(f"ALTER VIEW work.v AS {query}")
        assert [ann(probe) for probe in PROBES] == [[(1,)]] * len(PROBES)


def test_passing_rows_on_through_a_view_takes_the_grant_option(operator, ann, bob):
    operator("GRANT SELECT ON hr.staff TO ann; GRANT CREATE ON DATABASE work TO ann")
    ann("CREATE VIEW work.v AS SELECT * FROM hr.staff; GRANT SELECT ON work.v TO bob")
    assert len(ann("SELECT * FROM work.v")) == 2
    bob.is_refused("SELECT * FROM work.v", "WITH GRANT OPTION")
    operator("GRANT SELECT ON hr.staff TO ann WITH GRANT OPTION")
    assert len(bob("SELECT * FROM work.v")) == 2
    operator("REVOKE SELECT ON hr.staff FROM ann")
    bob.is_refused("SELECT * FROM work.v")
    ann.is_refused("SELECT * FROM work.v")


def test_nobody_can_borrow_the_rights_of_another_owner(operator, ann):
    operator("ALTER DATABASE work SET OWNER USER ann; CREATE VIEW work.v AS SELECT 1 AS n")
    ann.is_refused("CREATE VIEW work.w AS SELECT * FROM hr.staff")
    ann("CREATE VIEW work.w AS SELECT * FROM work.tasks")
    ann.is_refused("ALTER VIEW work.w SET OWNER ROLE admin")
    operator("GRANT SELECT ON hr.staff TO ann")
    ann("ALTER VIEW work.v AS SELECT * FROM hr.staff")
    operator("REVOKE SELECT ON hr.staff FROM ann")
    ann.is_refused("SELECT * FROM work.v")


def test_a_session_cannot_change_what_a_view_means(functions, operator, ann):
    operator("CREATE TABLE hr.teams AS SELECT 'red' AS team; USE hr")
    operator("CREATE VIEW v AS SELECT veil(note) AS m FROM staff JOIN teams USING (team)")
    operator("GRANT SELECT ON v TO ann")
    assert ann("SELECT * FROM hr.v") == [("*",)]
    ann("CREATE TEMPORARY TABLE hr.teams AS SELECT 'blue' AS team")
    ann.is_refused("SELECT * FROM hr.v", "hides what a view reads")
    ann("DROP TABLE hr.teams; CREATE TEMPORARY MACRO veil(text STRING) text")
    with pytest.raises(SemanticError, match="its owner can see why"):
        ann("SELECT * FROM hr.v")
    ann("DROP TEMPORARY MACRO veil; SET hive.test.currenttimestamp=2001-01-01 00:00:00")
    ann.is_refused("SELECT * FROM hr.v", "RESET")


def test_rejects_and_errors_do_not_quote_hidden_lines(site, operator, ann):
    site.write("pay/rows", "ann,1\nbob,swordfish\n")
    operator(
        "CREATE EXTERNAL TABLE hr.pay (name STRING, n INT) ROW FORMAT DELIMITED"
        " FIELDS TERMINATED BY ',' LOCATION '@listed/pay';"
        "CREATE VIEW hr.low AS SELECT * FROM hr.pay WHERE n < 5;"
        "GRANT SELECT ON hr.low TO ann; GRANT UPDATE ON hr.pay TO ann"
    )
    assert ann("SELECT * FROM hr.low") == [("ann", 1)]
    assert ann.warnings
    with pytest.raises(WarreError) as failure:
        ann("UPDATE hr.pay SET name = 'x'")
    assert "swordfish" not in str([ann.warnings, ann("SHOW REJECTS"), failure.value])
    operator("GRANT SELECT ON hr.pay TO ann")
    assert "swordfish" in str(ann("SELECT * FROM hr.pay; SHOW REJECTS"))
    operator("REVOKE SELECT ON hr.pay FROM ann")
    assert ann("SHOW REJECTS") == []


def test_a_materialized_view_has_grants_of_its_own(operator, ann, bob):
    query = "SELECT team, sum(salary) AS total FROM hr.staff GROUP BY team"
    operator(f"CREATE MATERIALIZED VIEW work.totals AS {query}")
    operator("GRANT SELECT ON work.totals TO ann; GRANT SELECT ON hr.staff TO bob")
    assert len(ann("SELECT * FROM work.totals")) == 2
    assert ann.warnings == []
    ann.is_refused(query)
    ann.is_refused("ALTER MATERIALIZED VIEW work.totals REBUILD")
    assert "totals" not in str(bob(f"EXPLAIN {query}"))
    operator("GRANT SELECT ON work.totals TO bob")
    assert "totals" in str(bob(f"EXPLAIN {query}"))
    operator("INSERT INTO hr.staff VALUES ('cy', 'red', 1, '')")
    ann("SELECT * FROM work.totals")
    assert "stale" in ann.warnings[0]
    assert "staff" not in str([ann.warnings, ann("SHOW MATERIALIZED VIEWS IN work")])


def test_a_rebuild_needs_the_owners_rights_of_today(operator, ann):
    operator("GRANT SELECT ON hr.staff TO ann; GRANT CREATE ON DATABASE work TO ann")
    ann("CREATE MATERIALIZED VIEW work.copy AS SELECT name FROM hr.staff")
    operator("REVOKE SELECT ON hr.staff FROM ann")
    ann.is_refused("ALTER MATERIALIZED VIEW work.copy REBUILD FULL")


def test_a_cascade_cannot_rebuild_the_view_of_another(operator, ann):
    operator("CREATE MATERIALIZED VIEW work.base AS SELECT name FROM hr.staff")
    operator("GRANT SELECT, CREATE ON DATABASE work TO ann")
    ann("CREATE MATERIALIZED VIEW work.top AS SELECT name FROM work.base")
    ann("ALTER MATERIALIZED VIEW work.top REBUILD")
    ann.is_refused("ALTER MATERIALIZED VIEW work.top REBUILD CASCADE")
