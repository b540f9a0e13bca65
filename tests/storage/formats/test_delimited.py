from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.scans import Scan, frame_for, make_table, write
from warre.core.errors import DataError
from warre.core.types.data_types import INT, STRING, Field
from warre.storage.formats.serdes.delimited import DelimitedCodec

COMMAS = {"field.delim": ",", "collection.delim": "|", "mapkey.delim": ":"}
ESCAPED = COMMAS | {"escape.delim": "\\"}


def entries(**pairs):
    return [{"key": key, "value": value} for key, value in pairs.items()]


def scan_of(folder, data, types, properties=COMMAS):
    (folder / "f").write_bytes(data if isinstance(data, bytes) else data.encode())
    columns = {f"c{place}": type_name for place, type_name in enumerate(types)}
    return Scan(make_table(folder, columns, properties=properties))


@pytest.mark.parametrize(
    ("type_name", "text", "value"),
    [
        ("string", "", ""),
        ("string", r"\N", None),
        ("int", "", None),
        ("array<int>", r"1|\N||4", [1, None, None, 4]),
        ("array<string>", "", []),
        ("array<string>", r"\N", None),
        ("array<array<int>>", "1:2||3", [[1, 2], [], [3]]),
        ("map<string,string>", r"a:1:2|b|a:3|\N:4", entries(a="1:2", b=None)),
        ("map<string,int>", "", []),
        ("map<string,array<int>>", "a:1\x042", entries(a=[1, 2])),
        ("struct<a:string,b:int>", "x", {"a": "x", "b": None}),
        ("struct<a:string,b:int>", "x|1|extra", {"a": "x", "b": 1}),
        ("struct<a:string,b:int>", r"\N", None),
        ("array<struct<a:int,b:string>>", "1:x|2", [{"a": 1, "b": "x"}, {"a": 2, "b": None}]),
    ],
)
def test_a_field_reads_as_in_hive(tmp_path, type_name, text, value):
    scan = scan_of(tmp_path, f"{text},end\n", [type_name, "string"])
    assert scan.rows() == [(value, "end")]
    assert scan.rejects == []


@pytest.mark.parametrize(
    ("properties", "data", "row"),
    [
        ({}, "a\x01b", ("a", "b")),
        ({"serialization.format": "9"}, "a\tb", ("a", "b")),
        ({"field.delim": "-2"}, b"\xc3\xa9\xfeb", ("é", "b")),
        ({"field.delim": "þ"}, "aþb", ("a", "b")),
        (COMMAS | {"serialization.null.format": ""}, r",\N", (None, r"\N")),
        (COMMAS | {"serialization.last.column.takes.rest": "true"}, "a,b,c", ("a", "b,c")),
        (COMMAS, "a,b,", ("a", "b")),
        (ESCAPED, r"a\,b\\,\N", ("a,b\\", None)),
        (ESCAPED, "\\\\N\\n\\q,b\\", ("\\N\nq", "b\\")),
    ],
)
def test_properties(tmp_path, properties, data, row):
    scan = scan_of(tmp_path, data, ["string", "string"], properties)
    assert scan.rows() == [row]
    assert scan.rejects == []


@pytest.mark.parametrize(
    ("line", "row", "reason"),
    [
        ("a;1", ("a;1", None), "the line has fewer fields than the table's 2, divided by ','"),
        ("a,1,2", ("a", [1]), "the line has more fields than the table's 2, divided by ','"),
        ("a,1|x", ("a", [1, None]), "the value of c1 is not a valid array<int>"),
    ],
)
def test_what_is_lost_is_reported(tmp_path, line, row, reason):
    scan = scan_of(tmp_path, f"fine,1\n{line}\n", ["string", "array<int>"])
    assert scan.rows() == [("fine", [1]), row]
    assert scan.rejects == [("f", 2, 1, reason)]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2020-01-02T03:04:05.25", datetime(2020, 1, 2, 3, 4, 5, 250_000)),
        ("02/Jan/2020:03:04:05 -0100", datetime(2020, 1, 2, 4, 4, 5)),
        ("Jan 2, 2020", datetime(2020, 1, 2)),
        ("1500", datetime(1970, 1, 1, 0, 0, 1, 500_000)),
        ("2020-01-02 03:04:05", datetime(2020, 1, 2, 3, 4, 5)),
        ("32/Jan/2020:03:04:05 -0100", None),
    ],
)
def test_timestamp_formats(tmp_path, text, moment):
    formats = r"yyyy-MM-dd'T'HH:mm:ss.SSS,dd/MMM/yyyy:HH:mm:ss Z,MMM d\, yyyy,millis"
    assert scan_of(tmp_path, text, ["timestamp"], {"timestamp.formats": formats}).rows() == [
        (moment,)
    ]


def test_rows_are_written_as_hive_writes_them(tmp_path):
    columns = {"s": "string", "m": "map<string,array<int>>", "r": "struct<a:double,b:char(2)>"}
    rows = [("x", entries(k=[1, None]), {"a": 1e7, "b": "y"}), (None, [], None)]
    (staged,) = write(make_table(tmp_path, columns), rows)
    assert (tmp_path / staged.path).read_bytes() == (
        b"x\x01k\x031\x04\\N\x011.0E7\x02y \n\\N\x01\x01\\N\n"
    )


@pytest.mark.parametrize(
    ("type_name", "value"),
    [
        ("string", "a,b"),
        ("string", "a\nb"),
        ("string", "a\rb"),
        ("array<string>", ["a|b"]),
        ("map<string,string>", entries(**{"a:b": "c"})),
        ("struct<a:array<string>>", {"a": ["a:b"]}),
    ],
)
def test_a_value_that_holds_a_delimiter_is_refused(tmp_path, type_name, value):
    table = make_table(tmp_path, {"n": "int", "note": type_name}, properties=COMMAS)
    with pytest.raises(DataError, match=r"a value of note holds .* ESCAPED BY"):
        write(table, [(1, value)])


def test_a_number_that_holds_a_delimiter_is_refused(tmp_path):
    table = make_table(tmp_path, {"n": "int", "m": "int"}, properties={"field.delim": "-"})
    with pytest.raises(DataError, match="a value of m holds"):
        write(table, [(1, -1)])


def test_a_delimiter_of_a_deeper_level_is_data(tmp_path):
    table = make_table(tmp_path, {"s": "string", "m": "map<string,string>"}, properties=COMMAS)
    rows = [("a|b:c", entries(url="http://a"))]
    write(table, rows)
    assert Scan(table).rows() == rows


AWKWARD = st.text("aNn,|:\\\n\r\x04", min_size=1, max_size=5)


@settings(derandomize=True, deadline=None, max_examples=6, database=None)
@given(st.lists(st.tuples(st.none() | AWKWARD, st.dictionaries(AWKWARD, st.lists(AWKWARD)))))
def test_any_text_survives_a_table_with_escapes(tmp_path_factory, pairs):
    columns = {"s": "string", "m": "map<string,array<string>>"}
    table = make_table(tmp_path_factory.mktemp("t"), columns, properties=ESCAPED)
    rows = [(text, entries(**mapping)) for text, mapping in pairs]
    write(table, rows)
    assert Scan(table).rows() == rows


def test_no_written_row_is_taken_for_a_header_or_footer(tmp_path):
    skips = {"skip.header.line.count": "2", "skip.footer.line.count": "1"}
    table = make_table(tmp_path, {"n": "int"}, properties=skips)
    write(table, [(1,), (2,)])
    assert Scan(table).rows() == [(1,), (2,)]


def test_a_character_that_the_encoding_lacks_is_refused(tmp_path):
    table = make_table(tmp_path, {"s": "string"}, properties={"serialization.encoding": "latin1"})
    with pytest.raises(DataError, match="'€' is not in the table's encoding"):
        write(table, [("é€",)])


def test_the_codec_of_pipes_refuses_nothing():
    codec = DelimitedCodec([Field("s", STRING), Field("n", INT)], {"field.delim": "\t"})
    rows = frame_for(make_table("/", {"s": "string", "n": "int"}), [("a\tb", None)])
    assert codec.encode(rows) == b"a\tb\t\\N\n"
    read, faults = codec.decode(b"x\t1\ny\n\xff\t2\n")
    assert read.rows() == [("x", 1), ("y", None), ("\ufffd", 2)]
    assert [mask.arg_true().to_list() for mask in faults.values()] == [[1], [2]]
