from contextlib import closing

from warre.server.history import History
from warre.server.limits import Limits
from warre.server.query import Query
from warre.server.service import QueryService


def test_a_restart_keeps_each_users_latest_queries_without_their_secrets(tmp_path):
    with closing(QueryService(tmp_path, limits=Limits(history=2))) as service:
        service.connect("bo", "test").submit("SELECT 'rare'").wait()
        ada = service.connect("ada", "test")
        for text in ("USE a", "USE b", "SELECT 1; SELECT oops, 'password=hunter2'"):
            ada.submit(text).wait()
    assert b"hunter2" not in (tmp_path / ".warre/metastore.db").read_bytes()
    with closing(QueryService(tmp_path)) as service:
        assert [query.text for query in service.queries("ada")] == [
            "SELECT 1; SELECT oops, 'password=***'",
            "USE b",
        ]
        assert [(query.state, query.row_count) for query in service.queries("bo")] == [
            ("finished", 1)
        ]


def test_a_query_whose_server_was_killed_may_have_committed(session):
    history = History(session.store.metastore, 5)
    history.add(Query("INSERT INTO t VALUES (1)", "ada", "test"))
    history.store()
    (query,) = History(session.store.metastore, 5).of("ada")
    assert query.has_ended
    assert "may be committed" in query.error.message
