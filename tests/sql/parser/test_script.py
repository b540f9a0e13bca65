import pytest

from warre.sql.parser.script import is_complete, split_script


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a; b", ["a", "b"]),
        (";; a ;\n;", ["a"]),
        ("a ';' \";\" `;`; b", ["a ';' \";\" `;`", "b"]),
        (r"a '\';' '\\'; b", [r"a '\';' '\\'", "b"]),
        (r"a r'\'; b or'\';'; c", [r"a r'\'", r"b or'\';'", "c"]),
        (r"a R'it''s;\'; b", [r"a R'it''s;\'", "b"]),
        (r"a `\`; b", [r"a `\`", "b"]),
        ("-- it's; here\na -- ; '\n b; /* ; */", ["a -- ; '\n b"]),
        ("a /* ; ' */ b; c", ["a /* ; ' */ b", "c"]),
        ("a '--'; b '/*'; c", ["a '--'", "b '/*'", "c"]),
        ("a $$ x = '; y $$; b", ["a $$ x = '; y $$", "b"]),
        ("a$$b; c", ["a$$b", "c"]),
        (r"SET a=x\;y; b", [r"SET a=x\;y", "b"]),
        ("SET a=/logs/*/x; ADD FILE /lib/*.py; b", ["SET a=/logs/*/x", "ADD FILE /lib/*.py", "b"]),
        ("SET a=O'Brien;\nb 'c'; SET d=';'; e", ["SET a=O'Brien", "b 'c'", "SET d=';'", "e"]),
        ("DELETE FROM t /* ; */; b", ["DELETE FROM t /* ; */", "b"]),
        ("a;\r\nb;\r\n", ["a", "b"]),
        ("a 'never closed; b", ["a 'never closed; b"]),
        ("a; /* never closed; b", ["a", "/* never closed; b"]),
    ],
)
def test_cuts_at_semicolons_outside_quotes_and_comments(script, expected):
    assert [statement.text.strip() for statement in split_script(script)] == expected


def test_statements_keep_their_line_and_column():
    statements = split_script("-- title\n\na;  b\n c;\n/* x\n */ d")
    assert [(s.text, s.first_line) for s in statements] == [
        ("a", 3),
        ("    b\n c", 3),
        ("    d", 6),
    ]


def test_a_script_on_one_line_is_not_copied_for_each_statement():
    assert max(len(statement.text) for statement in split_script("a;" * 5000)) < 1000


@pytest.mark.parametrize("text", ["", "-- note", "a;", "a; -- note", "a;\nb ';';\n"])
def test_complete(text):
    assert is_complete(text)


@pytest.mark.parametrize("text", ["a", "a; b", "a ';", "a -- ;", "a /* ;", "a $$ ;", r"a \;"])
def test_incomplete(text):
    assert not is_complete(text)
