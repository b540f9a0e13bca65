"""The runner of the SQL tests must itself fail when it should."""

import pytest

from support.sql_files import Mismatch, read_steps


@pytest.mark.parametrize(
    "wrong",
    [
        "SELECT 1;",
        "SELECT 1;\n--| 1\n--| 1",
        "SELECT 1 AS n UNION ALL SELECT 2 ORDER BY n;\n-- ordered\n--| 2\n--| 1",
        "SELECT 1;\n-- contains: 2",
        "SELECT 1;\n-- lacks: 1",
        "SELECT 1;\n--| 1\n-- warning: anything",
        "SELECT 1;\n-- error: SemanticError",
        "SELECT nope;",
        "SELECT nope;\n-- error: ParseError: nope",
        "SELECT nope;\n-- error: SemanticError: other words",
        "SELECT 1",
    ],
)
def test_a_wrong_expectation_fails_at_its_line(session, warnings_given, wrong):
    with pytest.raises(Mismatch) as caught:  # noqa: PT012
        for step in read_steps(f"SELECT\n'a', '';\n--| a\t\n{wrong}"):
            step.run(session, warnings_given)
    assert caught.value.line == 4
