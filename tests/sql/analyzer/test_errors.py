"""In each statement here, `^` marks where the error must point."""

import pytest

from warre.core.errors import ParseError, SemanticError, Unsupported
from warre.sql.parser.syntax import parse_query

CSV_SERDE = "org.apache.hadoop.hive.serde2.OpenCSVSerde"


def assert_fails(analyzed, marked, kind, message):
    with pytest.raises(kind) as failure:
        analyzed(marked.replace("^", ""))
    assert message in failure.value.message
    assert failure.value.position.offset == marked.index("^")


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("SELECT a, ^, b FROM t", "expected an expression, but found ','"),
        ("SELECT a FROM t WHERE a IN (^)", "expected an expression"),
        ("SELECT a FROM t LIMIT 1 ^WHERE a = 1", "expected the end of the statement"),
        ("SELECT a FROM t GROUP BY^", "expected an expression, but the statement ends"),
        ("SELECT a FROM t LIMIT ^a", "expected a whole number"),
        ("SELECT (1 + 2^", "expected ')'"),
        ("SELECT *^abc FROM t", "expected the end"),
        ("SELECT 1 AS ^end", "a keyword needs `backticks`"),
        ("SELECT CASE WHEN true ^1 END", "expected THEN"),
        ("SELECT a^:int FROM t", "found ':'"),
        ("SELECT * FROM t NATURAL JOIN t u ^ON true", "expected the end of the statement"),
        ("SELECT 1, ^'open", "this quote is never closed"),
        ("SELECT 1 ^/* open", "this comment is never closed"),
        ("SELECT ^128Y", "128 does not fit in a tinyint"),
        ("SELECT ^1e", "1e is not a number"),
        ("SELECT ^DATE '2023-02-29'", "is not a date"),
        ("SELECT ^INTERVAL '1-12' YEAR TO MONTH", "is not an interval of YEAR TO MONTH"),
        ("INSERT OVERWRITE ^t SELECT 1", "expected TABLE or DIRECTORY"),
        ("INSERT INTO t PARTITION (p = ^a) SELECT 1", "but found 'a'"),
        ("SELECT t.^", "expected a name, but the statement ends"),
    ],
)
def test_what_is_not_hiveql_is_refused(analyzed, marked, message):
    assert_fails(analyzed, marked, ParseError, message)


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("SELECT 1 + ^c FROM t", "unknown column 'c'"),
        ("SELECT t.^c FROM t", "unknown column 'c'"),
        ("SELECT ^u.a FROM t", "unknown table or alias 'u'"),
        ("SELECT a FROM ^tt", "did you mean 't'?"),
        ("SELECT ^uper(b) FROM t", "did you mean 'upper'?"),
        ("SELECT a ^+ array(1) FROM t", "+ takes"),
        ("SELECT a, upper(^b) FROM t GROUP BY a", "must be in GROUP BY"),
        ("SELECT b FROM t GROUP BY b HAVING max(a) > ^a", "must be in GROUP BY"),
        ("SELECT ^upper(DISTINCT b) FROM t", "DISTINCT is for aggregate functions"),
        ("SELECT * FROM (SELECT 1) ^u (x, y)", "2 names are given for 1 columns"),
        ("WITH u AS (SELECT 1), ^u AS (SELECT 2) SELECT 3", "twice"),
        ("INSERT INTO t VALUES (1, 'a'), ^(2)", "takes 2 columns"),
        ("SELECT TRANSFORM(a) USING 'cat' AS x, ^x FROM t", "two columns called 'x'"),
    ],
)
def test_errors_point_at_their_cause(analyzed, marked, message):
    assert_fails(analyzed, marked, SemanticError, message)


@pytest.mark.parametrize(
    ("marked", "feature"),
    [
        ("SELECT ^row__id FROM t", "ROW__ID"),
        ("SELECT * FROM ^noop(ON t)", "partitioned table functions"),
        (f"^SELECT TRANSFORM(a) USING 'cat' ROW FORMAT SERDE '{CSV_SERDE}' FROM t", CSV_SERDE),
    ],
)
def test_the_rest_of_hiveql_parses_and_is_refused_by_name(analyzed, marked, feature):
    assert_fails(analyzed, marked, Unsupported, feature)


def test_positions_count_from_the_start_of_the_script():
    with pytest.raises(ParseError) as failure:
        parse_query("EXPLAIN SELECT\n  1 +, 2", first_line=10, start=8)
    assert str(failure.value).splitlines() == [
        "line 11, column 6: expected an expression, but found ','",
        "    1 +, 2",
        "       ^",
    ]
