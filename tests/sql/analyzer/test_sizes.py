"""Generated SQL: long lists are ordinary, and deep nesting runs up to its limit."""

import pytest

from warre.core.errors import SemanticError
from warre.sql.parser.limits import MAX_NESTING


def chained_ctes(depth):
    steps = (f"c{level + 1} AS (SELECT a + 1 AS a FROM c{level})" for level in range(depth))
    return f"WITH c0 AS (SELECT 0 a), {', '.join(steps)} SELECT a FROM c{depth}"


ONE_ROW = "FROM (VALUES (0)) t (a)"
NESTINGS = {
    "calls": lambda depth: f"SELECT {'abs(' * depth}a + {depth}{')' * depth} {ONE_ROW}",
    "parentheses": lambda depth: f"SELECT {'(' * depth}{depth}{')' * depth}",
    "operators": lambda depth: f"SELECT a{' + 1' * depth} {ONE_ROW}",
    "subqueries": lambda depth: f"{'SELECT a + 1 a FROM (' * depth}SELECT 0 a{') t' * depth}",
    "ctes": chained_ctes,
}


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_below_the_limit_runs(con, kind):
    depth = MAX_NESTING - 5
    assert con.cursor().execute(NESTINGS[kind](depth)).fetchall() == [(depth,)]


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_past_the_limit_is_refused(analyzed, kind):
    with pytest.raises(SemanticError, match=f"nested more than {MAX_NESTING} levels"):
        analyzed(NESTINGS[kind](MAX_NESTING * 4))


def test_too_many_joins_are_refused(analyzed):
    with pytest.raises(SemanticError, match=f"at most {MAX_NESTING} joins"):
        analyzed("SELECT 1 FROM " + ", ".join(f"t t{n}" for n in range(MAX_NESTING * 2)))


def test_a_plan_that_is_too_deep_is_refused(analyzed):
    level = "SELECT DISTINCT a FROM (", ") u WHERE a > 0 ORDER BY a LIMIT 9"
    with pytest.raises(SemanticError, match="steps in a row"):
        analyzed(f"{level[0] * 250}SELECT a FROM t{level[1] * 250}")


@pytest.mark.parametrize(
    ("expression", "operands"),
    [
        (f"a IN (NULL, {', '.join(map(str, range(5000)))})", 5002),
        (" OR ".join(f"a = {n}" for n in range(1000)), 1000),
        (f"CASE a {' '.join(f'WHEN {n} THEN {n}' for n in range(1000))} END", 2001),
    ],
    ids=["in", "or", "case"],
)
def test_long_lists_are_one_call(analyzed, expression, operands):
    (call,) = analyzed(f"SELECT {expression} FROM t").plan.items.values()
    assert len(call.arguments) == operands


@pytest.fixture
def numbers(con):
    """A table of the numbers below 10,000, from one INSERT."""
    con.sql("CREATE TABLE numbers (n INT, word STRING)")
    con.sql("INSERT INTO numbers VALUES " + ", ".join(f"({n}, 'w{n}')" for n in range(10_000)))
    return lambda query: con.cursor().execute(query).fetchall()


def test_generated_statements_give_right_answers(numbers):
    def total(condition):
        return numbers(f"SELECT sum(n) FROM numbers WHERE {condition}")

    assert total("word = concat('w', n)") == [(sum(range(10_000)),)]

    evens = range(0, 10_000, 2)
    assert total(f"n IN ({', '.join(map(str, evens))})") == [(sum(evens),)]

    tens = range(0, 10_000, 10)
    assert total(" OR ".join(f"word = 'w{n}'" for n in tens)) == [(sum(tens),)]

    arms = " ".join(f"WHEN n < {n + 10} THEN {n}" for n in tens)
    assert numbers(f"SELECT sum(CASE {arms} END) FROM numbers") == [(10 * sum(tens),)]

    branches = (f"SELECT word FROM numbers WHERE n = {n}" for n in range(200))
    assert sorted(numbers(" UNION ALL ".join(branches))) == sorted((f"w{n}",) for n in range(200))
