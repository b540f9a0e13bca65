import io
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warre import NotSupportedError, ProgrammingError
from warre.storage.formats.text.lines import decode_lines, line_blocks
from warre.storage.formats.text.record_delimiter import records_as_lines, unmasked

ACCESS = '::1 - ada [01/Mar/2025:12:00:00 +0200] "GET /a HTTP/1.1" 200 - "-" "a b"'
DOUBLING = "\n".join(f"A{n} %{{A{n + 1}}}%{{A{n + 1}}}" for n in range(25)) + "\nA25 a"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.log"


@pytest.fixture
def grok(con, file):
    def grok(text, columns, pattern, custom=""):
        file.write_text(text)
        con.sql(
            f"""CREATE EXTERNAL TABLE t ({columns})
            ROW FORMAT SERDE 'com.amazonaws.glue.serde.GrokSerDe' WITH SERDEPROPERTIES
            ('input.format' = ?, 'input.grokCustomPatterns' = ?) LOCATION ?""",
            [pattern, custom, str(file)],
        )
        return con.sql("SELECT * FROM t").fetchall()

    return grok


def test_inner_names_are_columns(grok):
    columns = "clientip STRING, `timestamp` TIMESTAMP, response INT, bytes INT, agent STRING"
    rows = grok(ACCESS, columns, "%{COMBINEDAPACHELOG}")
    assert rows == [("::1", datetime(2025, 3, 1, 2), 200, None, "a b")]


def test_custom_and_unnamed_patterns(grok):
    rows = grok(
        "Feb  9 07:15:00 h postfix/smtpd[7]: B88C: sent 5",
        "syslogbase STRING, id STRING, the_verb STRING, n INT",
        "%{SYSLOGBASE} %{QUEUE: Id}: (?<the_verb>\\w+) %{INT:n:int}",
        "HEX ([0-9A-F])\nQUEUE %{HEX}{4}",
    )
    assert rows == [("Feb  9 07:15:00 h postfix/smtpd[7]:", "B88C", "sent", 5)]


def test_a_level_may_be_padded(grok):
    assert grok("INFO  - a", "m STRING", "%{LOGLEVEL} - %{WORD:m}") == [("a",)]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("IP", "10.0.0.255"),
        ("IP", "::ffff:10.0.0.1"),
        ("IP", "2001:db8::8a2e:7334"),
        ("IPORHOST", "a-1.example.com"),
        ("URI", "https://ada@example.com:8/a/b?c=d"),
        ("TIMESTAMP_ISO8601", "2025-03-01 10:00:00,972"),
        ("DATESTAMP", "12/31/2025 23:59:59"),
        ("LOGLEVEL", "WARNING"),
    ],
)
def test_standard_patterns_take_the_whole_value(grok, pattern, text):
    assert grok(f"{text} x", "v STRING", f"%{{{pattern}:v}}") == [(text,)]


@pytest.mark.parametrize(
    ("pattern", "custom", "message"),
    [
        ("%{WROD:v}", "", "WROD"),
        ("%{WORD:w}", "", "for the column v; it names w"),
        ("%{A:v}", "A %{A}", "refers to itself"),
        ("%{A0:v}", DOUBLING, "limit"),
    ],
)  # fmt: skip
def test_bad_grok_patterns(grok, pattern, custom, message):
    with pytest.raises(ProgrammingError, match=message):
        grok("", "v STRING", pattern, custom)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab\n\0n;", max_size=30), st.sampled_from([";", "\n\n", "aba"]), st.integers(1, 9))
def test_records_are_the_same_in_blocks_of_any_size(text, delimiter, size):
    source = io.BytesIO(text.replace("\n", "\r\n").encode())
    data = b"".join(line_blocks(records_as_lines(source.read, delimiter.encode()), size))
    records = unmasked(decode_lines(data)[0]) if data else pl.Series()
    *expected, last = text.split(delimiter)
    assert records.to_list() == expected + [last] * bool(last)


def test_a_record_delimiter_as_a_setting_and_as_a_property(con, file):
    file.write_text("a\nb\n\nc")
    con.sql("CREATE EXTERNAL TABLE t (s STRING) STORED AS TEXTFILE LOCATION ?", [str(file)])
    con.sql("SET warre.split.size=2")
    con.sql("SET textinputformat.record.delimiter=\\n\\n")
    assert con.sql("SELECT * FROM t").fetchall() == [("a\nb",), ("c",)]
    con.sql("ALTER TABLE t SET TBLPROPERTIES ('textinputformat.record.delimiter' = 'b')")
    assert con.sql("SELECT * FROM t").fetchall() == [("a\n",), ("\n\nc",)]


def test_a_table_with_a_record_delimiter_is_not_written(con):
    con.sql("""CREATE TABLE t (s STRING) STORED AS TEXTFILE
        TBLPROPERTIES ('textinputformat.record.delimiter' = '|')""")
    with pytest.raises(NotSupportedError, match=r"record\.delimiter"):
        con.sql("INSERT INTO t VALUES ('a')")


@pytest.mark.filterwarnings("ignore:.*could not be read")
def test_a_regex_that_looks_ahead_for_comments(con, file):
    file.write_text("#a\nb#\n")
    con.sql(
        """CREATE EXTERNAL TABLE t (s STRING)
        ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
        WITH SERDEPROPERTIES ('input.regex' = '^(?!#)(.*)') LOCATION ?""",
        [str(file)],
    )
    assert con.sql("SELECT * FROM t").fetchall() == [(None,), ("b#",)]
