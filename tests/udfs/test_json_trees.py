"""The JSON functions give the same answers on a tree of many rows as in Python."""

import random

import polars as pl
import pytest

from warre.core.scanning.json_tree import JsonTree
from warre.core.scanning.kernels.json_node_codes import PRINTED, SORTED
from warre.udfs.builtins.nested import json_paths
from warre.udfs.kernels import json_trees
from warre.udfs.kernels.trino import json_extraction

KEYS = ['"a"', '"b"', '"A"', '"0"', '"a b"', '"ab"', '"é"', '""']
USUAL = ["null", "true", "false", "0", "7", "-12", "2.50", '"x"', '"7"', '""', '"a\\/\\"\\\\\\né"']
ODD = [
    *("-0", "0.0", "-0.00", "0.001", "0.0001", "0.0000", "9999999.5", "12345678.5", "7.0", "7e0"),
    *("1E999", "300", "9223372036854775808", "1" * 70, "0.1000000000000000055", "01", "1.", "NaN"),
    *('"\\u00e9"', '"\\ud83d\\ude00"', '"\\ud83d"', '"\\u001f"', '"\\q"', '"a\tb"', '"\x7f\ufffd"'),
    *('{"a":1,"a":2}', '{"\\u0061":1}', "[1,]", "[,]", "{]", "nul", "[" * 70 + "]" * 70),
]
HIVE_PATHS = ["$", "$.a", "$[1]", "$[*]", "$[*].a", "$.a.b", "$.a[*]", "$[*][*]", "$[*][0].a[1]"]
STANDARD_PATHS = ["$", "$.a", "$.a.b", "$[0]", "$[1].a", "$[last]", "$[*]", "$.*", "$.*[*].a"]
STANDARD_PATHS += [
    "$[*] ? (@ > 2.5)",
    '$ ? (@.a == "x" || !(@.b[0] <= 7)).b',
    "$.* ? (exists(@.a) && @.* != true)",
    '$[*] ? (@[*] < "b")',
]
TARGETS = ["varchar", "smallint", "array(double)", "array(json)", "map(varchar, array(varchar))"]
TARGETS += ["row(a json, ab boolean)", "array(row(b map(varchar, bigint)))"]
CALLS = {
    "warre": [
        "json_array_length(text)",
        "json_object_keys(text)",
        *(f"get_json_object(text, '{path}')" for path in HIVE_PATHS),
    ],
    "trino": [
        "try(json_format(json_parse(text)))",
        "try(is_json_scalar(text))",
        "json_array_length(text)",
        "json_format(json_array_get(text, nullif(id % 7 - 3, 3)))",
        *(f"json_array_contains(text, {x})" for x in ("7", "0", "7e0", "'7'", "id % 2 = 0")),
        *(
            call.format(f"text, '{path}'")
            for call in (
                "json_format(json_extract({}))",
                "json_extract_scalar({})",
                "json_size({})",
            )
            for path in ("$", "$.a", "$[0]", '$["a b"][1]')
        ),
        *(
            f"json_query(text, '{mode} {path}' WITH WRAPPER)"
            for mode in ("lax", "strict")
            for path in STANDARD_PATHS
        ),
        *(
            f"json_format(CAST(TRY_CAST(json_extract(text, '$') AS {target}) AS json))"
            for target in TARGETS
        ),
        "json_exists(text, 'lax $.a')",
        "json_exists(text, 'strict $[1]' UNKNOWN ON ERROR)",
        "json_query(text, 'lax $.a' OMIT QUOTES EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR)",
        "json_query(text, 'lax $.a' WITH CONDITIONAL WRAPPER)",
        "json_value(text, 'lax $.a' DEFAULT CAST(id AS varchar) ON EMPTY DEFAULT '?' ON ERROR)",
        *(
            f"json_value(text, 'lax $[0]' RETURNING {result})"
            for result in ("tinyint", "bigint", "double", "boolean")
        ),
    ],
}


def document(draw, depth):
    kind, count = draw.randrange(5) if depth else 0, draw.randrange(4)
    comma = draw.choice([",", ", ", "\r\n,\t"])
    if kind in (1, 2):
        return f"[{comma.join(document(draw, depth - 1) for _ in range(count))} ]"
    if kind in (3, 4):
        pairs = (f"{key} : {document(draw, depth - 1)}" for key in draw.sample(KEYS, count))
        return f"{{{comma.join(pairs)}}}"
    number = round(draw.uniform(-1, 1) * 10 ** draw.randint(-4, 8), draw.randrange(17))
    return draw.choice([*USUAL, draw.choice(ODD), str(number)])


@pytest.mark.parametrize("dialect", CALLS)
def test_the_tree_changes_no_answer(con, monkeypatch, dialect):
    draw = random.Random(1)
    sound = [document(draw, 3) for _ in range(1500)] + ODD + [f"[{each}]" for each in ODD]
    broken = [draw.choice([t[:-1], t[1:], f"{t} x", f"\n{t}\n", "", None]) for t in sound[:200]]
    con.register("texts", pl.DataFrame({"text": broken + sound}).with_row_index("id"))
    con.sql(f"SET warre.dialect={dialect}")

    def answers(by_kernel):
        for module in (json_trees, json_paths, json_extraction):
            monkeypatch.setattr(module, "is_worth_scanning", lambda *_: by_kernel)
        rows = con.sql(f"SELECT text, {', '.join(CALLS[dialect])} FROM texts ORDER BY id")
        return [dict(zip(["text", *CALLS[dialect]], row, strict=True)) for row in rows.fetchall()]

    for quick, exact in zip(answers(by_kernel=True), answers(by_kernel=False), strict=True):
        assert quick == exact, quick["text"]


def test_the_kernel_answers_for_plain_rows_and_leaves_the_rest():
    texts = pl.Series(['{"b": [1.50, {}],\n "a": "\\/"}', "[1e2]", '{"a": 1, "a": 2}', None, " 7"])
    for style, first in ((PRINTED, '{"b":[1.5,{}],"a":"/"}'), (SORTED, '{"a":"/","b":[1.5,{}]}')):
        tree = JsonTree(texts, style)
        assert tree.roots.json().to_list() == [first, "[1e2]", "7"]
        assert tree.is_left.tolist() == [False, True, True, True, False]
