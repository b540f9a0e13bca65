"""A view gives its owner's rights to its own rows and columns, and to nothing else."""

import pytest

from warre.core.context import Cancellation
from warre.core.errors import DataError, SemanticError, WarreError
from warre.follow.follower import Follower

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


@pytest.fixture
def ledger(operator):
    """Large enough, with keys that repeat enough, for a join to hash on a key that can fail."""
    operator(
        "CREATE TABLE hr.ledger AS SELECT n % 2 AS k, n, IF(n = 77, 7777, 1) AS salary,"
        " IF(n = 77, 'blue', 'red') AS team"
        " FROM (SELECT explode(sequence(1, 3000)) AS n) t;"
        "CREATE TABLE work.teams AS SELECT 'red' AS team, n FROM hr.ledger;"
        "CREATE TABLE work.few AS SELECT n % 2 AS k, n AS id FROM hr.ledger;"
        "GRANT SELECT ON work.few TO ann"
    )


def test_no_join_computes_a_key_on_a_hidden_row(ledger, operator, ann):
    operator(
        "CREATE VIEW work.v AS SELECT * FROM hr.ledger l JOIN work.teams t USING (team, n);"
        "CREATE VIEW work.u AS SELECT * FROM hr.ledger l JOIN"
        " (SELECT n AS m, team AS t FROM work.teams) t ON l.team = t.t AND l.n = t.m;"
        "GRANT SELECT ON work.v, work.u TO ann"
    )
    small = "CAST(salary AS TINYINT)"
    for view in ("work.v", "work.u"):
        for condition in [
            f"v.k = f.k AND {small} = id",
            f"v.k = f.k AND v.k = id AND {small} = f.k",
            f"{small} = id OR v.n = -id",
            f"v.k = f.k AND {small} >= id AND {small} < id + 1",
        ]:
            query = f"SELECT count(*) FROM work.few f JOIN {view} v ON {condition}"
            assert ann(query) == [(2999 if " OR " in condition else 1499,)]


def test_an_error_inside_a_view_quotes_no_value(ledger, operator, ann):
    operator(
        "CREATE VIEW work.v AS SELECT l.n FROM hr.ledger l JOIN work.teams t"
        " ON l.team = t.team AND CAST(salary AS TINYINT) = t.n;"
        "CREATE VIEW work.w AS SELECT CAST(salary AS TINYINT) > 0 AS is_paid FROM hr.ledger;"
        "ALTER DATABASE work SET OWNER USER ann"
    )
    with pytest.raises(DataError, match="7777"):
        operator("SELECT * FROM work.w")
    for view in ("work.v", "work.w"):
        for statement in ("SELECT * FROM #", "CREATE TEMPORARY TABLE work.t AS SELECT * FROM #"):
            with pytest.raises(DataError, match=f"view {view}") as failure:
                ann(statement.replace("#", view))
            assert "7777" not in f"{failure.value} {failure.value.args}"


def test_a_readers_own_error_keeps_its_details(operator, ann):
    operator("GRANT SELECT ON hr.reds TO ann")
    with pytest.raises(DataError, match="1000"):
        ann("SELECT CAST(salary * 100 AS TINYINT) FROM hr.reds")


def test_a_filter_still_prunes_the_partitions_of_a_view(site, operator, ann):
    operator("INSERT INTO hr.events PARTITION (day = 'friday') VALUES ('rest')")
    operator("CREATE VIEW hr.days AS SELECT day, length(what) AS n FROM hr.events")
    operator("GRANT SELECT ON hr.days TO ann")
    next((site.warehouse / "hr.db/events/day=monday").iterdir()).write_text("damaged")
    assert ann("SELECT n FROM hr.days WHERE day = 'friday'") == [(4,)]


def test_a_view_of_anothers_table_can_be_followed_and_materialized(operator, ann):
    operator("GRANT SELECT ON hr.reds TO ann; GRANT CREATE ON DATABASE work TO ann")
    ann("CREATE MATERIALIZED VIEW work.m AS SELECT name, current_date AS day FROM hr.reds")
    follower = Follower(ann.session, "SELECT name FROM hr.reds", Cancellation())
    for name in ("ann", "cy"):
        assert [f.rows() for result in follower.look() for f in result.frames()] == [[(name,)]]
        ann("ALTER MATERIALIZED VIEW work.m REBUILD")
        assert name in ann.column("SELECT name FROM work.m")
        operator("INSERT INTO hr.staff VALUES ('cy', 'red', 1, ''), ('di', 'blue', 1, '')")
    assert ann.warnings == []


def test_passing_rows_on_through_a_view_takes_the_grant_option(operator, ann, bob):
    operator("GRANT SELECT ON hr.staff TO ann; GRANT CREATE ON DATABASE work TO ann")
    ann("CREATE VIEW work.v AS SELECT * FROM hr.staff; GRANT SELECT ON work.v TO bob")
    assert "until its owner ann has SELECT on that WITH GRANT OPTION" in ann.warnings[-1]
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
