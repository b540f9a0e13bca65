import json
import os
from dataclasses import asdict, replace

import polars as pl

from warre.core.context import Meter
from warre.display.progress import progress_lines


def test_rows_move_during_one_task_and_stages_name_their_inputs(session, tmp_path, monkeypatch):
    (tmp_path / "t").mkdir()
    rows = pl.DataFrame({"n": range(1_000_000)})
    rows.write_parquet(tmp_path / "t/a.parquet", compression="uncompressed", row_group_size=100_000)
    session.execute(f"CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/t'")
    assert session.progress() == ()

    seen, add = [], Meter.add

    def add_and_look(meter, batch):
        add(meter, batch)
        seen.append(session.progress()[0])

    monkeypatch.setattr(Meter, "add", add_and_look)
    session.execute("SET mapreduce.job.reduces=1")
    list(session.execute("SELECT n % 3, count(*) FROM t GROUP BY n % 3").frames())
    early = min(seen, key=lambda stage: stage.rows_seen)
    assert (early.state, early.tasks_done) == ("running", 0)
    assert 0 < early.rows_seen < 1_000_000
    assert early.bytes_seen > 0

    scan, total = session.progress()
    assert (scan.state, scan.tasks_done, scan.rows_seen) == ("ended", scan.tasks, 1_000_000)
    assert (scan.outline.title, scan.counters["files read"]) == ("scan t, aggregate", 1)
    assert ([edge.stage for edge in total.outline.inputs], total.rows_out) == ([scan.id], 3)
    assert json.loads(json.dumps(asdict(total)))["outline"]["role"] == "reduce"


def test_a_small_window_shows_the_stages_that_run(session):
    list(session.execute("SELECT 1").frames())
    [stage] = session.progress()
    stage = replace(stage, outline=replace(stage.outline, title="scan \x1b" + "t" * 99))
    running = replace(stage, state="running", tasks=4, rows_seen=12_500, bytes_seen=3_200_000)
    stages = (running, *(replace(stage, id=number) for number in range(2, 9)))
    assert progress_lines(stages, 0, os.terminal_size((52, 5))) == [
        "⠋  1 scan \\x1btttt…    1/4 tasks 12.5k rows  3.2 MB",
        "✓  8 scan \\x1btttt…    1/1 tasks     1 rows     4 B",
        "  0.0 s, 6 more stages. Ctrl-C cancels.",
    ]
