"""In each text, ‸ marks the cursor."""

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from warre.core.settings import Settings
from warre.session import Session
from warre.shell.completion.completer import SqlCompleter

SETUP = [
    "CREATE TABLE hits (url STRING, status INT, `from` STRING,"
    " who STRUCT<id:INT, geo:STRUCT<city:STRING, zip:INT>>, tags ARRAY<STRUCT<tag:STRING>>)"
    " PARTITIONED BY (dt STRING)",
    "CREATE TABLE hosts (host STRING, o_totalprice INT)",
    "CREATE DATABASE shop",
    "CREATE TABLE shop.orders (item STRING)",
    "CREATE TEMPORARY MACRO doubled(x INT) x * 2",
    "SET hivevar:day=1",
]


@pytest.fixture(scope="module")
def completer(tmp_path_factory):
    session = Session(tmp_path_factory.mktemp("warehouse"), Settings(), print)
    for statement in SETUP:
        session.execute(statement)
    yield SqlCompleter(session)
    session.close()


def document(text):
    return Document(text.replace("‸", ""), text.index("‸"))


def offered(completer, text):
    return [each.text for each in completer.get_completions(document(text), CompleteEvent())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sel‸", "select"),
        ("SELECT 1; SEL‸", "SELECT"),
        ("SELECT * FR‸", "FROM"),
        ("SELECT * FROM hits GR‸", "GROUP BY"),
        ("SELECT * FROM hits ORDER ‸", "BY"),
        ("SELECT * FROM hits ORDER BY url DE‸", "DESC"),
        ("SELECT rank() OVER (PAR‸", "PARTITION BY"),
        ("SELECT CAST(1 AS BIG‸", "BIGINT"),
        ("CREATE EXT‸", "EXTERNAL"),
        ("CREATE TABLE t (a STRI‸", "STRING"),
        ("CREATE TABLE t (a INT) STORED AS PARQUET‸", "PARQUET,PARQUETFILE"),
        ("SELECT * FROM ‸", "hits,hosts,default.,shop.,information_schema."),
        ("SELECT * FROM hits a JOIN ho‸", "hosts"),
        ("SELECT * FROM hits, /* c */ shop.‸", "orders"),
        ("EXPLAIN SELECT * FROM (SELECT * FROM hi‸", "hits"),
        ("WITH recent AS (SELECT 1) SELECT * FROM re‸", "recent"),
        ("INSERT INTO ho‸", "hosts"),
        ("DESCRIBE hi‸", "hits"),
        ("DROP TABLE IF EXISTS shop.o‸", "orders"),
        ("USE s‸", "shop"),
        ("SELECT hos‸ FROM hosts", "host,hosts."),
        ("select cas‸", "case,cast("),
        ("SELECT `statu‸` FROM hits", "`status"),
        ("SELECT * FROM hits WHERE url NOT L‸", "LIKE"),
        ("INSERT INTO hits PARTITION (dt‸", "dt"),
        ("SELECT stat‸ FROM hits", "status"),
        ("SELECT price‸ FROM hosts", "o_totalprice"),
        ("SELECT h.f‸ FROM hits h", "`from`"),
        ("SELECT h.`f‸", ""),
        ("SELECT o.‸ FROM hits h JOIN shop.orders AS o", "item"),
        ("SELECT * FROM hits h JOIN hosts s ON h.url = s.‸", "host,o_totalprice"),
        ("SELECT who.‸ FROM hits", "id,geo"),
        ("SELECT h.who.geo.c‸ FROM hits h", "city"),
        ("SELECT tags[0].‸ FROM hits", "tag"),
        ("SELECT t.‸ FROM hits LATERAL VIEW explode(tags) v AS t", "tag"),
        ("SELECT q.‸ FROM (SELECT url, count(*) AS n FROM hits) q", "url,n"),
        ("WITH c AS (SELECT who.geo AS g FROM hits) SELECT g.‸ FROM c", "city,zip"),
        ("WITH c AS (SELECT * FROM hosts) SELECT c.‸ FROM c", "host,o_totalprice"),
        ("SELECT * FROM hits h WHERE EXISTS (SELECT 1 FROM hosts WHERE host = h.u‸", "url"),
        ("SELECT stat‸ FROM hosts UNION ALL SELECT status FROM hits", ""),
        ("SELECT stat‸ FROM hosts; SELECT 1 FROM hits", ""),
        ("SELECT count(*) AS total FROM hits ORDER BY tot‸", "total"),
        ("FROM hits INSERT INTO hosts SELECT stat‸", "status"),
        ("CREATE VIEW v AS SELECT stat‸ FROM hits", "status"),
        ("UPDATE hits SET stat‸", "status"),
        ("ALTER TABLE hits CHANGE stat‸", "status"),
        ("SELECT t.table_n‸ FROM information_schema.tables t", "table_name"),
        ("SELECT regexp_rep‸", "regexp_replace("),
        ("SELECT doubled‸(1)", "doubled"),
        ("DESCRIBE FUNCTION regexp_rep‸", "regexp_replace"),
        ("SET warre.work‸", "warre.workers"),
        ("SET hive.cli.print.header=‸", "true,false"),
        ("SELECT '${d‸", "day}"),
        (".ta‸", "tables"),
        (".describe shop.‸", "orders"),
        (".timing o‸", "on,off"),
        ("SELECT 'hi‸", ""),
        ("SELECT 1 -- from hi‸", ""),
        ("-- sel‸", ""),
    ],
)  # fmt: skip
def test_what_is_offered(completer, text, expected):
    assert ",".join(offered(completer, text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CREATE TABLE t LOCATION 'lo‸", "logs/"),
        ("LOAD DATA INPATH 'logs/‸' INTO TABLE t", "it\\'s a.log"),
        ("ADD FILE logs/it\\'s\\ ‸", "it\\'s\\ a.log"),
        ("SOURCE logs/i‸", "it's a.log"),
        (".output ./lo‸", "logs/"),
        ("!ls lo‸", "logs/"),
    ],
)
def test_paths_are_escaped_for_their_place(completer, tmp_path, monkeypatch, text, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/it's a.log").touch()
    assert offered(completer, text) == [expected]


def test_the_signature_is_that_of_the_innermost_open_call(completer):
    assert completer.signature_at(document("SELECT upper(substr(lower(a), ‸")).startswith("substr(")
    assert completer.signature_at(document("SELECT upper(a) ‸")) == ""


def test_a_stored_function_is_offered_without_running_its_code(session, tmp_path):
    mark, module = tmp_path / "imported", tmp_path / "marking.py"
    module.write_text(f"open({str(mark)!r}, 'w').close()\ndef f(x: int) -> int: return x")
    session.execute(f"CREATE FUNCTION marked AS 'marking.f' USING FILE '{module}'")
    mark.unlink()
    later = Session(session.store.root, Settings(), print)
    assert offered(SqlCompleter(later), "SELECT marke‸") == ["marked("]
    assert not later.user_code.loaded
    later.close()
    assert not mark.exists()


def test_any_unfinished_text_can_be_completed(completer):
    text = (
        "WITH c(a) AS (SELECT h.*, `x``y` FROM hits h LATERAL VIEW inline(tags) v) FROM c, (VALUES"
        " (1.5)) INSERT INTO shop.orders (item) SELECT tags[0].tag, '\\'' -- c\n);; ALTER TABLE"
        " hits ADD COLUMNS (a MAP<INT,INT>);\n.x y\n!ls\nSET a=${b};"
        " MERGE INTO hits USING $$ x $$ ] . ."
    )
    for end in range(len(text) + 1):
        for rest in ("", text[end:]):
            assert all(offered(completer, f"{text[:end]}‸{rest}"))
    assert offered(completer, "SELECT x.‸ FROM " + "(SELECT * FROM " * 2000) == []
