"""Grants through a server: users files old and new, a shared password, JDBC and backups."""

from contextlib import closing

import pytest
from pyhive.exc import OperationalError
from TCLIService import ttypes

import warre
from support.running_server import PASSWORD, connect, rows, running_server
from warre.catalog.privileges import SHARED_ACCOUNT
from warre.grants.users import enroll
from warre.server.console.saved_texts import SavedTexts
from warre.server.passwords import SharedPassword, UsersFile, add_user
from warre.server.service import QueryService
from warre.storage.backup.update import back_up

# As the version before grants wrote it, for PASSWORD.
OLD_LINE = (
    "old:scrypt:f093fe15fa5c3e0c379d018589c2d876:"
    "6f45cbe99141af11f478bf43a77e43e0fe4ef9dc015f7707911aeb1b8f77d4e0"
)


def listing(client, method):
    """The text of one of JDBC's metadata calls."""
    request = getattr(ttypes, f"T{method}Req")(sessionHandle=client.sessionHandle)
    handle = getattr(client.client, method)(request).operationHandle
    fetch = ttypes.TFetchResultsReq(handle, ttypes.TFetchOrientation.FETCH_NEXT, 1000)
    return str(client.client.FetchResults(fetch).results)


def test_earlier_users_keep_their_rights_and_new_ones_have_none(site, operator, tmp_path):
    users = tmp_path / "users"
    users.write_text(f"{OLD_LINE}\n")
    add_user(users, "new", PASSWORD)
    with (
        running_server(site.warehouse, "--users", users) as server,
        connect(server.port, "old") as old,
        connect(server.port, "new") as new,
    ):
        rows(old, "CREATE DATABASE more", "DROP VIEW hr.reds", "SELECT * FROM hr.staff")
        for client, statement in [
            (new, "SELECT * FROM hr.staff"),
            (old, "GRANT admin TO old"),
            (old, "SELECT * FROM information_schema.audit_log"),
        ]:
            with pytest.raises(OperationalError, match="Forbidden"):
                rows(client, statement)
        operator("GRANT SELECT (team) ON hr.staff TO new; REVOKE all_access FROM USER old")
        with pytest.raises(OperationalError, match="Forbidden"):
            rows(old, "SELECT * FROM hr.staff")
        shown = str([listing(new, f"Get{what}") for what in ("Schemas", "Tables", "Columns")])
        assert [name for name in ("team", "salary", "events", "work") if name in shown] == ["team"]
        operator("GRANT admin TO new")
        assert rows(new, "SET ROLE admin", "SELECT * FROM information_schema.audit_log")
    QueryService(site.warehouse, passwords=UsersFile(users)).close()
    assert operator("SHOW PRINCIPALS all_access") == []


def test_a_new_password_does_not_change_whether_a_user_is_new(tmp_path):
    users = tmp_path / "users"
    users.write_text(f"{OLD_LINE}\n")
    for name in ("old", "new", "new"):
        add_user(users, name, "another")
    assert UsersFile(users).predates_grants() == {"old": True, "new": False}


def test_a_shared_password_is_one_account(site):
    with closing(QueryService(site.warehouse, passwords=SharedPassword(PASSWORD))) as service:
        ann, bob = service.connect("ann", "test"), service.connect("bob", "test")
        query = ann.submit("SELECT current_user() FROM hr.reds")
        query.wait(60)
        assert query.page(0, 1).rows() == [("ann",)]
        assert service.queries(bob.user) == [query]


def test_one_user_cannot_find_the_queries_of_another(site, tmp_path):
    for name in ("ann", "bob"):
        add_user(tmp_path / "users", name, PASSWORD)
    with closing(QueryService(site.warehouse, passwords=UsersFile(tmp_path / "users"))) as service:
        service.connect("ann", "test").submit("SELECT 'swordfish'").wait(60)
        assert service.queries(service.connect("bob", "test").user) == []


def test_read_only_needs_no_set_up(site):
    with running_server(site.warehouse, "--read-only") as server, connect(server.port) as client:
        assert rows(client, "SELECT id FROM work.tasks") == [(1,)]
        with pytest.raises(OperationalError, match="read-only"):
            rows(client, "DROP TABLE work.tasks PURGE")


def test_the_shared_account_has_the_queries_saved_under_typed_names(operator):
    metastore = operator.session.store.metastore
    enroll(metastore, {"bob": False})
    for owner in ("ann", "bob", SHARED_ACCOUNT):
        SavedTexts(metastore, owner).save("daily", f"SELECT '{owner}'")
    shared = SavedTexts(metastore, SHARED_ACCOUNT)
    assert shared.document()["saved"] == [
        {"name": "daily (ann)", "text": "SELECT 'ann'"},
        {"name": "daily", "text": "SELECT 'shared account'"},
    ]
    assert len(SavedTexts(metastore, "bob").document()["saved"]) == 1
    shared.delete("daily (ann)")
    assert [each["name"] for each in shared.document()["saved"]] == ["daily"]


def test_the_shared_account_has_the_schedules_made_under_typed_names(site, operator):
    enroll(operator.session.store.metastore, {"bob": False})
    for name, owner in {"a": "EXECUTED AS 'ann'", "b": "EXECUTED AS 'bob'", "c": ""}.items():
        insert = "INSERT INTO work.tasks VALUES (2, '')"
        operator(f"CREATE SCHEDULED QUERY {name} EVERY 1 HOURS {owner} AS {insert}")
    shared = site.user(SHARED_ACCOUNT, checks_grants=False)
    assert shared.column("SELECT schedule_name FROM information_schema.scheduled_queries") == ["a"]
    shared("DROP SCHEDULED QUERY a")
    shared.is_refused("DROP SCHEDULED QUERY b")
    shared.is_refused("DROP SCHEDULED QUERY c")


def test_the_information_schema_lists_the_grants_that_a_user_may_see(operator, ann):
    operator("GRANT SELECT (name) ON hr.staff TO ann; GRANT INSERT ON hr.staff TO bob")
    operator("GRANT SELECT, CREATE ON DATABASE work TO public WITH GRANT OPTION")
    tables = "SELECT grantee, table_name, privilege_type, is_grantable FROM table_privileges"
    on_tasks = ("public", "tasks", "SELECT", "YES")
    assert operator(f"USE information_schema; {tables}") == [
        ("bob", "staff", "INSERT", "NO"),
        on_tasks,
    ]
    assert ann(f"USE information_schema; {tables}") == [on_tasks]
    assert ann("SELECT grantee, column_name FROM column_privileges") == [("ann", "name")]


def test_a_backup_has_the_grants_and_the_audit_log(site, operator, tmp_path):
    def serve(warehouse, statement):
        with closing(QueryService(warehouse)) as service:
            service.connect("ann", "test").submit(statement).wait(60)

    operator("CREATE ROLE r; GRANT r TO ann; GRANT SELECT (id) ON work.tasks TO r")
    for number in (1, 2):
        serve(site.warehouse, f"SELECT {number}")
        back_up(operator.session.store, tmp_path / "backup")
        serve(tmp_path / "backup", f"SELECT -{number}")
    with warre.connect(tmp_path / "backup") as backup:
        for statement in ("SHOW GRANT", "SHOW PRINCIPALS r"):
            assert backup.sql(statement).fetchall() == operator(statement)
        log = backup.sql("SELECT statement FROM information_schema.audit_log ORDER BY start_time")
        assert log.fetchall() == [(f"SELECT {number}",) for number in (1, -1, 2, -2)]
