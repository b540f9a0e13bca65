"""Reads and writes folders of files as a task does, with no metastore and no SQL."""

import pickle
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from warre.catalog.model import Partition, Table, TableColumn, TableKind, TableName
from warre.core.context import MemoryBudget, TaskContext
from warre.core.types.data_types import polars_type
from warre.core.types.names import parse_type
from warre.storage.formats.registry import TEXT
from warre.storage.fs.files import DataFile
from warre.storage.interface.scans import ScanRequest, SplitSizing
from warre.storage.read.snapshot import FileSnapshot
from warre.storage.tables.files import PartitionFiles, TableFiles
from warre.storage.write.writer import FileWriter

MEMORY = 1 << 30


def make_table(folder, columns, format=TEXT, partitioned_by=None, properties=None):
    """`columns` and `partitioned_by` map names to the text of their types."""
    every = [
        TableColumn(number, name, parse_type(type_name))
        for number, (name, type_name) in enumerate((columns | (partitioned_by or {})).items(), 1)
    ]
    return Table(
        "table-id",
        TableName("default", "t"),
        TableKind.EXTERNAL,
        tuple(every[: len(columns)]),
        tuple(every[len(columns) :]),
        str(folder),
        replace(format, properties=properties or {}),
    )


def make_context(folder, memory=MEMORY):
    return TaskContext(MemoryBudget(memory), memory, Path(folder))


def listed(path):
    status = Path(path).stat()
    return DataFile(str(path), status.st_size, (status.st_dev, status.st_ino), status.st_mtime_ns)


def partition_files(table, paths, values=()):
    partition = Partition(values, table.location, table.format, table.columns)
    return PartitionFiles(partition, tuple(map(listed, paths)))


class Scan:
    """Plans its splits at once, and reads them when asked. By default it takes the whole folder."""

    def __init__(self, table, partitions=None, *, names=None, split_size=None, **options):
        if partitions is None:
            partitions = [partition_files(table, sorted(Path(table.location).iterdir()))]
        by_name = {column.name: column for column in table.all_columns}
        columns = {name: by_name[name] for name in names or by_name}
        if retired := options.get("retired"):
            partitions = [
                PartitionFiles(each.partition, tuple(f.followed_into(retired) for f in each.files))
                for each in partitions
            ]
        self.files = TableFiles(table, tuple(partitions), len(partitions))
        self.request = ScanRequest(table, columns, options.get("bounds", ()))
        self.context = make_context(table.location, options.get("memory", MEMORY))
        sizing = SplitSizing(self.context.working_memory, split_size)
        splits = FileSnapshot(self.files).splits(self.request, sizing)
        self.splits = pickle.loads(pickle.dumps(splits))

    def lazy(self):
        return [split.read(self.request, self.context) for split in self.splits]

    def frame(self):
        schema = {name: polars_type(column.type) for name, column in self.request.columns.items()}
        frames = [pl.DataFrame(schema=schema), *(rows.collect() for rows in self.lazy())]
        assert all(frame.schema == schema for frame in frames)
        return pl.concat(frames)

    def rows(self):
        return self.frame().rows()

    @property
    def rejects(self):
        """The name of the file, the first line, the count and the reason of each."""
        return [
            (Path(reject.path).name, reject.line, reject.count, reject.reason)
            for reject in self.context.counters.rejects
        ]


def frame_for(table, rows, static=0):
    columns = table.columns + table.partition_columns[static:]
    return pl.DataFrame(
        [
            pl.Series(f"c{place}", [row[place] for row in rows], polars_type(column.type))
            for place, column in enumerate(columns)
        ]
    )


def write(table, rows, static_values=(), context=None):
    if isinstance(rows, list):
        rows = frame_for(table, rows, len(static_values))
    writer = FileWriter(table, table.location, static_values)
    return writer.stage(rows.lazy(), context or make_context(table.location))


def counted(con, query, counter):
    """The total of one of the counters that EXPLAIN ANALYZE shows."""
    plan = "\n".join(line for (line,) in con.sql(f"EXPLAIN ANALYZE {query}").fetchall())
    return sum(int(n.replace(",", "")) for n in re.findall(rf"{counter}: ([\d,]*\d)", plan))
