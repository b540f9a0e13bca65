"""What a workload is given, and what it gives back."""

from __future__ import annotations

import os
import pkgutil
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

import warre
from benchmarks import workloads

WORKLOADS = {
    module.name.rpartition(".")[2]: module.name
    for module in pkgutil.walk_packages(workloads.__path__, f"{workloads.__name__}.")
    if not module.ispkg
}


class SkipWorkload(Exception):
    """The workload cannot run here, for the reason given."""


@dataclass(frozen=True)
class Contender:
    """One way to do a query's work. `reset` comes before each run, and is not timed."""

    name: str
    run: Callable[[], pa.Table | None]
    reset: Callable[[], object] = lambda: None
    writes_to: Path | None = None


@dataclass(frozen=True)
class Query:
    """One job, in the best words for each engine. Text is SQL, for Warre or for DuckDB.

    A write is judged by `summary`, which is given each contender's folder. `same_answer` is
    false where the peer has other data, and `weighs_memory` where other processes do the work.
    The times of the `others` are shown too, and enter no ratio.
    """

    name: str
    warre: str | Contender
    peer: str | Contender
    summary: Callable[[Path], pa.Table] | None = None
    same_answer: bool = True
    weighs_memory: bool = True
    others: tuple[Contender, ...] = ()


@dataclass(frozen=True)
class Setup:
    """All that another process needs to make the same bench."""

    data_root: Path
    query_root: Path | None = None
    scale: float = 1
    settings: Mapping[str, str] = field(default_factory=dict)
    with_spark: bool = False
    replans: bool = False

    @contextmanager
    def bench(self) -> Iterator[Bench]:
        settings = {"warre.cache": "off", **self.settings}
        with (
            TemporaryDirectory(prefix="warre-benchmark-") as scratch,
            warre.connect(Path(scratch, "warehouse"), settings) as ours,
            duckdb.connect() as theirs,
            ExitStack() as cleanup,
        ):
            theirs.execute("SET parquet_metadata_cache=true")  # Warre keeps footers too
            theirs.execute("SET enable_progress_bar=false")
            theirs.execute(f"SET temp_directory={quoted(Path(scratch, 'duckdb'))}")
            yield Bench(ours, theirs, Path(scratch), self, cleanup)


@dataclass(frozen=True)
class Bench:
    """Both engines, each with no tables yet."""

    warre: warre.Connection
    duckdb: duckdb.DuckDBPyConnection
    scratch: Path
    setup: Setup
    cleanup: ExitStack

    def prepare(self, workload: str) -> list[Query]:
        return import_module(WORKLOADS[workload]).prepare(self)

    def scaled(self, rows: int) -> int:
        return max(1, round(rows * self.setup.scale))

    def contenders(self, query: Query) -> tuple[Contender, Contender]:
        ours, theirs = query.warre, query.peer
        return (
            self.in_warre(ours) if isinstance(ours, str) else ours,
            self.in_duckdb(theirs) if isinstance(theirs, str) else theirs,
        )

    def in_warre(self, text: str, name: str = "Warre", before: tuple[str, ...] = ()) -> Contender:
        # Warre keeps a plan by its text and first line. A comment before the text changes neither.
        texts = ("\n" * run + text for run in count()) if self.setup.replans else repeat(text)
        return Contender(
            name,
            lambda: self.warre.sql(next(texts)).to_arrow(),
            lambda: [self.warre.sql(statement).fetchall() for statement in before],
        )

    def in_duckdb(self, text: str) -> Contender:
        return Contender("DuckDB", lambda: self.duckdb.sql(text).to_arrow_table())

    def insert_by_warre(self, table: str, definition: str, insert: str) -> Contender:
        """Each run fills a new table."""
        folder = self.scratch / "warehouse" / table

        def reset() -> None:
            self.warre.sql(f"DROP TABLE IF EXISTS {table} PURGE")
            self.warre.sql(f"CREATE TABLE {table} {definition}")
            os.sync()

        return Contender("Warre", self.in_warre(insert).run, reset, folder)

    def copy_by_duckdb(self, query: str, file_name: str = "", options: str = "") -> Contender:
        """Its files are synced, as Warre's are, in the fastest way: by one call for them all."""
        folder = self.scratch / "copied"

        def reset() -> None:
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            os.sync()

        def run() -> None:
            target = quoted(folder / file_name)
            self.duckdb.execute(f"COPY ({query}) TO {target} (FORMAT parquet{options})")
            os.sync()

        return Contender("DuckDB", run, reset, folder)

    def data_set(self, name: str, generate: Callable[[Path], object]) -> Path:
        """The folder of a data set, which is generated once for each scale and kept."""
        name += "" if self.setup.scale == 1 else f"-x{self.setup.scale:g}"
        folder = _folder_named(name, self.setup.data_root)
        if not folder.exists():
            print(f"Generating {folder}", flush=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as unfinished:
                files = Path(unfinished, name)
                files.mkdir()
                generate(files)
                files.rename(folder)
        return folder

    def query_texts(self, name: str) -> dict[str, str]:
        """The .sql files of a set of queries that the project does not ship, by their stems."""
        root = self.setup.query_root
        paths = root and sorted(_folder_named(name, root).glob("*.sql"))
        if not paths:
            raise SkipWorkload(f"pass --queries DIR, where DIR/{name} holds q01.sql and the rest")
        return {path.stem: path.read_text() for path in paths}

    def add_parquet_table(self, path: Path) -> None:
        """Make a file a table of both engines, in Warre's current database."""
        view = self.duckdb.read_parquet(str(path)).create_view(path.stem)
        types = (_HIVE_TYPES.get(str(type_), type_) for type_ in view.types)
        columns = ", ".join(map("`{}` {}".format, view.columns, types))
        self.warre.sql(
            f"CREATE EXTERNAL TABLE `{path.stem}` ({columns}) STORED AS PARQUET LOCATION ?",
            [str(path)],
        )


_HIVE_TYPES = {"VARCHAR": "STRING", "INTEGER": "INT", "TIME": "STRING"}


def quoted(path: Path) -> str:
    """A path as a literal of DuckDB's."""
    return str(duckdb.ConstantExpression(str(path)))


def _folder_named(name: str, root: Path) -> Path:
    return root if root.name == name else root / name
