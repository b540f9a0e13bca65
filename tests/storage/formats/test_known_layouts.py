"""Each layout under storage/formats/logs/known is tested by its own sample."""

from datetime import UTC, datetime

import pytest

from warre.storage.formats.logs.catalog import known_layouts
from warre.storage.formats.logs.formats import layout_of
from warre.storage.formats.scanning.regex_program import compile_pattern


@pytest.mark.parametrize("name", known_layouts())
def test_the_sample_is_recognized_and_read(con, tmp_path, name):
    known, log = known_layouts()[name], tmp_path / "a.log"
    log.write_text(known.sample)
    con.sql(
        "CREATE EXTERNAL TABLE t STORED AS LOG LOCATION ? "
        "TBLPROPERTIES ('log.time.zone' = 'UTC', 'log.year' = '2025')",
        [str(log)],
    )
    definition = "".join(line for (line,) in con.sql("SHOW CREATE TABLE t").fetchall())
    assert f"'log.recognized.format'='{name}'" in definition
    rows = con.sql("SELECT * FROM t").to_arrow().to_pylist()
    assert known.rows
    for row, expected in zip(rows, known.rows, strict=True):
        assert {column: row[column] for column in expected} == {
            column: value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
            for column, value in expected.items()
        }


@pytest.mark.parametrize("name", known_layouts())
def test_the_kernels_can_tell_where_its_records_start(name):
    start = layout_of(name, {"log.lenient": "true"}).record_start
    assert start is None or compile_pattern(start, ())
