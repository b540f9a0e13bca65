import csv
import io
from dataclasses import replace
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scans import Scan, listed, make_table, partition_files, write
from warre.core.errors import DataError, SemanticError
from warre.storage.formats.csv.dialect import Dialect
from warre.storage.formats.csv.inference import infer_csv
from warre.storage.formats.registry import CSV, TEXT

OPEN_CSV = replace(TEXT, serde="org.apache.hadoop.hive.serde2.OpenCSVSerde")
MULTI = replace(TEXT, serde="org.apache.hadoop.hive.serde2.MultiDelimitSerDe")
PAIR = {"n": "int", "s": "string"}
HEADER = {"skip.header.line.count": "1"}


def scan_of(folder, data, columns=PAIR, format=OPEN_CSV, properties=None, **options):
    (folder / "f").write_bytes(data if isinstance(data, bytes) else data.encode())
    return Scan(make_table(folder, columns, format, properties=properties), **options)


def inferred(folder, text, properties=None):
    (folder / "f").write_text(text)
    found = infer_csv([listed(folder / "f")], properties or {})
    properties = {**(properties or {}), **found.properties}
    columns = {field.name: str(field.type) for field in found.columns}
    return columns, Scan(make_table(folder, columns, CSV, properties=properties)).rows()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ('"a,b"', "a,b"),
        ('"a\nb"', "a\nb"),
        ('"a\r\nb"', "a\r\nb"),
        ('"5"" nail"', '5" nail'),
        ('5" nail', '5" nail'),
        (r'"say \"hi\" \\"', 'say "hi" \\'),
        (r"C:\temp", r"C:\temp"),
        (' "a,b" ', "a,b"),
        ('""', ""),
        ("", ""),
    ],
)
def test_quotes_and_escapes(tmp_path, either_reader, field, value):
    scan = scan_of(tmp_path, f"10,{field}\r\n20,x\r\n", split_size=3)
    assert scan.rows() == [(10, value), (20, "x")]
    assert scan.rejects == []


@pytest.mark.parametrize(
    ("line", "row", "reason"),
    [
        ("2", (2, None), "fewer fields"),
        ("2,a,b", (2, "a"), "more fields"),
        ('2,"open', (2, '"open'), "does not close"),
        ("two,a", (None, "a"), "not a valid int"),
    ],
)
def test_a_bad_line_is_named_and_spoils_no_other(tmp_path, either_reader, line, row, reason):
    scan = scan_of(tmp_path, f'n,s\n1,"a\nb"\n{line}\n3,"c"\n', properties=HEADER)
    assert scan.rows() == [(1, "a\nb"), row, (3, "c")]
    [(_, number, count, why)] = scan.rejects
    assert (number, count) == (4, 1)
    assert reason in why


@pytest.mark.parametrize("format", [OPEN_CSV, CSV])
@pytest.mark.parametrize(
    "data",
    [
        "N;S\n1;a\n2;b\n",
        "sep=:\nn:s\n1:a\n2:b\n",
        "Sales,\n\nn,s\n1,a\n,\n\n2,b",
        "n,s\r1,a\r2,b\r",
        "n,s,\n1,a,\n2,b,\n",
        "n\ts\r\n1\ta\r\n2\tb\r\n".encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, either_reader, format, data):
    scan = scan_of(tmp_path, data, format=format, properties=HEADER)
    assert scan.rows() == [(1, "a"), (2, "b")]
    assert scan.rejects == []


def test_each_file_is_read_by_its_own_header(tmp_path):
    texts = ["n,s\n1,a\n", "s;extra;n\nb;x;2\n", "n,s\n", "n,s\n\n3,c\n", "4,d\n"]
    table = make_table(tmp_path, PAIR, CSV, {"p": "int"})
    for place, text in enumerate(texts):
        (tmp_path / str(place)).write_text(text)
    parts = [partition_files(table, [tmp_path / str(p)], (str(p),)) for p in range(len(texts))]
    assert sorted(Scan(table, parts).rows()) == [(1, "a", 0), (2, "b", 1), (3, "c", 3), (4, "d", 4)]


@pytest.mark.parametrize(
    ("type_name", "cell", "value"),
    [
        ("int", " 1,234 ", 1234),
        ("int", "12.0", 12),
        ("int", "1.234", None),
        ("double", "($1,234.50)", -1234.5),
        ("double", "1.234,5", 1234.5),
        ("double", "1 234,5", 1234.5),
        ("double", "1,234", None),
        ("boolean", "Yes", True),
        ("date", "31.01.2024", date(2024, 1, 31)),
        ("date", "1/31/2024", date(2024, 1, 31)),
        ("date", "Jan 31, 2024", date(2024, 1, 31)),
        ("date", "31-Jan-24", date(2024, 1, 31)),
        ("date", "20240131", date(2024, 1, 31)),
        ("date", "19753", date(2024, 1, 31)),
        ("date", "45322", None),
        ("date", "01/02/2024", None),
        ("date", "01-02-03", None),
        ("date", "2024-02-31", None),
        ("timestamp", "2024/01/31 12:05 AM", datetime(2024, 1, 31, 0, 5)),
        ("timestamp", "2024-01-31T10:00:00.5-03:30", datetime(2024, 1, 31, 13, 30, 0, 500000)),
        ("timestamp", "1706659200123", datetime(2024, 1, 31, 0, 0, 0, 123000)),
    ],
)
def test_a_spelling_is_read_or_else_rejected(tmp_path, type_name, cell, value):
    scan = scan_of(tmp_path, f'"{cell}"\n', {"c": type_name})
    assert scan.rows() == [(value,)]
    assert len(scan.rejects) == (value is None)


def test_columns_are_inferred(tmp_path):
    text = (
        "Report\n\nZip;Unit Price (€);Day;Ok;Day;N\n"
        "007;1.234;01/02/2024;TRUE;x;1\n010;2,5;13/02/2024;false;y;N/A\n"
    )
    columns, rows = inferred(tmp_path, text)
    assert list(columns) == ["zip", "unit_price", "day", "ok", "day_2", "n"]
    assert rows == [
        ("007", 1234.0, date(2024, 2, 1), True, "x", 1),
        ("010", 2.5, date(2024, 2, 13), False, "y", None),
    ]


@pytest.mark.parametrize(
    ("text", "key", "count"),
    [
        ("s,v\na,1\nb,2\nTotal,3\n", "skip.footer.line.count", "1"),
        ("s,v\n,kg\na,1\nb,2\n", "skip.header.line.count", "2"),
    ],
)
def test_inference_asks_about_totals_and_units(tmp_path, text, key, count):
    with pytest.raises(SemanticError, match=f"'{key}' = '{count}'"):
        inferred(tmp_path, text)
    assert inferred(tmp_path, text, {key: count})[1] == [("a", 1), ("b", 2)]


def test_the_top_of_a_file_settles_its_dates(tmp_path):
    scan = scan_of(tmp_path, "01/02/2024\n01/13/2024\n", {"day": "date"})
    assert scan.rows() == [(date(2024, 1, 2),), (date(2024, 1, 13),)]


def test_a_first_row_of_data_is_no_header(tmp_path):
    columns, rows = inferred(tmp_path, "a\t1\nb\t2\n")
    assert (columns, rows) == ({"_c0": "string", "_c1": "bigint"}, [("a", 1), ("b", 2)])


@pytest.mark.parametrize(
    ("cell", "key", "choice", "value"),
    [("01/02/2024", "date.order", "mdy", date(2024, 1, 2)), ("1,234", "decimal.mark", ",", 1.234)],
)
def test_inference_asks_about_an_ambiguous_value(tmp_path, cell, key, choice, value):
    with pytest.raises(SemanticError, match=f"{cell}.*{key}"):
        inferred(tmp_path, f"s;v\na;{cell}\n")
    assert inferred(tmp_path, f"s;v\na;{cell}\n", {key: choice})[1] == [("a", value)]


@pytest.mark.parametrize("format", [OPEN_CSV, CSV])
def test_written_rows_read_back(tmp_path, either_reader, format):
    table = make_table(tmp_path, PAIR, format)
    rows = [(1, 'a,"b"\r\n\\'), (None, ""), (None, "s"), (3, '\\"')]
    write(table, rows)
    assert Scan(table).rows() == rows


def test_a_long_delimiter(tmp_path):
    table = make_table(
        tmp_path, {"s": "string", "a": "array<int>"}, MULTI, None, {"field.delim": "||"}
    )
    write(table, [("a|b", [1, 2])])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a|b||1\x022\n"]
    assert Scan(table).rows() == [("a|b", [1, 2])]
    with pytest.raises(DataError, match="runs into the delimiter"):
        write(table, [("a|", [1])])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('a ,"\n', max_size=40), min_size=2, max_size=2), max_size=6))
def test_records_survive_any_cut_into_blocks(rows):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(rows)
    blocks = Dialect().whole_records(stream.getvalue().encode().splitlines(True), "utf-8")
    assert [r.cells for block in blocks for r in Dialect().records(block.decode())] == rows


@pytest.mark.parametrize("ending", ["", "\n", ",\n,\n", "\r\n \r\n"])
def test_empty_rows_below_a_footer_do_not_count(con, tmp_path, ending):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/f").write_text(f"s,n\na,1\n\nb,2\nTotal,3\n{ending}")
    footer = "TBLPROPERTIES ('skip.footer.line.count' = '1')"
    con.sql(f"CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{tmp_path}/t' {footer}")
    con.sql("INSERT INTO t VALUES ('c', 10)")
    assert con.sql("SELECT count(*), sum(n) FROM t").fetchall() == [(3, 13)]


def test_blocks_parsed_side_by_side_keep_their_order_and_line_numbers(
    tmp_path, either_reader, monkeypatch
):
    monkeypatch.setattr("warre.storage.formats.text.blocks.LARGEST_BLOCK", 10_000)
    text = "é" * 1000
    numbers = [None if number % 50 == 7 else number for number in range(200)]
    body = "".join(f"{'bad' if number is None else number},{text}\n" for number in numbers)
    scan = scan_of(tmp_path, f"Report\nn,s\n{body}", format=CSV)
    assert scan.rows() == [(number, text) for number in numbers]
    assert [reject[1:3] for reject in scan.rejects] == [(10, 1), (60, 1), (110, 1), (160, 1)]
