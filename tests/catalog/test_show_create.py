"""SHOW CREATE gives a statement that makes the same thing again."""

from dataclasses import replace

import pytest

from warre.catalog.model import TableName

DEFINITIONS = [
    "TABLE t (n INT)",
    "TEMPORARY TABLE t (n INT)",
    "EXTERNAL TABLE t (n DECIMAL(5,2)) STORED AS PARQUET LOCATION '{folder}/it is'",
    r"""TABLE t (
        `a ``b` INT CONSTRAINT given NOT NULL COMMENT 'it\'s; a\nback\\slash \u0024{{hivevar:x}}',
        s STRUCT<`x y`: ARRAY<MAP<STRING, CHAR(3)>>, z: DATE>,
        d VARCHAR(9) CONSTRAINT usual DEFAULT 'a,b' DISABLE,
        n INT CONSTRAINT known CHECK n IS NOT NULL ENABLE NORELY,
        CONSTRAINT pk PRIMARY KEY (n, d) DISABLE RELY)
    COMMENT 'é' PARTITIONED BY (p DATE COMMENT 'day')
    CLUSTERED BY (n) SORTED BY (d DESC, n) INTO 3 BUCKETS
    SKEWED BY (n, d) ON ((1, 'x'), (2, NULL)) STORED AS DIRECTORIES
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\' NULL DEFINED AS ''
    TBLPROPERTIES ('k' = '\t')""",
    "VIEW t (a COMMENT 'first', b) COMMENT 'two' PARTITIONED ON (b) AS SELECT 1, 'x' AS b",
    "VIEW t IN DIALECT 'hive' AS SELECT 'a''b' AS c",
    "TABLE t (c STRING CONSTRAINT usual DEFAULT 'a''b' IN DIALECT 'format-1' DISABLE)",
    "MATERIALIZED VIEW t DISABLE REWRITE STORED AS TEXTFILE AS SELECT 1 AS n",
]


def shown(session, statement):
    frames = session.execute(statement).frames()
    return "\n".join(line for frame in frames for (line,) in frame.iter_rows())


def definition(session):
    table = session.store.metastore.table(TableName("default", "t"))
    return replace(table, id="", location="" if table.temporary else table.location)


@pytest.mark.parametrize("text", DEFINITIONS)
def test_a_table_round_trips(session, tmp_path, text):
    session.execute(f"CREATE {text.format(folder=tmp_path)}")
    before, statement = definition(session), shown(session, "SHOW CREATE TABLE t")
    session.execute(f"DROP {before.noun.removeprefix('temporary ')} t")
    session.execute(statement)
    assert definition(session) == before


def test_a_view_keeps_its_meaning_in_another_dialect_and_beside_a_variable(session):
    session.execute("SET warre.dialect=hive")
    session.execute("CREATE VIEW t AS SELECT 'a''b ${day}' AS c")
    statement = shown(session, "SHOW CREATE TABLE t")
    for text in ("DROP VIEW t", "SET warre.dialect=warre", "SET hivevar:day=1", statement):
        session.execute(text)
    assert shown(session, "SELECT c FROM t") == "ab ${day}"


def test_a_database_round_trips(session, tmp_path):
    session.execute(
        f"CREATE DATABASE d COMMENT 'a\\'b' LOCATION '{tmp_path}/d' WITH DBPROPERTIES ('k' = 'v')"
    )
    before, statement = (
        session.store.metastore.database("d"),
        shown(session, "SHOW CREATE SCHEMA d"),
    )
    session.execute("DROP DATABASE d")
    session.execute(statement)
    assert session.store.metastore.database("d") == before
