import pytest

import warre
from warre.core.near_names import near_names


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("nmae", "name"), ("USERID", "user_id"), ("sun", "sum"), ("evnet", "event"), ("tt", "t")],
)
def test_a_slip_is_near(typed, meant):
    assert near_names(typed, [meant, "other"]) == [meant]


@pytest.mark.parametrize(
    ("typed", "known"),
    [
        ("now", "pow"),
        ("max_price", "min_price"),
        ("p99", "p95"),
        ("unencoded", "encoded"),
        ("a", "b"),
    ],
)
def test_another_word_is_not(typed, known):
    assert near_names(typed, [known]) == []


@pytest.mark.parametrize("call", ["lenght(1, 2, 3)", "row_numer()", "sqr('a', 'b')"])
def test_no_function_is_offered_that_would_fail_too(con, call):
    with pytest.raises(warre.ProgrammingError, match="unknown function") as raised:
        con.sql(f"SELECT {call}")
    assert "did you mean" not in str(raised.value)
