"""How completion, JDBC's listings, the console and a server's clients see an attached catalog."""

from contextlib import closing
from types import SimpleNamespace

import ibis
import pytest
import sqlalchemy as sa
from prompt_toolkit.document import Document

from support.fake_metastore import fake_metastore
from support.lakes import HiveLake, Storage, folder_with, rows
from warre.catalog.model import TableName
from warre.core.errors import Forbidden, TransientIOError
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.server.console import documents
from warre.server.hive.metadata import LISTINGS
from warre.session import Session
from warre.shell.completion.completer import SqlCompleter


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr("warre.attached.recent._WAIT_SECONDS", 30)


@pytest.fixture
def sales(hive_lake, tmp_path):
    hive_lake.add_table("orders", Storage("id int", folder_with(tmp_path / "open/orders", "1\n")))
    return hive_lake


def completions(session, text):
    before, _, after = text.partition("|")
    found = SqlCompleter(session).get_completions(Document(before + after, len(before)), None)
    return [completion.text for completion in found]


def listing(session, method, **request):
    blank = dict.fromkeys(("catalogName", "schemaName", "tableName", "tableTypes", "columnName"))
    result = LISTINGS[method](SimpleNamespace(**blank | request), session)
    return [row[:4] for frame in result.frames() for row in frame.rows()]


def test_completion_follows_each_part_of_a_name(con, sales):
    session = con.session
    assert completions(session, "SELECT * FROM la") == ["lake."]
    assert completions(session, "SELECT * FROM lake.db") == [f"{sales.database}."]
    assert completions(session, f"DESCRIBE {sales.name}.") == ["orders"]
    assert completions(session, f"SELECT o.| FROM {sales.name}.orders o") == ["id"]
    assert completions(session, "DETACH l") == ["lake"]
    con.execute(f"USE {sales.name}")
    assert completions(session, "SELECT * FROM ord") == ["orders"]


def test_jdbc_lists_by_catalog_or_by_a_dotted_schema(con, sales):
    session = con.session
    assert listing(session, "GetCatalogs") == [("lake",), ("warre",)]
    assert (sales.name, "") in listing(session, "GetSchemas")
    assert (sales.database, "lake") in listing(session, "GetSchemas", catalogName="lake")
    assert listing(session, "GetTables") == []
    by_catalog = listing(session, "GetTables", catalogName="lake")
    assert by_catalog == [("lake", sales.database, "orders", "TABLE")]
    by_schema = listing(session, "GetColumns", schemaName=sales.name.replace("_", "\\_"))
    assert by_schema == [(None, sales.name, "orders", "id")]


def test_the_console_opens_a_catalog_level_by_level(con, sales):
    session = con.session
    assert documents.catalog(session)["attached"] == ["lake"]
    assert sales.name in documents.attached(session, "lake")["databases"]
    assert [table["name"] for table in documents.attached(session, sales.name)["tables"]] == [
        "orders"
    ]
    assert documents.columns(session, TableName(sales.name, "orders"))["columns"][0]["name"] == "id"


def test_a_server_that_has_gone_hurts_nothing_local(con):
    with fake_metastore() as metastore:
        lake = HiveLake(metastore.url)
        con.execute(f"ATTACH '{metastore.url}' AS lake")
    con.execute("CREATE TABLE mine AS SELECT 1 AS n")
    with pytest.raises(TransientIOError, match="cannot reach catalog lake"):
        con.session.execute(f"SELECT * FROM {lake.name}.t")
    assert rows(con, "SELECT table_name FROM information_schema.tables") == [("mine",)]
    assert completions(con.session, f"SELECT m.| FROM mine m, {lake.name}.t") == ["n"]
    assert listing(con.session, "GetSchemas") == [("default", "")]
    assert "cannot reach" in documents.attached(con.session, "lake")["problem"]
    con.execute("DETACH lake")


def test_a_client_reaches_only_the_locations_that_the_operator_lists(sales, tmp_path):
    allowed, secret = tmp_path / "open", folder_with(tmp_path / "secret", "7\n")
    (allowed / "linked").symlink_to(secret)
    projection = {"projection.enabled": "true", "projection.p.type": "injected"}
    sales.add_table("far", Storage("n int", secret))
    sales.add_table("linked", Storage("n int", allowed / "linked"))
    sales.add_table("state", Storage("n int", tmp_path / "warehouse/.warre"))
    sales.add_table("avro", Storage("n int", allowed), properties={"avro.schema.url": str(secret)})
    template = {"storage.location.template": f"{tmp_path}/${{p}}"}
    sales.add_table("projected", Storage("n int", allowed), "p string", projection | template)
    sales.add_table("parts", Storage("n int", allowed), "p int")
    places = {("1",): allowed / "orders", ("2",): secret}
    sales.add_partitions("parts", {values: Storage("n int", at) for values, at in places.items()})
    client = Session(tmp_path / "warehouse", Settings(), print, Confinement((str(allowed),)))
    try:
        for name in ("far", "linked", "state", "avro", "projected", "parts"):
            with pytest.raises(Forbidden, match=f"cannot read table {sales.name}.{name}"):
                client.execute(f"SELECT * FROM {sales.name}.{name}")
        for statement in (f"ATTACH '{sales.url}' AS mine", "DETACH lake"):
            with pytest.raises(Forbidden, match="not for a server's clients"):
                client.execute(statement)
        result = client.execute(f"SELECT n FROM {sales.name}.parts WHERE p = 1")
        assert [frame.rows() for frame in result.frames()] == [[(1,)]]
    finally:
        client.close()


def test_python_libraries_take_the_catalog_in_a_name(sales, tmp_path):
    engine = sa.create_engine(f"warre:///{tmp_path}/warehouse")
    with engine.connect() as connection:
        orders = sa.Table("orders", sa.MetaData(), schema=sales.name, autoload_with=connection)
        assert connection.execute(sa.select(orders.c.id)).all() == [(1,)]
    engine.dispose()
    backend = ibis.warre.connect(tmp_path / "warehouse")
    assert backend.table("orders", database=sales.name).id.sum().execute() == 1
    backend.disconnect()


def test_a_catalogs_own_locations_are_open_only_through_its_tables(con, sales, tmp_path):
    allowed, secret = tmp_path / "open", folder_with(tmp_path / "secret", "7\n")
    con.execute(f"ATTACH '{sales.url}' AS listed WITH ('locations' = 's3://other, {allowed}')")
    sales.add_table("parts", Storage("n int", allowed), "p int")
    places = {(str(n),): secret if n == 40 else allowed / "orders" for n in range(41)}
    sales.add_partitions("parts", {values: Storage("n int", at) for values, at in places.items()})
    query = f"SELECT sum(n) FROM listed.{sales.database}.parts"
    with closing(Session(tmp_path / "warehouse", Settings(), print, Confinement())) as client:
        frames = client.execute(f"{query} WHERE p < 40").frames()
        assert [frame.rows() for frame in frames] == [[(40,)]]
        for refused in (query, f"SELECT * FROM '{allowed}'", f"SELECT * FROM {sales.name}.orders"):
            with pytest.raises(Forbidden):
                client.execute(refused)
