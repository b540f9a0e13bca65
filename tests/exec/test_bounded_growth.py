"""Memory and scratch files grow only as the job needs."""

import os
import shutil
import subprocess
import sys
from itertools import islice
from types import SimpleNamespace

import polars as pl
import pytest

from warre.core.context import MemoryBudget, TaskContext
from warre.core.errors import StorageError
from warre.core.frames.sizes import size_of
from warre.core.scratch_budget import ScratchBudget
from warre.exec.shuffle.blocks import BlockStore, with_own_nested_values

NUMBERS = "(SELECT posexplode(split(space(19999), ' ')) AS (n, s))"
PAIRS = f"SELECT a.n, b.n AS m FROM {NUMBERS} a CROSS JOIN {NUMBERS} b"
TEXT = pl.int_range(5000).cast(pl.String).str.pad_start(100)
ENTRIES = pl.concat_list(pl.struct(key=TEXT, value=TEXT))
NESTED = {
    "array": pl.concat_list(TEXT),
    "struct": pl.struct(text=TEXT),
    "array of structs": ENTRIES,
    "map": ENTRIES.cast(pl.Map(pl.String, pl.String)),
    "binary": pl.concat_list(TEXT.cast(pl.Binary)),
}


@pytest.mark.parametrize("kind", NESTED)
def test_a_few_nested_strings_leave_the_others_behind(kind, tmp_path):
    few = pl.select(value=NESTED[kind]).gather_every(1000)
    context = TaskContext(MemoryBudget(0), 1, tmp_path)
    block = BlockStore(context).keep(few)
    assert block.load().equals(few)
    assert block.length < 3000
    assert size_of(few) >= few.estimated_size() + 16 * few.height
    owned = with_own_nested_values(few)
    assert owned.equals(few)
    assert len(owned.write_ipc_stream(None).getvalue()) < 5000


def test_the_last_stage_streams(session):
    session.execute("SET warre.memory=16MB")
    session.execute("SET warre.scratch.size=1MB")
    result = session.execute(PAIRS)
    assert sum(frame.height for frame in islice(result.frames(), 5)) > 100_000
    assert next(session.execute("SELECT 7").frames()).item() == 7
    result.close()


def test_a_program_may_end_with_rows_unread(tmp_path):
    program = (
        "import sys, warre; con = warre.connect(sys.argv[1], settings={'warre.memory': '16MB'});"
        "cursor = con.cursor(); cursor.execute(sys.argv[2]); print(len(cursor.fetchmany(3)))"
    )
    command = [sys.executable, "-c", program, tmp_path, PAIRS]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert (ended.stdout, ended.stderr) == ("3\n", "")


def test_scratch_files_stop_at_their_limit(session):
    session.execute("SET warre.memory=16MB")
    session.execute("SET warre.scratch.size=4MB")
    with pytest.raises(StorageError, match=r"4,194,304 bytes.*warre\.scratch\.size"):
        list(session.execute(f"{PAIRS} ORDER BY 1, 2").frames())


@pytest.mark.parametrize(("limit", "reason"), [(None, "its limit"), (1 << 40, "fill the disk")])
def test_scratch_files_never_fill_the_disk(limit, reason, tmp_path, monkeypatch):
    disk, budget = SimpleNamespace(free=1000 << 20), ScratchBudget(limit)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    budget.reserve(700 << 20, tmp_path)
    disk.free = 300 << 20
    with pytest.raises(StorageError, match=reason):
        budget.reserve(280 << 20 if limit else 100 << 20, tmp_path)


def test_a_removed_scratch_file_no_longer_counts(tmp_path):
    context = TaskContext(MemoryBudget(0), 1, tmp_path, disk=ScratchBudget(100_000))
    rows = pl.select(pl.int_range(10_000).hash())
    assert sum(BlockStore(context).keep(rows).rows for _ in range(5)) == 50_000


def peak_megabytes(query, expected, folder):
    """What the query adds to the peak memory of a process that has already run a small one."""
    program = """if True:
        import resource, sys, warre
        settings = {"warre.memory": "64MB", "warre.workers": "2"}
        con, peaks = warre.connect(sys.argv[1], settings=settings), []
        for query in "SELECT 1", sys.stdin.read():
            (value,) = con.sql(query).fetchall()[0]
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(value, (peaks[1] - peaks[0]) >> (20 if sys.platform == "darwin" else 10))
    """
    command = [sys.executable, "-c", program, folder]
    ended = subprocess.run(command, input=query, capture_output=True, text=True, check=True)
    value, growth = map(int, ended.stdout.split())
    assert value == expected
    return growth


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ("collect_set(string(n)) OVER (PARTITION BY n % 10)", 20_000 * 2000),
        ("collect_list(string(n)) OVER (PARTITION BY n % 5 ORDER BY n)", 5 * 2000 * 4001),
    ],
)
def test_rows_do_not_all_hold_their_windows_array_at_once(window, expected, tmp_path):
    query = f"SELECT sum(k) FROM (SELECT size({window}) AS k FROM {NUMBERS} t) q"
    assert peak_megabytes(query, expected, tmp_path) < 300


def test_a_long_case_does_not_hold_every_branch_at_once(tmp_path):
    arms = " ".join(f"WHEN string(n) LIKE '%{at:03}' THEN n + {at}" for at in range(1000))
    query = f"SELECT sum(CASE {arms} END) FROM {NUMBERS} t"
    expected = sum(n + n % 1000 for n in range(100, 20_000))
    assert peak_megabytes(query, expected, tmp_path) < 300


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2147483647 - {0} + n", lambda n: 2147483647),
        ("array(n, {0})", lambda n: [n, n]),
        ("CAST(n AS DECIMAL(9, 1)) * {0}", lambda n: n * n),
    ],
)
def test_a_long_case_runs_only_the_branch_that_a_row_takes(con, value, expected):
    arms = " ".join(f"WHEN n <= {at} THEN {value.format(at)}" for at in range(100))
    query = f"SELECT if(n % 7 > 0, CASE {arms} END, NULL) FROM {NUMBERS} t WHERE n < 120 ORDER BY n"
    values = [value for (value,) in con.sql(query).fetchall()]
    assert values == [expected(n) if n % 7 and n < 100 else None for n in range(120)]


def test_a_commit_does_not_look_at_each_tables_folder(session, monkeypatch):
    for number in range(60):
        session.execute(f"CREATE TABLE t{number} (n INT)")
    looked_at, is_link = set(), os.path.islink
    monkeypatch.setattr(os.path, "islink", lambda path: looked_at.add(path) or is_link(path))
    session.execute("INSERT INTO t0 VALUES (1)")
    assert len(looked_at) < 30


def test_plain_columns_are_inferred_without_a_query_each(session, tmp_path, monkeypatch):
    rows = [[f"c{at}" for at in range(300)], *([str(n), f"{n}.5", "true"] * 100 for n in range(9))]
    (path := tmp_path / "wide.csv").write_text("".join(f"{','.join(row)}\n" for row in rows))
    queries, select = [], pl.DataFrame.select
    monkeypatch.setattr(
        pl.DataFrame, "select", lambda *given, **named: queries.append(1) or select(*given, **named)
    )
    session.execute(f"CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{path}'")
    assert len(queries) < 100
    assert (
        next(session.execute("SELECT sum(c297 + c298) FROM t WHERE c299").frames()).item() == 76.5
    )
