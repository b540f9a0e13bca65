import polars as pl
import pytest

from warre.core.errors import SemanticError
from warre.core.java.regex import JavaPattern

TEXT = pl.col("text")


def run(expression, *texts):
    frame = pl.DataFrame({"text": texts}, schema={"text": pl.String})
    return frame.select(expression).to_series().to_list()


@pytest.mark.parametrize("engine", ["", "(?=)"], ids=["polars", "backtracking"])
@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"\d", "7", "٣"),
        (r"\w", "_", "é"),
        (r"(?U)\w", "é", "-"),
        (r"\s", "\x0b", "\xa0"),
        (r"\h", "\xa0", "\n"),
        (r"\p{Alpha}", "a", "é"),
        (r"\p{Punct}", "$", "¿"),
        (r"\p{IsHan}", "中", "a"),
        (r"\p{InGreek}", "λ", "a"),
        (r"\<a", "<a", "a"),
        (r"a.b", "a-b", "a\rb"),
        (r"(?s)a.b", "a\rb", "ab"),
        (r"a$", "a\r\n", "a\n\n"),
        (r"a\z", "a", "a\n"),
        (r"(?m)^b$", "a\rb\r\nc", "ab"),
        (r"^[\w-.]+$", "a-.", "a,"),
        (r"[]a]", "]", "b"),
        (r"[a-z&&[^b]]", "a", "b"),
        (r"[^\S\n]", " ", "\n"),
        (r"[~~|]", "~", "a"),
        (r"\Qa.b\E+", "a.bb", "axb"),
        (r"\001\cA\x41\uD83D\uDE00", "\x01\x01A😀", "A"),
        (r"(?i)k[a-c]", "KB", "\u212ab"),
        (r"(?iu)é", "É", "e"),
        (r"((?i)a)b", "Ab", "AB"),
        (r"(?x) a b # comment", "ab", "a b"),
        (r"^a++a|b", "b", "aa"),
        (r"(?<x>[ab])\k<x>\1", "bbb", "bba"),
        (r"(?<!a)b", "cb", "ab"),
    ],
)
def test_patterns_keep_javas_meaning(engine, pattern, matching, other):
    found = JavaPattern(engine + pattern).contains(TEXT)
    assert run(found, matching, other, None) == [True, False, None]


@pytest.mark.parametrize("pattern", [r"(\w+) (\d+)(x)?$", r"(\w++) (\d+)(x)?"])
def test_whole_match_gives_only_the_groups_asked_for(pattern):
    groups = JavaPattern(pattern, "si", whole=True).groups(TEXT, (2, 3))
    assert run(groups, "a 1X", "a 2", "a 1 and more") == [
        {"g2": "1", "g3": "X", "matched": ""},
        {"g2": "2", "g3": None, "matched": ""},
        {"g2": None, "g3": None, "matched": None},
    ]


@pytest.mark.parametrize(
    ("pattern", "replacement", "text", "expected"),
    [
        ("(a)", "$1x$10", "ba", "baxa0"),
        ("(?<n>a)", r"\$${n}$0", "a", "$aa"),
        ("a", r"\$", "aa", "$$"),
        ("X*", "-", "aXb", "-a--b-"),
        ("X*", "", "aXb", "ab"),
        ("^ *", "-", "a b", "-a b"),
        ("a$", "-", "aa\n", "a-\n"),
        ("^a|(?<=b)b", "-", "aabbb", "-ab--"),
    ],
)
def test_replace_all(pattern, replacement, text, expected):
    assert run(JavaPattern(pattern).replace_all(TEXT, replacement), text) == [expected]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (",", ",a,,", ["", "a", "", ""]),
        (",", "", [""]),
        (r"\s+", " a  b", ["", "a", "b"]),
        ("", "ab", ["a", "b", ""]),
        (r"\|", "a|b", ["a", "b"]),
    ],
)
def test_split(pattern, text, expected):
    assert run(JavaPattern(pattern).split(TEXT), text) == [expected]


@pytest.mark.parametrize(
    "pattern", ["(", ")", "[a", "*", "a**", "a{", "{", "a{3,1}", "[z-a]", r"\y", "\\", r"\p{No_}x("]
)
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(SemanticError, match=r"the regular expression .* is not valid"):
        JavaPattern(pattern)
