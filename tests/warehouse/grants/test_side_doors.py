"""Ways to a table's rows or names other than a query of it."""

from contextlib import closing, nullcontext
from threading import Event

import pytest

from warre.catalog.model import TableName
from warre.core.context import Cancellation
from warre.core.errors import Forbidden, SemanticError, StorageError
from warre.follow.follower import Follower
from warre.grants.users import enroll
from warre.scheduler.loop import Scheduler
from warre.scheduler.runner import Runner
from warre.server.console import documents
from warre.state.function_names import signatures

READING_A_PATH = [
    "SELECT * FROM '#'",
    "DESCRIBE '#'",
    "SHOW REJECTS FROM '#'",
    "CREATE VIEW work.x AS SELECT * FROM '#'",
    "LOAD DATA LOCAL INPATH '#' INTO TABLE work.mine PARTITION (p = 'a')",
]
TAKING_A_PATH = [
    "CREATE EXTERNAL TABLE work.x (s STRING) LOCATION '#'",
    "CREATE TEMPORARY EXTERNAL TABLE work.x (s STRING) LOCATION '#'",
    "ALTER TABLE work.mine SET LOCATION '#'",
    "LOAD DATA INPATH '#' INTO TABLE work.mine PARTITION (p = 'a')",
]
TAKING_A_FOLDER = [
    "ALTER TABLE work.mine ADD PARTITION (p = 'a') LOCATION '#'",
    "CREATE DATABASE x LOCATION '#'",
    "COPY (SELECT 1 AS n) TO '#/x.csv'",
    "INSERT OVERWRITE DIRECTORY '#' SELECT 1",
    "EXPORT TABLE work.mine TO '#/x'",
    "IMPORT EXTERNAL TABLE work.x FROM '#'",
    "ALTER TABLE work.mine SET TBLPROPERTIES ('storage.location.template' = '#/${p}')",
]
FOLDERS = ["@warehouse/hr.db/staff", "@listed/vault/pay", "@listed/door", "@listed/far"]
AROUND = ["@warehouse/hr.db", "@listed/vault", "@listed/holder", "@listed/open/../vault/pay"]
GLOBS = ["@warehouse/hr.db/st?ff/*", "@listed/v*", "@listed/{open,vault}/*", "@listed/holder/*"]


@pytest.fixture
def maker(site, operator, ann):
    """A user who may create tables, beside some that she may not read."""
    for name in ("vault/pay/rows.csv", "far/rows.csv", "open/rows.csv"):
        site.write(name, "n\n1\n")
    (site.listed / "holder").mkdir()
    (site.listed / "holder/door").symlink_to(site.listed / "vault/pay")
    (site.listed / "door").symlink_to(site.warehouse / "hr.db/staff")
    operator("CREATE EXTERNAL TABLE hr.pay STORED AS CSV LOCATION '@listed/vault/pay'")
    operator("ALTER TABLE hr.events ADD PARTITION (day = 'far') LOCATION '@listed/far'")
    operator("GRANT CREATE ON WAREHOUSE TO ann")
    ann("CREATE TABLE work.mine (s STRING) PARTITIONED BY (p STRING)")
    return ann


def test_a_path_cannot_reach_the_files_of_another_table(maker):
    for statement in (*READING_A_PATH, *TAKING_A_PATH):
        for path in (*FOLDERS, *AROUND, *GLOBS, "@listed/vault/pay/rows.csv"):
            maker.is_refused(statement.replace("#", path), "reaches")
    for statement in TAKING_A_FOLDER:
        for path in FOLDERS:
            maker.is_refused(statement.replace("#", path), "reaches")
    maker.is_refused("SELECT in_file('1', '@listed/vault/pay/rows.csv')", "reaches")
    maker.is_refused("IMPORT TABLE work.x FROM '@listed/vault/pay'", "reaches")
    maker.is_refused("EXPORT TABLE hr.pay TO '@listed/out'")
    maker.is_refused("COPY hr.pay TO '@listed/out.csv'")
    assert maker("SELECT * FROM '@listed/open/*.csv'") == [(1,)]


def test_a_glob_cannot_climb_out_of_its_folder(maker):
    for glob in ("{..,x}/vault/pay/*", "{../vault,x}/pay/*", "*/../../vault/pay/*"):
        with pytest.raises((Forbidden, StorageError)):
            maker(f"SELECT * FROM '@listed/open/{glob}'")


def test_a_reader_may_read_the_files_but_not_take_them(maker, operator):
    operator("GRANT ALL ON hr.pay TO ann")
    assert maker("SELECT * FROM '@listed/vault/pay/*.csv'") == [(1,)]
    for statement in (*TAKING_A_PATH, *TAKING_A_FOLDER):
        maker.is_refused(statement.replace("#", "@listed/vault/pay"), "do not own")


def test_a_name_cannot_take_the_folder_of_another_table(maker, operator):
    maker("CREATE TABLE work.small AS SELECT 1 AS n; EXPORT TABLE work.small TO '@listed/export'")
    operator("CREATE EXTERNAL TABLE hr.odd (s STRING) LOCATION '@warehouse/work.db/x'")
    operator("INSERT INTO hr.odd VALUES ('swordfish')")
    for _ in ("while the table is there", "and after it has left its files"):
        maker.is_refused("CREATE TABLE work.x (s STRING) STORED AS TEXTFILE")
        maker.is_refused("ALTER TABLE work.small RENAME TO work.x")
        maker.is_refused("IMPORT TABLE work.x FROM '@listed/export'")
        maker.is_refused("SELECT * FROM '@warehouse/work.db/x'")
        operator("DROP TABLE IF EXISTS hr.odd")
    maker.is_refused("CREATE EXTERNAL TABLE work.y (s STRING) LOCATION '@warehouse/hr.db/future'")
    maker("IMPORT TABLE work.y FROM '@listed/export'; DROP TABLE work.y")


@pytest.mark.parametrize(
    ("kind", "location"), [("", "open"), ("", "open/*/*"), ("TEMPORARY", "open")]
)
def test_the_operator_cannot_put_a_table_where_a_user_reads(maker, operator, kind, location):
    enroll(operator.session.store.metastore, {"ann": False})
    operator("EXPORT TABLE work.tasks TO '@listed/export'")
    operator("CREATE TABLE hr.gone (s STRING) LOCATION '@listed/open/gone'; DROP TABLE hr.gone")
    maker(f"CREATE {kind} EXTERNAL TABLE work.wide (s STRING) LOCATION '@listed/{location}'")
    operator("CREATE DATABASE inner_db LOCATION '@listed/open/db'")
    for statement in [
        "CREATE EXTERNAL TABLE hr.late (s STRING) LOCATION '@listed/open'",
        "CREATE TABLE hr.late LOCATION '@listed/open/late' AS SELECT * FROM hr.staff",
        "CREATE TABLE inner_db.late AS SELECT * FROM hr.staff",
        "ALTER TABLE hr.staff RENAME TO inner_db.late",
        "ALTER TABLE hr.staff SET LOCATION '@listed/open/late'",
        "ALTER TABLE hr.events ADD PARTITION (day = 'late') LOCATION '@listed/open/late'",
        "ALTER TABLE hr.events PARTITION (day = 'monday') SET LOCATION '@listed/open/late'",
        "IMPORT TABLE hr.late FROM '@listed/export' LOCATION '@listed/open/late'",
        "RESTORE TABLE hr.gone",
    ]:
        operator.is_refused(statement, "ann could read the files of .* table work.wide")
    assert "swordfish" not in str(maker("SELECT * FROM work.wide"))
    maker("CREATE EXTERNAL TABLE work.own (s STRING) LOCATION '@listed/open/own'")


def test_the_operator_is_warned_of_a_users_folder_within_a_table(maker, operator):
    enroll(operator.session.store.metastore, {"ann": False})
    maker("CREATE EXTERNAL TABLE work.small (s STRING) LOCATION '@listed/open/rows.csv'")
    operator("CREATE EXTERNAL TABLE hr.late (s STRING) LOCATION '@listed/open'")
    assert "ann can change some files of hr.late" in operator.warnings[-1]


def test_listings_and_hints_show_only_what_was_granted(operator, ann):
    operator("GRANT SELECT (name) ON hr.staff TO ann")
    assert ann.column("SHOW DATABASES") == ["default", "hr"]
    assert ann.column("SHOW TABLES IN hr") == ["staff"]
    assert ann.column("DESCRIBE hr.staff") == ann.column("SHOW COLUMNS IN hr.staff") == ["name"]
    assert ann("SHOW VIEWS IN hr") == ann("SHOW TABLE EXTENDED IN hr LIKE '*'") == []
    views = ("schemata", "tables", "columns")
    shown = [ann(f"SELECT * FROM information_schema.{view}") for view in views]
    for statement in [
        "SELECT salry FROM hr.staff",
        "SELECT * FROM hr.evnts",
        "SELECT * FROM wrk.t",
        "DESCRIBE hr.staff salry",
        "GRANT SELECT (salry) ON hr.staff TO bob",
    ]:
        with pytest.raises(SemanticError) as failure:
            ann(statement)
        shown.append(failure.value.message)
    ann("USE hr")
    shown += [documents.catalog(ann.session), documents.names(ann.session)["columns"]]
    shown.append(documents.columns(ann.session, TableName("hr", "staff")))
    for hidden in ("salary", "events", "reds", "tasks", "'work'"):
        assert hidden not in str(shown)


def test_statistics_take_the_whole_table(operator, ann):
    operator("ANALYZE TABLE hr.staff COMPUTE STATISTICS FOR COLUMNS")
    operator("GRANT SELECT (name), INSERT ON hr.staff TO ann")
    ann.is_refused("DESCRIBE FORMATTED hr.staff salary")
    ann.is_refused("ANALYZE TABLE hr.staff COMPUTE STATISTICS FOR COLUMNS")


def test_the_caches_are_behind_the_grants(operator, ann):
    for _ in range(3):
        operator("SELECT * FROM hr.staff")
    ann.is_refused("SELECT * FROM hr.staff")
    ann.is_refused("SELECT * FROM '@warehouse/.warre/cache/*'")


def test_the_trash_is_the_owners(maker, operator):
    operator("GRANT ALL ON hr.staff TO ann; TRUNCATE TABLE hr.staff; DROP TABLE work.tasks")
    assert maker("SHOW TRASH") == []
    for statement in ("RESTORE TABLE hr.staff", "RESTORE TABLE work.tasks AS work.x"):
        with pytest.raises(SemanticError, match="nothing to undo"):
            maker(statement)
    maker("CREATE TABLE work.own AS SELECT 1 AS n; DROP TABLE work.own")
    maker("RESTORE TABLE work.own AS work.again; RESTORE TABLE work.own")
    assert maker("SELECT * FROM work.own, work.again") == [(1, 1)]


def test_functions_belong_to_their_database_and_code_to_admins(site, operator):
    site.write("tools.py", "def twice(n: int) -> int:\n    return 2 * n\n")
    operator("CREATE FUNCTION hr.twice AS 'tools.twice' USING FILE '@listed/tools.py'")
    ann = site.user("ann", allows_code=True)
    assert "hr.twice" not in ann.column("SHOW FUNCTIONS")
    assert list(signatures(ann.session.user_code, ["hr"])) == []
    with pytest.raises(SemanticError):
        ann("SELECT hr.twice(1)")
    operator("GRANT USAGE ON SCHEMA hr TO ann")
    assert ann("SELECT hr.twice(1)") == [(2,)]
    ann.is_refused("SELECT TRANSFORM (1) USING 'cat'", "only for admins")
    ann.is_refused("DROP FUNCTION hr.twice", "only for admins")


def test_a_revoke_ends_a_followed_query(operator, ann):
    operator("GRANT SELECT ON work.tasks TO ann")
    follower = Follower(ann.session, "SELECT id FROM work.tasks", Cancellation())
    assert [frame.rows() for result in follower.look() for frame in result.frames()] == [[(1,)]]
    operator("REVOKE SELECT ON work.tasks FROM ann")
    with pytest.raises(Forbidden):
        list(follower.look())


def test_a_scheduled_query_runs_with_its_owners_rights(site, operator, ann):
    enroll(operator.session.store.metastore, {"ann": False})
    operator("GRANT INSERT ON work.tasks TO ann")
    ann.is_refused("CREATE SCHEDULED QUERY q EVERY 1 HOURS AS DROP TABLE work.tasks")
    ann("CREATE SCHEDULED QUERY q EVERY 1 HOURS DISABLED AS INSERT INTO work.tasks VALUES (2, '')")
    runner = Runner(site.warehouse, {}, lambda _: nullcontext(1 << 28))
    with closing(Scheduler(runner, lambda _: None)) as scheduler:
        for _ in range(2):
            operator("ALTER SCHEDULED QUERY q EXECUTE")
            scheduler.run_due(Event())
            operator("REVOKE INSERT ON work.tasks FROM ann")
    states = operator.column("SELECT state FROM information_schema.scheduled_executions")
    assert sorted(states) == ["FAILED", "FINISHED"]
