import json
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from support.scans import Scan, listed, make_table, write
from warre.storage.formats.json.inference import infer_json
from warre.storage.formats.registry import JSON

TRAIL = replace(JSON, input_format="com.amazon.emr.cloudtrail.CloudTrailInputFormat")


def scan_of(folder, text, columns, properties=None, format=JSON, **options):
    (folder / "f").write_text(text)
    return Scan(make_table(folder, columns, format, properties=properties), **options)


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("type_name", "text", "value"),
    [
        ("string", '{"B": [1.50, "é"]}', '{"B":[1.50,"é"]}'),
        ("string", "1.50", "1.50"),
        ("string", "true", "true"),
        ("string", r'"\ud83d"', "\ufffd"),
        ("bigint", '"9007199254740993"', 9007199254740993),
        ("double", "1e-7", 1e-7),
        ("decimal(38,2)", "12345678901234567890.12", Decimal("12345678901234567890.12")),
        ("timestamp", "1.5", datetime(1970, 1, 1, 0, 0, 1, 500000)),
        ("timestamp", "1706659200000", datetime(2024, 1, 31)),
        ("array<int>", "7", [7]),
        ("array<string>", '[1.0, {"a": 1}, null]', ["1.0", '{"a":1}', None]),
        (
            "map<int,array<date>>",
            '{"1": ["2024-01-31"]}',
            [{"key": 1, "value": [date(2024, 1, 31)]}],
        ),
        ("struct<a:int,b:string>", '{"A": 1, "c": 2}', {"a": 1, "b": None}),
        ("struct<a:int,b:string>", '[1, "x"]', {"a": 1, "b": "x"}),
        ("struct<a:int>", "null", None),
        ("array<struct<a:int>>", '[{"a": 1}, null, {"A": 2}]', [{"a": 1}, None, {"a": 2}]),
        ("array<struct<a:int>>", "[]", []),
    ],
)
def test_a_value_takes_its_columns_type(tmp_path, type_name, text, value):
    scan = scan_of(tmp_path, f'{{"V": {text}}}\n', {"v": type_name})
    assert scan.rows() == [(value,)]
    assert scan.rejects == []


@pytest.mark.parametrize(
    ("type_name", "text"),
    [("int", "1.5"), ("tinyint", "300"), ("struct<a:int>", "1"), ("array<int>", '["x"]')],
)
def test_a_value_that_does_not_fit_is_rejected(tmp_path, type_name, text):
    scan = scan_of(tmp_path, f'{{}}\n{{"v": {text}}}\n', {"v": type_name})
    assert scan.rows()[1] in [(None,), ([None],)]
    assert [reject[1:3] for reject in scan.rejects] == [(2, 1)]


@pytest.mark.parametrize("split_size", [None, 5])
def test_objects_need_not_be_one_to_a_line(tmp_path, split_size):
    scan = scan_of(
        tmp_path, '{"n":1}{"N":2}\n\n{"n":\n{"n":3},\n', {"n": "int"}, split_size=split_size
    )
    assert scan.rows() == [(1,), (2,), (None,), (3,)]
    assert scan.rejects == [("f", 3, 1, "the text is not a JSON object")]


def test_one_odd_line_among_many_keeps_its_number(tmp_path):
    lines = [f'{{"n":{n}}}' for n in range(30_000)]
    lines[20_000], lines[25_000] = '{"n":' + "[" * 100_000, '{"N":25000}'
    scan = scan_of(tmp_path, "\n".join(lines), {"n": "int"})
    assert scan.rows() == [(None if n == 20_000 else n,) for n in range(30_000)]
    assert [reject[1:3] for reject in scan.rejects] == [(20_001, 1)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrapping", ["none", "list", "trail"])
def test_whole_documents(tmp_path, indent, wrapping):
    records = [{"n": n, "pad": ["x" * 50]} for n in [*range(3000), "bad"]]
    documents = {"none": records, "list": [records], "trail": [{"Records": records}]}[wrapping]
    text = "\n".join(json.dumps(document, indent=indent) for document in documents)
    format = TRAIL if wrapping == "trail" else JSON
    scan = scan_of(tmp_path, text, {"n": "int"}, format=format, memory=1 << 20)
    assert scan.rows() == [(n,) for n in [*range(3000), None]]
    assert scan.rejects[0][1] == text.count("\n", 0, text.rindex("{")) + 1


def test_properties_match_keys(tmp_path):
    properties = {"case.insensitive": "false", "mapping.big": "A", "dots.in.keys": "true"}
    columns = dict.fromkeys(["big", "a", "b", "c_d"], "int")
    scan = scan_of(tmp_path, '{"A":1,"a":2,"B":3,"c.d":4}\n', columns, properties)
    assert scan.rows() == [(1, 2, None, 4)]


def test_written_rows_read_back(tmp_path):
    columns = {"s": "string", "d": "double", "b": "binary", "m": "map<int,struct<t:timestamp>>"}
    table = make_table(tmp_path, columns, JSON, properties={"mapping.s": "S-1"})
    entry = {"key": 1, "value": {"t": datetime(2024, 1, 31, 1, 2, 3, 4)}}
    rows = [('a\n"é', float("inf"), b"\xff", [entry]), (None, None, None, None)]
    write(table, rows)
    assert Scan(table).rows() == rows
    first = json.loads(next(tmp_path.iterdir()).read_text().splitlines()[0])
    assert first["S-1"] == 'a\n"é'
    assert first["m"] == {"1": {"t": "2024-01-31 01:02:03.000004"}}


def test_columns_are_inferred(tmp_path):
    (tmp_path / "f").write_text(
        '{"@timestamp":"2024-01-31T00:00:00Z","N":1,"user":{"first-name":"a"},"any":1}\n'
        'damage\n{"n":1.5,"user":{"ids":[1]},"any":{"a":1}}\n'
    )
    found = infer_json([listed(tmp_path / "f")], {})
    columns = {field.name: str(field.type) for field in found.columns}
    assert columns == {
        "timestamp": "timestamp with local time zone",
        "n": "double",
        "user": "struct<first_name:string,ids:array<bigint>>",
        "any": "string",
    }
    rows = Scan(make_table(tmp_path, columns, JSON, properties=found.properties)).rows()
    assert rows[0] == (
        datetime(2024, 1, 31, tzinfo=UTC),
        1.0,
        {"first_name": "a", "ids": None},
        "1",
    )
