import csv
import io
import json

import polars as pl
import pytest

from warre.core.types.data_types import STRING, Field
from warre.display.formats import text_chunks
from warre.display.style import TEXT_FORMATS, Style
from warre.result import Result

ROWS = """SELECT inline(array(
    named_struct('n', 1, 'name', 'a,b', 'z', CAST(NULL AS INT)),
    named_struct('n', 22, 'name', 'say "x"', 'z', 12345678),
    named_struct('n', 3, 'name', '', 'z', 1)))"""


@pytest.fixture
def written(session):
    def write(source, format, **choices):
        result = session.execute(source) if isinstance(source, str) else source
        return "".join(text_chunks(result, session, Style(format, **choices)))

    return write


def texts(*values, name="s"):
    return Result.of_text([name], zip(values))


def test_table_and_vertical_are_as_beeline_prints_them(written):
    assert written(ROWS, "table").splitlines() == [
        "+-----+----------+-----------+",
        "|  n  |   name   |     z     |",
        "+-----+----------+-----------+",
        "| 1   | a,b      | NULL      |",
        '| 22  | say "x"  | 12345678  |',
        "| 3   |          | 1         |",
        "+-----+----------+-----------+",
    ]
    assert written(texts(name="n"), "table") == "+----+\n| n  |\n+----+\n+----+\n"
    assert written(texts("a"), "table", header=False) == "+----+\n| a  |\n+----+\n"
    assert written(ROWS, "vertical").startswith("n     1\nname  a,b\nz     NULL\n\nn     22\n")


def test_separated_values_are_quoted_only_where_they_must_be(written):
    assert written(ROWS, "csv2") == 'n,name,z\n1,"a,b",NULL\n22,"say ""x""",12345678\n3,,1\n'
    tabs = written(ROWS, "tsv2", header=False, null="")
    assert tabs == '1\ta,b\t\n22\tsay "x"\t12345678\n3\t""\t1\n'
    assert written(texts(None, "NULL"), "csv2") == 's\nNULL\n"NULL"\n'


@pytest.mark.parametrize(("format", "separator"), [("csv2", ","), ("tsv2", "\t")])
def test_separated_values_read_back(written, format, separator):
    values = ["a\tb", "a,b", "a\r\nb", '"', '"a" b', 'a"', " é "]
    lines = io.StringIO(written(texts(*values, name='x,\t"'), format), newline="")
    assert list(csv.reader(lines, delimiter=separator)) == [[v] for v in ['x,\t"', *values]]


def test_a_spreadsheet_gets_no_formula(written, warnings_given):
    formulas, harmless = (
        ["=1+1", "@SUM(A1)", "-2+3", " +cmd|x", "+1 (2)+A1", "+1-555-0100"],
        ["-", "-5", "+1.5e3", "a=b", "- x", "-5%", "+02:00", "+1 555", "+1 (555) 0100", "@ann1"],
    )
    lines = written(texts(*formulas, *harmless, name="=x"), "csv2").splitlines()
    assert lines == ["'=x", *(f"'{text}" for text in formulas), *harmless]
    [warning] = warnings_given
    assert "before 7 texts" in warning
    assert written(texts("=1+1"), "csv2", escapes_formulas=False) == "s\n=1+1\n"


def test_json_is_strict_for_every_type(written):
    query = """SELECT 1 AS a, 2 AS a, 3 AS a_2, 1.50 AS d, 1e10 AS f, CAST('NaN' AS DOUBLE) AS root,
        CAST('-Infinity' AS DOUBLE) AS low, true AS b, NULL AS nothing, 'é"\\n' AS `q"`,
        DATE '2025-03-01' AS day, CAST('ab' AS BINARY) AS raw, INTERVAL '1' DAY AS span,
        map(1, array('x', NULL)) AS m, named_struct('k', named_struct('j', 1)) AS s"""
    [row] = json.loads(written(query, "json"), parse_constant=pytest.fail)
    assert row == {
        "a": 1,
        "a_3": 2,
        "a_2": 3,
        "d": 1.5,
        "f": 1e10,
        "root": "NaN",
        "low": "-Infinity",
        "b": True,
        "nothing": None,
        'q"': 'é"\n',
        "day": "2025-03-01",
        "raw": "YWI=",
        "span": "1 00:00:00.000000000",
        "m": {"1": ["x", None]},
        "s": {"k": {"j": 1}},
    }
    assert json.loads(written(query, "jsonl")) == row
    assert json.loads(written(texts(), "json")) == []


def test_markdown_keeps_text_as_text(written):
    assert written("SELECT 1 AS a_b, '_x_' AS `c|d`", "markdown").splitlines() == [
        r"| a_b | c\|d |",
        "| ---: | --- |",
        r"| 1 | \_x\_ |",
    ]
    line = written(texts("<b>*a*</b> [x](y) `z` \\ &lt;\nend\x1b"), "markdown", header=False)
    assert line == r"| \<b\>\*a\*\</b\> \[x\](y) \`z\` \\ \&lt;<br>end\x1b |" + "\n"


def test_the_header_follows_the_option_and_else_the_setting(written, session):
    assert written(texts("a"), "hive") == "a\n"
    assert written(texts("a"), "hive", header=True) == "s\na\n"
    session.execute("SET hive.cli.print.header=true")
    assert written(texts("a"), "hive") == "s\na\n"
    assert written(texts("a"), "hive", header=False) == "a\n"


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_rows_stream_and_batches_leave_no_seams(written, session, format):
    frame = pl.DataFrame({"s": ["ab"] * 1000})
    frames, fields = [frame.clear(), frame, frame.clear(), frame], [Field("s", STRING)]
    whole = written(Result(fields, [pl.concat(frames)]), format)
    assert written(Result(fields, frames), format) == whole

    result = Result(fields, frames)
    next(chunk for chunk in text_chunks(result, session, Style(format)) if "ab" in chunk)
    assert result.rows_given == 1000


def test_a_large_scan_gives_its_first_rows_before_most_are_read(session, tmp_path, monkeypatch):
    monkeypatch.setattr("warre.exec.planner.scans._RESULT_PER_TASK", 50_000)
    rows = pl.DataFrame({"n": range(200_000)})
    rows.write_parquet(tmp_path / "t/a.parquet", row_group_size=5000, mkdir=True)
    session.execute(f"CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/t'")
    session.execute("SET warre.workers=2")
    result = session.execute("SELECT n FROM t")
    [stage] = session.progress()
    assert stage.tasks_done < stage.tasks / 2
    assert pl.concat(result.frames()).to_series().to_list() == rows["n"].to_list()
