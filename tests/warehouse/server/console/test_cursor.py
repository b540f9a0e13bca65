import pytest

from warre.server.console.cursor import statement_at


@pytest.mark.parametrize(
    ("script", "meant"),
    [
        ("|", ""),
        ("|\n\na; b", "a"),
        ("a;|b", "a"),
        ("a; |b", "b"),
        ("a; -- why|\nb", "a"),
        ("a;\n|\nb", "a"),
        ("a;\n|  b", "b"),
        ("a;\n-- wh|y\nb", "b"),
        ("a;\n-- wh|y\n\nb", "a"),
        ("a; b;\n\n|", "b"),
        ("a ';|'; b", "a ';'"),
    ],
)
def test_the_statement_at_the_cursor(script, meant):
    text = script.replace("|", "")
    start, end = statement_at(text, script.index("|"))
    assert text[start:end] == meant
