import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warre.core.errors import ParseError, SemanticError, Unsupported, WarreError
from warre.sql.parser.data_types import MAX_TYPE_DEPTH
from warre.sql.parser.statement_parser import parse_statement
from warre.sql.statements import nodes as s
from warre.sql.statements.base import Explain, Query
from warre.sql.statements.names import Name, PartitionTerm, QualifiedName

T = QualifiedName(None, "t")


def term(column, value, operator="="):
    return PartitionTerm(Name(column), operator, value)


def column_type(text):
    return parse_statement(f"CREATE TABLE t (c {text})").columns[0].type


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/* a */ use Db -- b\n;", s.Use(Name("db"))),
        ("DROP SCHEMA IF EXISTS d CASCADE", s.DropDatabase(Name("d"), True, True)),
        ("DROP TABLE `D.T` PURGE", s.DropTable(QualifiedName("d", "t"), purge=True)),
        ("DROP TABLE 1st.2nd", s.DropTable(QualifiedName("1st", "2nd"))),
        ("DROP TABLE if", s.DropTable(QualifiedName(None, "if"))),
        ("SHOW TABLES IN d 'a*'", s.ShowTables(Name("d"), "a*")),
        ("SHOW COLUMNS FROM t IN d", s.ShowColumns(QualifiedName("d", "t"))),
        (
            "DESC t a.$elem$.'$key$'",
            s.DescribeTable(T, (), tuple(map(Name, ["a", "$elem$", "$key$"]))),
        ),
        ("DESC FUNCTION EXTENDED <=>", s.DescribeFunction(QualifiedName(None, "<=>"), True)),
        ("DESC FUNCTION case", s.DescribeFunction(QualifiedName(None, "case"))),
        ("MSCK TABLE t", s.RepairTable(T)),
        ("MSCK REPAIR TABLE t SYNC PARTITIONS", s.RepairTable(T, add=True, drop=True)),
        ("ALTER TABLE t RECOVER PARTITIONS", s.RepairTable(T, add=True)),
        (
            "ALTER TABLE t DROP PARTITION (a != -07, b >= 1.50), PARTITION (c = DATE '2024-01-31')",
            s.DropPartitions(
                T, ((term("a", "-7", "<>"), term("b", "1.5", ">=")), (term("c", "2024-01-31"),))
            ),
        ),
        (
            "LOAD DATA INPATH 'p' OVERWRITE INTO TABLE t PARTITION (a = 10L, b = TRUE)",
            s.LoadData("p", T, (term("a", "10"), term("b", "true")), overwrite=True),
        ),
        (
            "CREATE TEMPORARY FUNCTION t AS 'm.f' USING FILE 'a', FILE 'b'",
            s.CreateFunction(T, "m.f", ("a", "b")),
        ),
        ("EXPLAIN DROP TABLE t", Explain(s.DropTable(T))),
        ("SET A.b = c d='e' -- note", s.SetValue("A.b", "c d='e'")),
        (r"set a=x\;y", s.SetValue("a", "x;y")),
        ("SET a=", s.SetValue("a", "")),
        ("SET role = admin", s.SetValue("role", "admin")),
        ("SET TIME ZONE 'UTC'", s.SetValue("hive.local.time.zone", "UTC")),
        ("SET -v", s.ShowSettings(with_defaults=True)),
        ("RESET -d a b", s.Reset(("a", "b"))),
        ("ADD FILES /a/*.py 'b c.py'", s.AddResource("file", ("/a/*.py", "b c.py"))),
        ("list jars", s.ListResources("jar")),
    ],
)
def test_parses(text, expected):
    assert parse_statement(text) == expected


@pytest.mark.parametrize(
    "text", ["select 1", "(SELECT 1)", "-- a\nFROM t SELECT a", "INSERT INTO t VALUES (1);"]
)
def test_queries_go_to_the_dialect(text):
    assert isinstance(parse_statement(text), Query)
    assert isinstance(parse_statement(f"EXPLAIN ANALYZE {text}").statement, Query)


def test_keywords_are_names():
    names = [
        "user",
        "time",
        "date",
        "timestamp",
        "location",
        "end",
        "comment",
        "key",
        "primary",
        "unique",
        "check",
        "from",
    ]
    columns = ", ".join(f"{name} STRING" for name in names)
    statement = parse_statement(f"CREATE TABLE table ({columns}) PARTITIONED BY (partition INT)")
    assert [column.name.text for column in statement.columns] == names


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("INTEGER", "int"),
        ("DOUBLE PRECISION", "double"),
        ("NUMERIC", "decimal(10,0)"),
        ("DECIMAL(5)", "decimal(5,0)"),
        ("MAP<CHAR(2), ARRAY<VARCHAR(9)>>", "map<char(2),array<varchar(9)>>"),
        ("STRUCT<Date:DATE COMMENT 'x', `a b`:INT>", "struct<date:date,a b:int>"),
    ],
)
def test_types(written, meant):
    assert str(column_type(written)) == meant


def test_types_nest_to_a_limit():
    assert str(column_type("ARRAY<" * MAX_TYPE_DEPTH + "INT" + ">" * MAX_TYPE_DEPTH))
    with pytest.raises(ParseError, match="nested at most"):
        column_type("ARRAY<" * 2000 + "INT" + ">" * 2000)


def test_row_format_becomes_serde_properties():
    statement = parse_statement(
        r"CREATE TABLE t (a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001'"
        r" ESCAPED BY '\\' MAP KEYS TERMINATED BY '\;' NULL DEFINED AS ''"
    )
    assert statement.row_format.properties == {
        "field.delim": "\x01",
        "serialization.format": "\x01",
        "escape.delim": "\\",
        "mapkey.delim": ";",
        "serialization.null.format": "",
    }


def test_an_error_gives_its_place_and_what_would_work():
    with pytest.raises(ParseError) as failure:
        parse_statement("CREATE TABLE t (\n  a INT\n  b INT)", first_line=10)
    assert str(failure.value) == (
        "line 12, column 3: expected CONSTRAINT, NOT, DEFAULT, CHECK, PRIMARY, UNIQUE, REFERENCES, "
        "COMMENT, ',' or ')', but found 'b'\n    b INT)\n    ^"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selec 1", "did you mean SELECT"),
        ("create tabl t (a int)", "did you mean TABLE"),
        ("create table t (a strin)", "expected a type .* did you mean STRING"),
        ("create table t (a int) partition by (b int)", "did you mean PARTITIONED"),
        ("create table t (a int) stored parquet", "expected AS or BY, but"),
        ("create table t (a int) location /tmp", "expected a path in quotes"),
        ("create table t (a int) comment 'a' comment 'b'", "COMMENT is given twice"),
        ("create table t (a int,,)", "expected a column name"),
        ("create table t (a char)", r"expected '\('"),
        ("create table a-b (a int)", r"expected '\.', LIKE, '\(', USING"),
        ("create table t (a int", "found the end of the statement"),
        ("create table t as insert into u select 1", "expected SELECT"),
        ("create table t (a int comment 'x)", "never closed"),
        ("drop table if exist t", "did you mean EXISTS"),
        ("drop table a.b.c.d", "at most catalog.database.name"),
        ("drop table `a.b.c.d`", "database.name"),
        ("alter table t add partition (a < 1)", "expected '='"),
        ("explain explain select 1", "expected a statement"),
        ("explain set a=b", "not a command"),
        ("set a b", "key=value"),
        ("add file", "expected a path"),
        ("use a; use b", "found a second"),
        ("-- nothing", "found none"),
    ],
)
def test_parse_errors(text, message):
    with pytest.raises(ParseError, match=message):
        parse_statement(text)


@pytest.mark.parametrize(
    "written", ["DECIMAL(39)", "CHAR(0)", "MAP<ARRAY<INT>,INT>", "STRUCT<a:INT,A:INT>"]
)
def test_impossible_types(written):
    with pytest.raises(SemanticError, match="line 1"):
        column_type(written)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("CREATE INDEX i ON TABLE t (a) AS 'COMPACT'", "CREATE INDEX"),
        ("CREATE TABLE t (a INT) STORED BY 'Handler'", "STORED BY Handler"),
        ("CREATE TABLE t (a UNIONTYPE<INT,STRING>)", "UNIONTYPE"),
        ("ALTER TABLE t ARCHIVE PARTITION (a = 1)", "ARCHIVE"),
        ("EXPLAIN VECTORIZATION SELECT 1", "EXPLAIN VECTORIZATION"),
        ("SHOW LOCKS", "SHOW LOCKS"),
        ("dfs -ls /it's", "DFS"),
    ],
)
def test_the_rest_of_hive_is_refused_by_name(text, name):
    with pytest.raises(Unsupported, match=name):
        parse_statement(text)


OPENINGS = "CREATE TABLE t, CREATE TABLE t (a, ALTER TABLE t, DESC, SHOW, SET, EXPLAIN, ADD FILE"
PIECES = "( ) , . < > = - : $ ' ` `` '' 1 1e a ADD DROP PARTITION STRUCT INT AS FUNCTION TABLES IN"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(OPENINGS.split(", ")), st.lists(st.sampled_from(PIECES.split()), max_size=6))
def test_any_text_is_a_statement_or_one_of_our_errors(opening, pieces):
    try:
        outcome = parse_statement(" ".join([opening, *pieces]))
    except WarreError as error:
        outcome = error.position
    assert outcome is not None
