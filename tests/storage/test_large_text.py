"""Unknown keys and line numbers in files that are long enough for kernels, splits and the cache."""

import gzip

import pytest

ROWS = 60_000


def json_lines(count):
    return "".join(f'{{"n": {n}, "req": {{"path": "/{n}"}}}}\n' for n in range(1, count + 1))


def create(con, folder):
    con.sql(
        "CREATE EXTERNAL TABLE t (n INT, req STRUCT<path: STRING>) STORED AS JSON "
        f"LOCATION '{folder}'"
    )


def test_unknown_keys_are_told_from_the_cache_too(con, tmp_path, either_reader):
    odd = '{"n": 0, "late": 1, "req": {"inner": 2}}\n{"n": 0, "\\u00e9": 1} {"n": 0}\n'
    (tmp_path / "f").write_text(odd + json_lines(ROWS))
    create(con, tmp_path / "f")
    for _ in range(2):
        with pytest.warns(Warning, match="the fields 'inner', 'late', 'é'"):
            assert con.sql("SELECT count(req.path) FROM t").fetchall() == [(ROWS,)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_line_numbers_and_texts_are_right_in_every_split(con, tmp_path, either_reader, pack):
    (tmp_path / "f").write_bytes(pack(b"\n" + json_lines(ROWS).encode()))
    create(con, tmp_path / "f")
    con.sql("SET warre.split.size=300000")
    right = "input__line__number = n + 1 AND input__raw__text LIKE concat('{\"n\": ', n, ',%}')"
    con.sql("SELECT sum(n) FROM t").fetchall()
    assert con.sql(f"SELECT count(*) FROM t WHERE {right}").fetchall() == [(ROWS,)]
