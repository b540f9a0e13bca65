"""`warre demo`: from a raw log to partitioned Parquet and a Python function."""

from __future__ import annotations

from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.syntax import Syntax

from warre.command.sample_log import write_sample_log
from warre.core.settings import Settings
from warre.display.screen import Screen
from warre.display.terminal import Interrupts, report_warning
from warre.session import Session
from warre.sql.parser.script import split_script

_LINES = 30_000  # too few to compile the scanners for, which would stall a first run

_MODULE = """\
def device(agent: str) -> str:
    if "Bot" in agent or agent.startswith("curl"):
        return "robot"
    return "phone" if "Mobile" in agent else "desktop"
"""

_SQL_STEPS = {
    "An external table finds the log's columns, and reads it where it lies": """\
CREATE EXTERNAL TABLE access_log STORED AS LOG LOCATION 'logs';
SELECT ts, host, url, status FROM access_log LIMIT 3;""",
    "One statement turns it into Parquet, with a partition for each day": """\
CREATE TABLE hits PARTITIONED BY (dt) STORED AS PARQUET AS
SELECT host, url, status, bytes, agent, to_date(ts) AS dt FROM access_log;
SHOW PARTITIONS hits;""",
    "A query reads only the partitions and columns that it needs": """\
SELECT status, count(*) AS hits, count(DISTINCT host) AS visitors, sum(bytes) AS bytes
FROM hits WHERE dt = '2025-03-02'
GROUP BY status ORDER BY hits DESC;""",
}

_PYTHON_STEP = """\
ADD FILE agents.py;
CREATE TEMPORARY FUNCTION device AS 'agents.device';
SELECT device(agent) AS device, count(*) AS hits
FROM hits GROUP BY device(agent) ORDER BY hits DESC;"""


def run_tour(settings: Settings, interrupts: Interrupts) -> None:
    with (
        TemporaryDirectory(prefix="warre-demo-") as folder,
        chdir(folder),
        closing(Session(Path(folder, "warehouse"), settings, report_warning)) as session,
    ):
        screen = Screen(session, interrupts)
        console, screen.pager = screen.console, False
        session.activity.inform = partial(console.print, markup=False, highlight=False)

        def run(script: str) -> None:
            for statement in split_script(script):
                _show_code(console, f"{statement.text};", "mysql")
                screen.run(statement.text, statement.first_line)

        _show_log(console, Path("logs/access.log"))
        for title, script in _SQL_STEPS.items():
            _show_title(console, title)
            run(script)
        _show_title(console, "A Python function in agents.py becomes a SQL function")
        Path("agents.py").write_text(_MODULE)
        _show_code(console, _MODULE.rstrip(), "python")
        run(_PYTHON_STEP)
        _show_code(console, ".bar", "text")
        screen.chart("bar")
    console.print("\nThe scratch warehouse is gone. Run warre for a shell on your own.")


def _show_log(console: Console, path: Path) -> None:
    write_sample_log(path, _LINES)
    _show_title(console, f"{path} holds {_LINES:,} made-up lines like this one")
    with path.open() as log:
        _show_code(console, log.readline().rstrip(), "text")


def _show_title(console: Console, title: str) -> None:
    console.print()
    console.rule(title, align="left", style="yellow")


def _show_code(console: Console, code: str, language: str) -> None:
    console.print()
    highlighted = Syntax(code, language, theme="ansi_dark").highlight(code)
    highlighted.rstrip()
    console.print(highlighted, soft_wrap=True)
