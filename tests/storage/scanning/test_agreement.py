"""The kernels and the exact parsers give the same rows and the same rejects."""

from dataclasses import replace
from random import Random

import polars as pl
import pytest

from support.random_text import CASES
from support.scans import Scan, make_table
from warre.core.scanning.kernels import codes
from warre.storage.formats.registry import CSV, file_format
from warre.storage.formats.scanning import scan
from warre.storage.formats.text import block_parser


@pytest.fixture
def statuses(monkeypatch):
    """Of all the lines that kernels were given."""
    seen, merged = [], scan.Scan.merged

    def spy(self, *arguments):
        seen.extend(self.statuses)
        return merged(self, *arguments)

    monkeypatch.setattr(scan.Scan, "merged", spy)
    return seen


def read(table, names, *, by_kernels):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(block_parser, "is_worth_scanning", lambda *_: by_kernels)
        reading, rejects = Scan(table, names=names), []
        reading.context = replace(reading.context, reject_sink=rejects.append)
        frame = reading.frame().with_columns(pl.selectors.temporal().to_physical())
    rows = list(map(repr, frame.rows()))  # which tells -0.0 from 0.0, and finds NaN equal to NaN
    return rows, pl.concat(rejects).rows() if rejects else [], reading.rejects


@pytest.mark.parametrize("kind", CASES)
def test_kernels_agree_with_the_exact_parser(kind, tmp_path, statuses, long):
    case = CASES[kind]
    table = make_table(tmp_path, case.columns, case.format, properties=case.properties)
    for seed in range(30 if long else 6):
        random = Random(seed)
        (tmp_path / "f").write_bytes(case.text(random, 150, damaged_share=(0, 0.03, 0.4)[seed % 3]))
        names = random.sample(list(case.columns)[:13], 4) if seed % 2 else None
        assert read(table, names, by_kernels=True) == read(table, names, by_kernels=False), seed
    assert statuses.count(codes.TAKEN) > 200
    assert codes.LEFT in statuses or codes.UNMATCHED in statuses


@pytest.mark.parametrize("kind", ["csv", "open_csv"])
def test_crowded_marks_fall_anywhere_in_a_vector(kind, tmp_path, statuses, long):
    table = make_table(tmp_path, dict.fromkeys("abc", "string"), CASES[kind].format)
    cells = ["", "", "x", "yy", '""', '"x"', '","', '"\n"', '"\r\n"', '"x"""']
    endings = ["\n"] * 20 + ["\r\n"] * 9 + [",\n", ",,\n", "\r", '"\n', "\\\n", '\\"\n', "\n\n"]
    for seed in range(100 if long else 5):
        random = Random(seed)
        rows = (",".join(random.choices(cells, k=3)) + random.choice(endings) for _ in range(800))
        (tmp_path / "f").write_bytes(("a,b,c\n" + "".join(rows)).encode())
        assert read(table, None, by_kernels=True) == read(table, None, by_kernels=False), seed
    assert statuses.count(codes.TAKEN) > 2000


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(("encoding", "last"), [("latin1", "é"), ("utf-8", "\ufffd")])
def test_a_quoted_crlf_is_kept_whatever_the_other_bytes(tmp_path, encoding, last):
    (tmp_path / "f").write_bytes(b'a,b\r\n1,"x\r\ny"\r\n2,\xe9\r\n')
    properties = {"serialization.encoding": encoding}
    table = make_table(tmp_path, {"a": "int", "b": "string"}, CSV, properties=properties)
    assert Scan(table).rows() == [(1, "x\r\ny"), (2, last)]


def test_a_known_key_may_be_escaped(tmp_path, statuses):
    lines = ['{"caf\\u00e9": 1}', '{"CAF\\u00E9": 2}', '{"café": 3}', '{"caf\\u00c9": 4}']
    (tmp_path / "f").write_text("\n".join(lines) + "\n")
    table = make_table(tmp_path, {"café": "int"}, CASES["json"].format)
    rows, *_ = read(table, None, by_kernels=True)
    assert rows == ["(1,)", "(2,)", "(3,)", "(4,)"]
    assert statuses == [codes.TAKEN] * 3 + [codes.LEFT]


def test_an_open_quote_does_not_close_in_a_later_record_that_is_also_left(tmp_path, statuses):
    (tmp_path / "f").write_text('a,b\n1,"open\n2,"x"\n3,shut",more\n')
    table = make_table(tmp_path, {"a": "int", "b": "string"}, CASES["csv"].format)
    rows, *_ = read(table, None, by_kernels=True)
    assert rows == ["(1, '\"open')", "(2, 'x')", "(3, 'shut\"')"]
    assert statuses[-3:] == [codes.LEFT, codes.TAKEN, codes.LEFT]


@pytest.mark.usefixtures("either_reader")
def test_a_column_that_the_file_lacks_is_null_though_no_other_is_read(tmp_path):
    (tmp_path / "f").write_text("c,a\n1,2\n3,4\n")
    table = make_table(tmp_path, dict.fromkeys("abc", "int"), CASES["csv"].format)
    assert Scan(table, names=["b"]).rows() == [(None,), (None,)]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("json", '{"S":"a","c1":1,"new":{"deep":1}}\n{"s":"b","Newer":2}\n'),
        ("logfmt", "S=a c1=1 new=deep\ns=b Newer=2\n"),
    ],
)
def test_a_scan_lists_the_keys_that_no_column_reads(kind, text):
    case = CASES[kind]
    table = make_table(".", case.columns, case.format, properties=case.properties)
    scanned = file_format(table).serde.scan(text.encode(), [0])
    assert scanned.values[0].to_list() == ["a", "b"]
    assert scanned.unknown_keys == {"new", "Newer"}
