import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import warre


@pytest.fixture
def engine(con, tmp_path):
    engine = sa.create_engine(f"warre:///{tmp_path / 'warehouse'}")
    yield engine
    engine.dispose()


def test_reflection(con, engine):
    con.sql("""
        CREATE DATABASE other;
        CREATE TABLE hives (id INT, PRIMARY KEY (id) DISABLE) COMMENT 'Boxes';
        CREATE TABLE bees (
          hive INT NOT NULL COMMENT 'Home', mass DECIMAL(5,2) DEFAULT 1, tags ARRAY<STRING>,
          notes MAP<STRING,INT>, FOREIGN KEY (hive) REFERENCES hives (id) DISABLE
        ) PARTITIONED BY (born DATE);
        CREATE VIEW other.homes AS SELECT hive FROM bees
    """)
    inspector = sa.inspect(engine)
    assert inspector.get_schema_names() == ["default", "other"]
    assert inspector.get_table_names() == ["bees", "hives"]
    assert inspector.get_view_names("other") == ["homes"]
    bees = sa.Table("bees", sa.MetaData(), autoload_with=engine)
    assert [column.type.compile(engine.dialect) for column in bees.c] == [
        *("INTEGER", "DECIMAL(5, 2)", "ARRAY<STRING>", "map<string,int>", "DATE")
    ]
    assert (bees.c.hive.nullable, bees.c.hive.comment) == (False, "Home")
    [key] = bees.foreign_keys
    assert (key.column.primary_key, key.column.table.comment) == (True, "Boxes")
    with pytest.raises(sa.exc.NoSuchTableError):
        inspector.get_columns("nope")


def test_tables_and_expressions(engine):
    table = sa.Table(
        "order",
        sa.MetaData(),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("select", sa.String, comment="it's"),
        sa.Column("price", sa.Numeric),
        sa.Column("at", sa.DateTime),
        sa.Column("day", sa.Date),
    )
    table.metadata.create_all(engine)
    text = "\\' OR 1=1 -- %s ? :x"
    rows = [
        (n, f"{text}{n}", Decimal("1.25"), datetime(2024, 1, n), date(2024, 1, n))
        for n in (1, 2, 3)
    ]
    with engine.begin() as connection:
        connection.execute(
            table.insert(), [dict(zip(table.c.keys(), r, strict=True)) for r in rows]
        )

        def found(query):
            return connection.execute(query).all()

        query = table.select().order_by(table.c.id)
        assert found(query.offset(1)) == rows[1:]
        assert found(query.where(table.c.id.in_([2, 3])).limit(1)) == rows[1:2]
        assert found(query.where(table.c.id.in_([]))) == []
        assert found(query.where(table.c["select"].endswith("3"))) == rows[2:]
        by_text = query.where(table.c["select"] == f"{text}1")
        inline = by_text.compile(engine, compile_kwargs={"literal_binds": True})
        assert connection.exec_driver_sql(str(inline)).all() == rows[:1]
        connection.execute(table.update().where(table.c.id == 1).values(price=table.c.price * 2))
        connection.execute(table.delete().where(table.c.id == 3))
        assert found(sa.select(sa.func.sum(table.c.price))) == [(Decimal("3.75"),)]
    table.metadata.drop_all(engine)
    assert not sa.inspect(engine).has_table("order")


def test_operators_mean_what_they_do_in_python(engine):
    n, big = sa.literal(7), sa.literal(2**62 + 1)
    price, text = sa.literal(Decimal("7.50"), sa.Numeric(5, 2)), sa.literal("Bee")
    sunday = sa.literal(datetime(2024, 3, 3))
    cases = [
        (n // 2, 3),
        (-n // 2, -4),
        (big // 1, 2**62 + 1),
        (100 // n * 2, 28),
        (price // 2, 3),
        (n / 2, Decimal("3.5")),
        (price / Decimal("0.001"), 7500),
        ((n * 2).bitwise_xor(3), 13),
        (n.bitwise_lshift(40), 7 << 40),
        (n.bitwise_rshift(1), 3),
        (text.regexp_match("^b", flags="i"), True),
        (text.regexp_replace("E", "o", flags="i"), "Boo"),
        (sa.func.array(10, 20, type_=sa.ARRAY(sa.Integer))[1], 10),
        (sa.extract("dow", sunday), 0),
        (sa.extract("doy", sunday), 63),
        (sa.func.random() < 1, True),
        (sa.func.user() == sa.func.current_user(), True),
    ]
    expressions, expected = zip(*cases, strict=True)
    with engine.connect() as connection:
        assert connection.execute(sa.select(*expressions)).one() == expected


INSERT = sa.text("INSERT INTO t VALUES (1)")


def test_a_rollback_fails_after_a_write_and_only_then(con, engine):
    con.sql("CREATE TABLE t (n INT)")
    with pytest.raises(sa.exc.NotSupportedError, match="1 write"), engine.begin() as connection:  # noqa: PT012
        connection.execute(INSERT)
        raise KeyError
    with pytest.raises(sa.exc.ProgrammingError), engine.begin() as connection:
        connection.exec_driver_sql("INSERT INTO t VALUES (nope)")
    with orm.Session(engine) as session:
        session.execute(INSERT)
        with pytest.raises(sa.exc.NotSupportedError, match="nothing was rolled back"):
            session.rollback()
        session.execute(INSERT)
        session.commit()
        assert session.scalar(sa.text("SELECT count(*) FROM t")) == 3
        session.rollback()


def test_closing_with_no_commit_warns_unless_autocommit_was_asked_for(con, engine):
    con.sql("CREATE TABLE t (n INT)")
    for each in (
        engine.execution_options(isolation_level="AUTOCOMMIT"),
        sa.create_engine(engine.url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool),
    ):
        with each.connect() as connection:
            connection.execute(INSERT)
            connection.rollback()
    with pytest.warns(warre.Warning, match="no commit"), engine.connect() as connection:
        connection.execute(INSERT)
    assert engine.pool.checkedout() == 0


def test_a_rollback_of_the_plain_connection(con):
    con.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
    with pytest.raises(warre.NotSupportedError, match="2 writes"):
        con.rollback()
    assert con.sql("SELECT n FROM t").fetchall() == [(1,)]
    con.rollback()


def test_the_orm(engine):
    class Base(orm.DeclarativeBase):
        pass

    class Bee(Base):
        __tablename__ = "bees"
        name: orm.Mapped[str] = orm.mapped_column(primary_key=True)
        mass: orm.Mapped[float]

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add_all([Bee(name="Maya", mass=0.1), Bee(name="Willy", mass=0.2)])
        session.commit()
        assert session.get(Bee, "Maya").mass == 0.1


def test_pandas_and_polars(engine):
    frame = pd.DataFrame({"n": [1, 2], "s": ["a", None], "x": [0.1, 1e300]})
    frame.to_sql("t", engine)
    frame.to_sql("t", engine, if_exists="replace", index=False)
    pd.testing.assert_frame_equal(pd.read_sql("t", engine), frame)
    assert pl.read_database("SELECT n FROM t ORDER BY n", engine).rows() == [(1,), (2,)]


def test_the_url_takes_a_database_and_settings(con, tmp_path):
    con.sql("CREATE DATABASE logs")
    url = f"warre:///{tmp_path / 'warehouse'}?database=logs&warre.overflow=hive"
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        query = sa.text("SELECT current_database(), 2147483647 + :n")
        assert connection.execute(query, {"n": 1}).all() == [("logs", -(2**31))]
        with pytest.raises(sa.exc.ProgrammingError, match="unknown table"):
            connection.exec_driver_sql("SELECT * FROM nope")


NOTEBOOK = """
from IPython import InteractiveShell

shell = InteractiveShell.instance()
shell.run_line_magic("load_ext", "sql")
shell.run_line_magic("sql", "warre:///warehouse")
shell.run_cell_magic("sql", "", "CREATE TABLE bees AS SELECT explode(array(1, 2, 3)) AS n")
shell.run_cell_magic("sql", "--save big --no-execute", "SELECT n FROM bees WHERE n > 1")
print("total", list(shell.run_line_magic("sql", "SELECT sum(n) FROM big")))
print(shell.run_line_magic("sqlcmd", "columns --table bees"))
"""


def test_jupysql(command, monkeypatch):
    """In a process of its own, since its package `sql` has the name of one of our folders."""
    monkeypatch.setenv("PLOOMBER_STATS_ENABLED", "false")
    monkeypatch.setenv("PLOOMBER_VERSION_CHECK_DISABLED", "1")
    ran = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert "total [(5,)]" in ran.stdout, ran.stderr
    assert "INTEGER" in ran.stdout
