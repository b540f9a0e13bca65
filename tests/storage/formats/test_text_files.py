import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scans import Scan, make_table, partition_files
from warre.core.errors import Cancelled, SemanticError, StorageError, Unsupported
from warre.core.types.data_types import STRING
from warre.storage.formats.registry import PARQUET, TEXT, check_format
from warre.storage.formats.text import lines
from warre.storage.fs.filesystem import list_files
from warre.storage.read.reader import check_file
from warre.storage.read.statistics import estimate_rows

REGEX = replace(TEXT, serde="org.apache.hadoop.hive.serde2.RegexSerDe")
PAIRS = {"k": "string", "n": "int"}
COMPRESSORS = {
    ".gz": gzip.compress,
    ".GZ": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    ".deflate": zlib.compress,
}


def lines_table(folder, data, name="f", properties=None):
    (folder / name).write_bytes(data)
    return make_table(folder, {"line": "string"}, properties=properties)


def read_lines(table, **options):
    return [line for (line,) in Scan(table, **options).rows()]


def regex_table(folder, pattern, columns=PAIRS):
    return make_table(folder, columns, REGEX, properties={"input.regex": pattern})


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    text=st.text("ax^é\n\r", max_size=14),
    split_size=st.integers(1, 6),
    header=st.integers(0, 2),
    footer=st.sampled_from([0, 0, 0, 1, 2]),
)
def test_every_line_is_read_once_whatever_the_split_size(
    tmp_path_factory, text, split_size, header, footer
):
    skips = {"skip.header.line.count": str(header), "skip.footer.line.count": str(footer)}
    table = lines_table(tmp_path_factory.mktemp("t"), text.encode(), properties=skips)
    expected = text.splitlines()[header : -footer or None]
    assert read_lines(table, split_size=split_size) == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_cross_blocks(tmp_path, ending):
    expected = [f"line {number}" for number in range(30_000)]
    table = lines_table(tmp_path, ending.join(expected).encode())
    assert read_lines(table, memory=1, split_size=150_000) == expected


def test_a_line_ending_cut_between_blocks_is_one_ending():
    chunks = iter([b"a\r", b"\nb\r", b"\n", b"\nc", b""])
    assert b"".join(lines.line_blocks(lambda _: next(chunks), 2)) == b"a\nb\n\nc\n"


@pytest.mark.parametrize("start", ["x\x01", "x^", "xÚ", "BZh9", "PAR1", "ORC", "(µ/ý"])
def test_text_that_begins_like_a_binary_is_text(tmp_path, start):
    (tmp_path / "f").write_text(f"{start},1\n")
    table = make_table(tmp_path, PAIRS, properties={"field.delim": ","})
    assert Scan(table).rows() == [(start, 1)]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_member_of_a_compressed_file_is_read_by_one_task(tmp_path, suffix):
    compress = COMPRESSORS[suffix]
    scan = Scan(
        lines_table(tmp_path, compress(b"a\nb") + compress(b"c\nd"), f"f{suffix}"), split_size=1
    )
    assert len(scan.splits) == 1
    assert scan.rows() == [("a",), ("bc",), ("d",)]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_that_is_cut_short_is_named(tmp_path, suffix):
    data = COMPRESSORS[suffix](os.urandom(9000).hex("\n", 20).encode())
    with pytest.raises(StorageError, match=f"cut{suffix}"):
        read_lines(lines_table(tmp_path, data[:-5], f"cut{suffix}"))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("f", b"PAR1\x15\x00\x15", "not text but a Parquet file"),
        ("f", gzip.compress(gzip.compress(b"a\n", mtime=0), mtime=0), "not text but gzip data"),
        ("f.gz", bytes(100) + b"text\n", "cannot read .*f.gz"),
        ("f", bytes(range(253, -1, -1)) * 9, "not text but binary data"),
    ],
)
def test_a_file_of_another_format_is_named(tmp_path, name, data, message):
    table = lines_table(tmp_path, data, name)
    with pytest.raises(StorageError, match=message):
        read_lines(table)
    with pytest.raises(StorageError, match=message):
        check_file(*list_files(str(tmp_path / name)), TEXT)


@pytest.mark.parametrize("split_size", [None, 3])
@pytest.mark.parametrize(
    ("written", "declared"),
    [
        ("utf-8-sig", "UTF-8"),
        ("utf-16", "UTF-8"),
        ("utf-32", "UTF-8"),
        ("utf-16-be", "UTF-16"),
        ("utf-8-sig", "windows-1252"),
        ("latin-1", "ISO8859_1"),
        ("gbk", "GBK"),
    ],
)
def test_encodings(tmp_path, written, declared, split_size):
    data = "é\r\nü\r\n".encode(written)
    table = lines_table(tmp_path, data, properties={"serialization.encoding": declared})
    assert read_lines(table, split_size=split_size) == ["é", "ü"]


def test_a_stray_byte_is_replaced_and_reported(tmp_path):
    scan = Scan(lines_table(tmp_path, "\ufffd\n".encode() + b"a\xffb\n"))
    assert scan.rows() == [("\ufffd",), ("a\ufffdb",)]
    assert scan.rejects == [("f", 2, 1, "a byte is not valid UTF-8 (see serialization.encoding)")]


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_SIZE", 100_000)
    with pytest.raises(StorageError, match="/f as text: a line is longer than the limit"):
        read_lines(lines_table(tmp_path, b"a\n" + b"b" * 300_000), memory=1)


@pytest.mark.parametrize("split_size", [None, 1, 7])
def test_rejects_name_their_true_lines(tmp_path, split_size):
    (tmp_path / "a").write_bytes(b"title\r\na 1\r\nb -\r\nbroken\r\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"title\nc x\n"))
    table = regex_table(tmp_path, r"(\w+) (\S+)")
    scan = Scan(replace(table, properties={"skip.header.line.count": "1"}), split_size=split_size)
    assert scan.rows() == [("a", 1), ("b", None), (None, None), ("c", None)]
    assert scan.rejects == [
        ("a", 4, 1, "the line does not match input.regex"),
        ("b.gz", 2, 1, "the value of n is not a valid int"),
    ]


def test_a_regex_matches_whole_lines_and_may_look_ahead(tmp_path):
    (tmp_path / "f").write_text("#a 1\nb 2\nc\nd 4 more\n")
    scan = Scan(regex_table(tmp_path, r"^(?!#)(\S+)(?: (\d+))?"), names=["n"])
    assert scan.rows() == [(None,), (2,), (None,), (None,)]
    assert scan.rejects == [("f", 1, 2, "the line does not match input.regex")]


@pytest.mark.parametrize(
    ("format", "properties", "error", "message"),
    [
        (REGEX, {}, SemanticError, "needs WITH SERDEPROPERTIES"),
        (REGEX, {"input.regex": "(a)"}, SemanticError, "1 groups, but the table has 2"),
        (REGEX, {"input.regex": "(a)(b"}, SemanticError, re.escape("(a)(b")),
        (TEXT, {"skip.header.line.count": "one"}, SemanticError, "whole number"),
        (TEXT, {"serialization.encoding": "hex"}, SemanticError, "character set"),
        (TEXT, {"timestamp.formats": "yyyy ww"}, Unsupported, "yyyy ww"),
        (TEXT, {"line.delim": ";"}, SemanticError, "LINES TERMINATED BY"),
        (replace(TEXT, serde="com.example.Mine"), {}, Unsupported, "com.example.Mine"),
        (replace(TEXT, input_format="a.Sequence"), {}, Unsupported, "a.Sequence"),
        (PARQUET, {"parquet.compression": "LZO"}, Unsupported, "LZO"),
    ],
)
def test_a_definition_that_cannot_be_read_is_refused(format, properties, error, message):
    with pytest.raises(error, match=message):
        check_format(format, make_table("/", PAIRS).columns, properties)


def test_small_partitions_share_a_split_and_keep_their_values(tmp_path):
    table = make_table(tmp_path, {"n": "int"}, partitioned_by={"p": "int"})
    partitions = []
    for number, value in enumerate(["7", None, "9"]):
        (tmp_path / str(number)).write_text(f"{number}\n" * (number + 1))
        partitions.append(partition_files(table, [tmp_path / str(number)], (value,)))
    scan = Scan(table, partitions)
    assert len(scan.splits) == 1
    assert scan.rows() == [(0, 7), (1, None), (1, None), (2, 9), (2, 9), (2, 9)]
    assert scan.context.counters.totals == {"files read": 3, "bytes read": 12}
    assert Scan(table, partitions, names=["p"]).frame()["p"].to_list() == [7, None, None, 9, 9, 9]


def test_a_partition_keeps_the_columns_that_it_was_written_with(tmp_path):
    (tmp_path / "f").write_text("007\n")
    old = make_table(tmp_path, {"n": "int"})
    new = make_table(tmp_path, {"renamed": "string", "added": "int"})
    assert new.columns[0].type is STRING
    assert Scan(new, [partition_files(old, [tmp_path / "f"])]).rows() == [("7", None)]


def test_only_the_listed_length_of_a_grown_and_rotated_log_is_read(tmp_path):
    scan = Scan(lines_table(tmp_path, b"a\nb\n"))
    with (tmp_path / "f").open("ab") as log:
        log.write(b"c\n")
    (tmp_path / "f").rename(tmp_path / "f.1")
    (tmp_path / "f").write_bytes(b"new\nlog\n")
    assert scan.rows() == [("a",), ("b",)]


@pytest.mark.parametrize("content", [b"a\n", b"x\ny\n", b"x\ny\nz\n", None])
def test_a_file_that_was_rewritten_or_removed_fails(tmp_path, content):
    scan = Scan(lines_table(tmp_path, b"a\nb\n"))
    if content is None:
        (tmp_path / "f").unlink()
    else:
        (tmp_path / "f").write_bytes(content)
    with pytest.raises(StorageError, match=r"/f was .* while the query ran"):
        scan.rows()


def test_a_cancelled_scan_stops(tmp_path):
    scan = Scan(lines_table(tmp_path, b"a\n"))
    scan.context.cancellation.cancel()
    with pytest.raises(Cancelled):
        scan.rows()


def test_rows_are_estimated_from_a_sample(tmp_path):
    files = Scan(lines_table(tmp_path, b"123456789\n" * 50_000)).files
    assert estimate_rows(files) == pytest.approx(50_000, rel=0.01)


@pytest.mark.parametrize("last", [b"", b"\r", b"x\ry\n", b"\r\r\n"])
@pytest.mark.parametrize("count", [3, 200_000])
def test_line_endings_are_the_same_in_large_blocks(last, count):
    data = b"ab\r\nc\n" * count + last
    assert lines.line_end_count(data) == len(data.splitlines())
    blocks = lines.line_blocks(io.BytesIO(data).read, len(data))
    assert b"".join(blocks) == b"\n".join(data.splitlines()) + b"\n"
