"""The command, from its start to its end, beside a Python that only imports its two libraries."""

import os
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.bench import Bench, Contender, Query


def prepare(bench: Bench) -> list[Query]:
    command = Path(sysconfig.get_path("scripts"), "warre")
    ours = partial(output_of, command, "--warehouse", bench.scratch / "started", "-e", "select 1")
    bare = partial(output_of, sys.executable, "-c", "import polars, sqlglot; print(1)")
    return [Query("select_1", Contender("Warre", ours), Contender("import polars, sqlglot", bare))]


def output_of(*command: str | Path) -> pa.Table:
    """The program has its bytecode, as an installed package does."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return pa.table({"output": [subprocess.check_output(command, env=environment)]})
