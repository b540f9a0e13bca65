"""The functions that work on a whole column of text give what Python gives for each value."""

import random
import re
from urllib.parse import quote_plus, unquote_plus

import polars as pl
import pytest

from warre.udfs.builtins.numeric.bits import unsigned_digits
from warre.udfs.builtins.text.searching import _soundex


def sentences(text):
    end = r"""(?:(?<=[!?。！？])|(?<=\.)(?=["')\]]*\s+[^\sa-z0-9]))"""
    word = r"\d+(?:[.,]\d+)+|[^\W_]+(?:[-'._][^\W\d_]+)*"
    return [words for each in re.split(end, text) if (words := re.findall(word, each))]


@pytest.mark.parametrize(
    ("name", "plainly", "pieces"),
    [
        ("url_decode", unquote_plus, [*"%%%+4aFgé ", "%C3%A9", "%e2%82", "%AC", "%2B", "%25"]),
        (
            "url_decode",
            unquote_plus,
            ["%C0", "%c2", "%E0", "%ED", "%ef", "%F0", "%F4", "%F5", "%80", "%90", "%a0", "%BF"],
        ),
        ("url_decode", unquote_plus, [*"+gé", "%4", "%C3%A9", "%F0%9f%98%80", "%41"]),
        ("url_encode", lambda t: quote_plus(t, "*").replace("~", "%7E"), [*"a2 +%~*-_./\né😀"]),
        ("soundex", _soundex, [*"aAbBpcKhHwWlmNr  1_-`@[{" * 3, "é", "ß", "€"]),
        ("soundex", _soundex, [*"hW1"]),
        ("soundex", _soundex, [*"1 "]),
        ("reverse", lambda text: text[::-1], [*"ab\r\né\u0301😀"]),
        ("sentences", sentences, [*"aaBé12²Ⅷ٣...   ,-'_\")]!?。\n\x1c\xa0\u0301"]),
    ],
)
def test_a_column_gives_what_each_value_does(con, name, plainly, pieces):
    draw = random.Random(1)
    texts = [None, *("".join(draw.choices(pieces, k=draw.randrange(24))) for _ in range(6000))]
    con.register("texts", pl.DataFrame({"text": [*texts, "", None]}))
    for text, answer in con.sql(f"SELECT text, {name}(text) FROM texts").fetchall():
        assert answer == (None if text is None else plainly(text)), text


@pytest.mark.parametrize("base", [2, 3, 8, 10, 16, 35, 36])
def test_digits_in_a_base_read_back_as_the_number(base):
    draw = random.Random(base)
    numbers = [0, -1, -(2**63), 2**63 - 1, *(draw.getrandbits(bits) for bits in range(64))]
    *texts, of_null = unsigned_digits(base, pl.Series([*numbers, None]))
    assert [int(text, base) for text in texts] == [number % 2**64 for number in numbers]
    assert of_null is None
    assert all(re.fullmatch("0|[1-9A-Z][0-9A-Z]*", text) for text in texts)


def test_trinos_digits_have_a_sign_and_a_base_for_each_row(con):
    numbers = [0, -1, 255, -(2**63), 2**63 - 1, None]
    rows = [(number, base) for number in numbers for base in (1, 2, 10, 36, None)]
    con.register("t", pl.DataFrame(rows, ["n", "base"], orient="row"))
    con.sql("SET warre.dialect=trino")
    for number, base, text in con.sql("SELECT *, try(to_base(n, base)) FROM t").fetchall():
        assert text is None if number is None or base in (1, None) else int(text, base) == number
