"""PyHive, its SQLAlchemy dialect and impyla, against a server in this process."""

from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import impala.dbapi
import pytest
import sqlalchemy
from pyhive.exc import OperationalError
from TCLIService import ttypes

from support.running_server import PASSWORD, connect, rows
from warre.command.sample_log import PATTERN

COLUMNS = "host login logged method path status bytes referrer agent".split()  # noqa: SIM905
LOADING = [
    f"""CREATE EXTERNAL TABLE access ({", ".join(f"{name} STRING" for name in COLUMNS)})
    ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
    WITH SERDEPROPERTIES ('input.regex' = {PATTERN!r}) LOCATION '<logs>'""",
    """CREATE TABLE hits (host STRING, path STRING, status INT, bytes BIGINT)
    PARTITIONED BY (day STRING) STORED AS PARQUET""",
    """INSERT OVERWRITE TABLE hits PARTITION (day) SELECT host, path, status, bytes,
    from_unixtime(unix_timestamp(logged, 'dd/MMM/yyyy:HH:mm:ss Z'), 'yyyy-MM-dd') FROM access""",
]
REPORTS = [
    "SELECT status, count(*), sum(bytes), avg(bytes) FROM hits GROUP BY status ORDER BY status",
    "SELECT day, count(DISTINCT host) FROM hits GROUP BY day ORDER BY day",
    """SELECT * FROM (SELECT day, path, rank() OVER (PARTITION BY day ORDER BY count(*) DESC) r
    FROM hits GROUP BY day, path) t WHERE r <= 3 ORDER BY day, r, path""",
    """SELECT part, count(*) n FROM hits LATERAL VIEW explode(split(path, '/')) p AS part
    GROUP BY part ORDER BY n DESC, part LIMIT 5""",
    "SELECT host, path, bytes FROM hits ORDER BY host, path, bytes",  # several pages
    "SHOW PARTITIONS hits",
]
VALUES = {  # an expression, with its type and its value as PyHive gives them
    "true": ("BOOLEAN", True),
    "-128Y": ("TINYINT", -128),
    "300S": ("SMALLINT", 300),
    "70000": ("INT", 70000),
    "9223372036854775807": ("BIGINT", 2**63 - 1),
    "CAST(1.1 AS FLOAT)": ("FLOAT", 1.1),
    "CAST('Infinity' AS FLOAT)": ("FLOAT", float("inf")),
    "2.5D": ("DOUBLE", 2.5),
    "CAST(1.5 AS DECIMAL(38,2))": ("DECIMAL", Decimal("1.50")),
    "'žluť 🐝'": ("STRING", "žluť 🐝"),
    "''": ("STRING", ""),
    "CAST('a' AS CHAR(3))": ("CHAR", "a  "),
    "CAST('ab' AS VARCHAR(5))": ("VARCHAR", "ab"),
    "unhex('00FF')": ("BINARY", b"\x00\xff"),
    "DATE '2024-02-29'": ("DATE", "2024-02-29"),
    "TIMESTAMP '2024-02-29 01:02:03.5'": ("TIMESTAMP", datetime(2024, 2, 29, 1, 2, 3, 500000)),
    "CAST('2024-01-01 00:00:00' AS TIMESTAMP WITH LOCAL TIME ZONE)": (
        "TIMESTAMP",
        datetime(2024, 1, 1),
    ),
    "INTERVAL '1-2' YEAR TO MONTH": ("STRING", "1-2"),
    "INTERVAL '3' DAY": ("STRING", "3 00:00:00.000000000"),
    "array(1, NULL)": ("ARRAY", "[1,null]"),
    "map('k', 1.5)": ("MAP", '{"k":1.5}'),
    "named_struct('a', array('x'))": ("STRUCT", '{"a":["x"]}'),
    "NULL": ("NULL", None),
}
EVERY_TYPE = f"""SELECT {", ".join(f"if(n % 3 = 0, NULL, {value})" for value in VALUES)}
    FROM (SELECT explode(array(1, 2, 3, 4, 5, 6, 7, 8, 9)) AS n) t ORDER BY n"""


def impyla(port):
    login = {"user": "ada", "password": PASSWORD, "auth_mechanism": "PLAIN"}
    return closing(impala.dbapi.connect("127.0.0.1", port, **login))


@pytest.fixture
def engine(port):
    engine = sqlalchemy.create_engine(f"hive://ada:{PASSWORD}@127.0.0.1:{port}/default?auth=LDAP")
    yield engine
    engine.dispose()


@pytest.fixture
def run_by(port, engine):
    def by_pyhive(statements):
        with connect(port) as connection:
            return [rows(connection, statement) for statement in statements]

    def by_impyla(statements):
        with impyla(port) as connection, connection.cursor() as cursor:
            answers = (cursor.execute(statement) for statement in statements)
            return [cursor.fetchall() if cursor.has_result_set else None for _ in answers]

    def by_sqlalchemy(statements):
        with engine.connect() as connection:
            results = (connection.execute(sqlalchemy.text(text)) for text in statements)
            return [list(map(tuple, each)) if each.returns_rows else None for each in results]

    return {"pyhive": by_pyhive, "impyla": by_impyla, "sqlalchemy": by_sqlalchemy}


@pytest.mark.parametrize("name", ["pyhive", "impyla", "sqlalchemy"])
def test_a_log_is_loaded_and_reported_on_as_in_process(name, run_by, con, log_folder):
    loading = [f"CREATE DATABASE {name}", f"USE {name}"]
    loading += [text.replace("<logs>", str(log_folder)) for text in LOADING]
    con.sql(";".join(loading))
    expected = [None] * len(loading) + [con.sql(text).fetchall() for text in REPORTS]
    assert run_by[name](loading + REPORTS) == expected
    assert len(expected[-2]) == 3000


def test_pyhive_reads_every_type_and_its_null(client):
    kinds, values = zip(*VALUES.values(), strict=True)
    with client.cursor() as cursor:
        cursor.execute(EVERY_TYPE)
        assert [column[1] for column in cursor.description] == [f"{k}_TYPE" for k in kinds]
        assert cursor.fetchall() == [values, values, (None,) * len(values)] * 3


def test_impyla_reads_every_type(port):
    with impyla(port) as connection, connection.cursor() as cursor:
        cursor.execute(EVERY_TYPE)
        first, _, third, *_ = cursor.fetchall()
        assert cursor.description[8][4:6] == (38, 2)
    assert {date(2024, 2, 29), Decimal("1.50"), "žluť 🐝", 1.1, b"\x00\xff"} < set(first)
    assert set(third) == {None}


def test_an_empty_result_has_its_columns(client):
    with client.cursor() as cursor:
        cursor.execute(f"SELECT * FROM ({EVERY_TYPE}) t WHERE false")
        assert (len(cursor.description), cursor.fetchall()) == (len(VALUES), [])


def test_sqlalchemy_creates_reflects_and_queries_a_table(engine):
    columns = sqlalchemy.Column("id", sqlalchemy.Integer), sqlalchemy.Column("s", sqlalchemy.Text)
    made = sqlalchemy.Table("notes", sqlalchemy.MetaData(), *columns)
    assert not sqlalchemy.inspect(engine).has_table("notes", schema="default")
    made.metadata.create_all(engine)
    notes = sqlalchemy.Table("notes", sqlalchemy.MetaData(), autoload_with=engine)
    with engine.connect() as connection:
        connection.execute(notes.insert().values([(1, "it's"), (2, "b")]))
        assert connection.execute(notes.select().where(notes.c.id < 2)).all() == [(1, "it's")]


def test_each_connection_has_its_own_database_settings_and_temporary_tables(client, port):
    rows(client, "CREATE DATABASE own", "USE own", "SET x=1", "CREATE TEMPORARY TABLE t (n INT)")
    with connect(port, database="own", configuration={"set:hivevar:x": "2"}) as other:
        assert rows(other, "SELECT '${x}'", "SHOW TABLES") == []
        assert rows(other, "USE default", "SELECT '${x}', current_database()") == [("2", "default")]
    assert rows(client, "SELECT '${x}', current_database(), count(*) FROM t") == [("1", "own", 0)]


def test_the_current_user_is_the_one_who_logged_in(client, port):
    rows(client, "CREATE TABLE signed (n INT, who STRING DEFAULT CURRENT_USER())")
    with connect(port, "bob") as bob:
        rows(bob, "INSERT INTO signed (n) VALUES (1)")
    assert rows(client, "SELECT who, current_user() FROM signed") == [("bob", "ada")]


def test_the_settings_of_a_statement_last_for_it_alone(port):
    with impyla(port) as connection, connection.cursor() as cursor:
        cursor.execute("SET a=own")
        cursor.execute("SELECT '${a}', '${b}'", configuration={"a": "1", "b": "2"})
        assert cursor.fetchall() == [("1", "2")]
        cursor.execute("SELECT '${a}'")
        assert cursor.fetchall() == [("own",)]
        cursor.execute("SET b")
        assert cursor.fetchall() == [("b is undefined",)]


@pytest.mark.parametrize(
    ("statement", "state", "kind"),
    [
        ("SELEC 1", "42601", "ParseError"),
        ("SELECT nothing", "42000", "SemanticError"),
        ("SELECT * FROM nowhere", "42S02", "SemanticError"),
        ("SELECT nowhere.* FROM (SELECT 1) t", "42000", "SemanticError"),
        ("SELECT 2147483647 + 1", "22000", "DataError"),
        ("SET hive.compat=9", "0A000", "Unsupported"),
        ("SELECT TRANSFORM(1) USING 'cat'", "42501", "Forbidden"),
    ],
)
def test_an_error_has_a_sqlstate_and_leaves_the_connection_usable(client, statement, state, kind):
    with pytest.raises(OperationalError) as failure:
        rows(client, statement)
    status = failure.value.args[0].status
    assert (status.sqlState, status.errorMessage.split(": ")[1]) == (state, kind)
    assert rows(client, "SELECT 1") == [(1,)]


def test_warnings_are_in_the_log_once(client, log_folder):
    rows(client, f"CREATE EXTERNAL TABLE misread (n INT) LOCATION '{log_folder}'")
    with client.cursor() as cursor:
        cursor.execute("SELECT count(n) FROM misread")
        assert "WARN  : 3,000 lines or cells of default.misread" in cursor.fetch_logs()[0]
        assert cursor.fetch_logs() == []


def test_rows_can_be_fetched_again_from_the_first(client):
    with client.cursor() as cursor:
        cursor.execute("SELECT explode(array(1, 2, 3))")

        def fetch(orientation):
            request = ttypes.TFetchResultsReq(cursor._operationHandle, orientation, 2)
            response = client.client.FetchResults(request)
            return response.results.columns[0].i32Val.values, response.hasMoreRows

        forward, first = ttypes.TFetchOrientation.FETCH_NEXT, ttypes.TFetchOrientation.FETCH_FIRST
        pages = [fetch(orientation) for orientation in (forward, forward, forward, first)]
    assert pages == [([1, 2], True), ([3], False), ([], False), ([1, 2], True)]
