"""The JSON functions give the same answers with the kernel as without it."""

import random

import polars as pl
import pytest

from warre.udfs.builtins.nested import json_paths, json_values
from warre.udfs.kernels import json_trees
from warre.udfs.kernels.json_values import scan_values

KEYS = ['"a"', '"a"', '"b"', '"A"', '"\\u0061"', '"é.x"', '""']
SCALARS = [
    *("null", "true", "false", "0", "-0", "7", "01", "1" * 30, "1.0", "1.50", "0.0", "-0.0", "1e2"),
    *("0.001", "0.0001", "9999999.5", "12345678.5", "0.1000000000000000055", "1E999", "NaN"),
    *('""', '"1.50"', '"x y"', '"[1]"', '"é\\n\\"\\u00e9"', '"\\ud83d\\ude00"', '"\\ud83d"'),
    *('"\\q"', '"a\tb"', '"a\nb"', '"null"'),
]
PATHS = ["$.a", "$.a.b", "$.a[0]", "$.a[1].b", "$.b[0][1]", "$.a.a[999999999]"]
PATHS += ["$", "$[0]", "$[*]", "$[*].a", "$.a[*]", "$.a[*][*]", "$.a[*].b[0]", "$.a.b[*].a"]


def value(draw, depth):
    kind, count = draw.randrange(4) if depth else 0, draw.randrange(4)
    if kind == 2:
        return f"[{', '.join(value(draw, depth - 1) for _ in range(count))}]"
    if kind == 3:
        return members(draw, depth - 1)
    number = round(draw.uniform(-1, 1) * 10 ** draw.randint(-4, 8), draw.randrange(17))
    return draw.choice([*SCALARS, *[str(number)] * 8])


def members(draw, depth):
    pairs = (f"{draw.choice(KEYS)}:{value(draw, depth)}" for _ in range(draw.randrange(4)))
    return f"{{{','.join(pairs)}}}"


@pytest.fixture(scope="module")
def texts():
    draw = random.Random(1)
    sound = [members(draw, 2) for _ in range(4000)]
    odd = [draw.choice([t[:-1], f" {t} x", f"[{t}]", f"{t}\n", "", None]) for t in sound[:300]]
    return pl.DataFrame({"text": draw.sample(sound + odd, len(sound + odd))})


def test_the_kernel_changes_no_answer(texts, monkeypatch):
    picks = [json_paths._lower(pl.col("text"), path) for path in PATHS]
    picks += [json_paths.json_member(pl.col("text"), key) for key in ("é.x", "", "\\u0061")]
    picks += [json_paths.json_members(pl.col("text"), keys) for keys in ("ab", "aa", "bza")]

    def answers(by_kernel):
        for module in (json_paths, json_trees):
            monkeypatch.setattr(module, "is_worth_scanning", lambda *_: by_kernel)
        return texts.with_columns(pick.alias(str(at)) for at, pick in enumerate(picks)).rows()

    assert answers(by_kernel=True) == answers(by_kernel=False)


@pytest.mark.parametrize(
    "schema",
    [
        "a STRING, b DOUBLE",
        "a ARRAY<STRING>",
        "A STRUCT<a: INT, b: ARRAY<STRING>>",
        "MAP<STRING, STRING>",
        "ARRAY<MAP<STRING, ARRAY<STRING>>>",
    ],
)
def test_the_kernel_changes_no_answer_of_from_json(con, texts, monkeypatch, schema):
    con.register("texts", texts.with_row_index("id"))

    def answers(by_kernel):
        monkeypatch.setattr(json_values, "is_worth_scanning", lambda *_: by_kernel)
        query = f"SELECT text, to_json(from_json(text, '{schema}')) FROM texts ORDER BY id"
        return con.sql(query).fetchall()

    assert answers(by_kernel=True) == answers(by_kernel=False)


def test_the_kernel_answers_for_plain_rows_and_leaves_the_rest():
    texts = pl.Series(['{"a": [1, "x"]}', None, '{"a": [2, 1.50]}', '{"a": [{}]}', '{\n"a": []}'])
    (found,) = scan_values(texts, [("a", 1)])
    assert found.values.to_list()[:3] == ["x", None, "1.50"]
    assert (found.unusual_numbers.to_list(), found.left.to_list()) == ([2], [3, 4])
