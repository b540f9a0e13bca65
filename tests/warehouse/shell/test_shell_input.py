import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from warre.core.errors import ParseError, Position
from warre.credentials import holds_credential
from warre.shell.entries import is_ready, split_entries
from warre.shell.failures import show_failure
from warre.shell.highlighting import highlighted
from warre.sql.parser.statement_parser import parse_statement


def test_short_commands_stand_between_statements():
    text = ".rows 5\nSELECT a\n.b, ';';\n!echo ';'; SELECT\nquit;\nquit"
    assert [(entry.first_line, entry.text.strip()) for entry in split_entries(text)] == [
        (1, ".rows 5"),
        (2, "SELECT a\n.b, ';'"),
        (4, "!echo ';'"),
        (4, "SELECT\nquit"),
        (6, "quit"),
    ]
    assert is_ready(text)
    assert is_ready("SELECT 1; -- it's done")
    assert not is_ready(".tables\nSELECT ';")


def test_highlighting_agrees_with_the_parser():
    text = "select upper(t.from), 'a\\'--' -- it's\n; ADD FILE /a/*/b; $$return$$"
    fragments = highlighted(text)
    assert "".join(part for _, part in fragments) == text
    assert [(part, style.rpartition(".")[2]) for style, part in fragments if style] == [
        ("select", "keyword"),
        ("upper", "function"),
        ("'a\\'--'", "string"),
        ("-- it's", "comment"),
        ("ADD FILE", "keyword"),
        ("return", "keyword"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "SET fs.s3a.secret.key = abc;",
        "set fs.azure.account.key.me.blob.core.windows.net=abc;",
        "SET hivevar:db_password = abc;",
        "ALTER TABLE t SET TBLPROPERTIES ('hive.sql.dbcp.password' = 'abc');",
        "CREATE TABLE t LOCATION 's3a://id:ab/c@bucket/x';",
        "IMPORT FROM 'postgresql://host/db?user=me&password=abc';",
        "SELECT aes_decrypt(x, '1234567890123456') FROM t;",
        "!curl -H 'Authorization: Bearer abcdefghi' x",
        "!PGPASSWORD=abc psql",
    ],
)
def test_credentials_are_recognized(text):
    assert holds_credential(text)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT token, count(*) FROM a JOIN b ON a.key=b.key GROUP BY token;",
        "SELECT * FROM hits WHERE url = 'http://host:80/reset-password';",
        "SET warre.workers=2;",
    ],
)
def test_other_statements_are_kept(text):
    assert not holds_credential(text)


@pytest.mark.parametrize(
    ("text", "mistake", "keyword"),
    [
        ("SELECT a FORM t", "FORM", "FROM"),
        ("SELECT * form t WHERE", "form", "FROM"),
        ("SELECT a FROM t WHER a = 1", "WHER", "WHERE"),
        ("SELECT a FROM t GRUOP BY a", "GRUOP", "GROUP"),
        ("SELECT a FROM t ORDER BY a LIMT 5", "LIMT", "LIMIT"),
        ("SELECT a FROM t LEFT JION u ON a = b", "JION", "JOIN"),
        ("SELCT 1", "SELCT", "SELECT"),
    ],
)
def test_a_misspelt_keyword_gets_the_caret(text, mistake, keyword):
    with pytest.raises(ParseError, match=f"did you mean {keyword}") as raised:
        parse_statement(text)
    assert raised.value.position.offset == text.index(mistake)


def test_a_name_that_only_looks_like_a_keyword_is_not_blamed():
    with pytest.raises(ParseError) as raised:
        parse_statement("SELECT a FROM orders o x")
    assert "did you mean" not in raised.value.message


@pytest.mark.parametrize("width", [20, 45, 200])
def test_the_caret_stays_under_the_mistake(width):
    text = f"SELECT '{'蜂' * 30}',\tnope, {'x' * 80}"
    console = Console(file=io.StringIO(), width=width)
    show_failure(console, ParseError("wrong", Position(text, text.index("nope"))))
    *_, line, caret = console.file.getvalue().splitlines()
    assert cell_len(line) <= width
    assert cell_len(line.partition("nope")[0]) == caret.index("^")
