"""Blocks of rows between stages: in memory while the budget allows, and then on disk."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import polars as pl

from warre.core import forks
from warre.core.context import TaskContext
from warre.core.frames.ipc import detached, write_stream
from warre.core.frames.sizes import size_of
from warre.core.frames.streams import lazy_in_batches
from warre.core.scratch_budget import ScratchBudget
from warre.exec.shuffle.shares import Share, runs_within


class Block(Protocol):
    """`size` is what its rows take in memory."""

    @property
    def rows(self) -> int: ...

    @property
    def size(self) -> int: ...

    def load(self) -> pl.DataFrame: ...


class BlockKeeper(Protocol):
    def keep_partitions(self, pieces: Mapping[int, pl.DataFrame]) -> Mapping[int, Block]: ...


class SpillFile:
    """One task's spilled blocks, as Arrow IPC. It is deleted when its last block is freed."""

    def __init__(self, folder: Path, disk: ScratchBudget) -> None:
        descriptor, name = tempfile.mkstemp(prefix="shuffle-", suffix=".arrow", dir=folder)
        os.close(descriptor)
        self.path = Path(name)
        self._disk = disk
        self._lengths: list[int] = []
        forks.finalize(self, partial(_remove, self.path, disk, self._lengths))

    def append(self, frame: pl.DataFrame) -> SpilledBlock:
        """Writes straight to the file, since glibc keeps freed buffers in per-thread arenas."""
        size = size_of(frame)
        self._disk.reserve(size, self.path.parent)
        with self.path.open("ab") as file:
            offset = file.tell()
            write_stream(frame, file)
            length = file.tell() - offset
        self._disk.release(size - length)
        self._lengths.append(length)
        return SpilledBlock(self, offset, length, frame.height, size)


def _remove(path: Path, disk: ScratchBudget, lengths: Sequence[int]) -> None:
    path.unlink(missing_ok=True)
    disk.release(sum(lengths))


@dataclass(frozen=True, eq=False)
class MemoryBlock:
    frame: pl.DataFrame
    rows: int
    size: int

    def load(self) -> pl.DataFrame:
        return self.frame


@dataclass(frozen=True, eq=False)
class SpilledBlock:
    """`length` is what the rows take in the file."""

    file: SpillFile
    offset: int
    length: int
    rows: int
    size: int

    def load(self) -> pl.DataFrame:
        with self.file.path.open("rb") as file:
            file.seek(self.offset)
            return pl.read_ipc_stream(file.read(self.length))


class BlockStore:
    """Makes one task's blocks."""

    def __init__(self, context: TaskContext) -> None:
        self._context = context
        self._spill_file: SpillFile | None = None

    def keep(self, frame: pl.DataFrame) -> Block:
        return self.keep_together([frame])[0]

    def keep_partitions(self, pieces: Mapping[int, pl.DataFrame]) -> Mapping[int, Block]:
        return dict(zip(pieces, self.keep_together(list(pieces.values())), strict=True))

    def keep_together(self, frames: Sequence[pl.DataFrame]) -> list[Block]:
        """All in memory or all spilled: slices share string buffers, so one would pin them all."""
        sizes, memory = list(map(size_of, frames)), self._context.memory
        if not memory.try_reserve(sum(sizes)):
            return list(map(self._spill, frames))
        blocks: list[Block] = []
        for frame, size in zip(frames, sizes, strict=True):
            blocks.append(MemoryBlock(frame, frame.height, size))
            weakref.finalize(blocks[-1], memory.release, size)
        return blocks

    def _spill(self, frame: pl.DataFrame) -> Block:
        self._spill_file = self._spill_file or SpillFile(self._context.scratch, self._context.disk)
        spilled = self._spill_file.append(frame)
        self._context.counters.add("bytes spilled", spilled.length)
        return spilled


@dataclass(frozen=True)
class Blocks(Share):
    """Rows in order, as a task reads them."""

    schema: pl.Schema
    blocks: Sequence[Block] = ()

    @property
    def rows(self) -> int:
        return sum(block.rows for block in self.blocks)

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    @property
    def block_count(self) -> int:
        return len(self.blocks)

    def frames(self) -> Generator[pl.DataFrame]:
        return (block.load() for block in self.blocks)

    @property
    def is_in_memory(self) -> bool:
        return all(isinstance(block, MemoryBlock) for block in self.blocks)

    def renamed(self, names: Sequence[str]) -> Blocks:
        """The same blocks with new column names, without copying. They must be in memory."""
        new_names = dict(zip(self.schema, names, strict=False))  # a filler keeps its name
        blocks = [MemoryBlock(b.load().rename(new_names), b.rows, b.size) for b in self.blocks]
        schema = {new_names.get(name, name): dtype for name, dtype in self.schema.items()}
        return Blocks(pl.Schema(schema), blocks)

    def cut(self, size: int) -> list[Blocks]:
        runs = runs_within([block.size for block in self.blocks], size)
        return [Blocks(self.schema, self.blocks[run]) for run in runs]

    def followed_by(self, others: Sequence[Blocks]) -> Blocks:
        return Blocks(self.schema, [block for part in (self, *others) for block in part.blocks])

    def lazy(self) -> pl.LazyFrame:
        if not self.blocks:
            return pl.LazyFrame(schema=self.schema)
        if self.is_in_memory:
            return pl.concat(self.frames(), rechunk=False).lazy()
        return lazy_in_batches(self.frames, self.schema)


def with_own_strings(rows: pl.DataFrame) -> pl.DataFrame:
    """Copies the strings, which as views would keep their whole source buffers alive."""
    names = [name for name, dtype in rows.schema.items() if dtype == pl.String]
    if names:
        rows = rows.with_columns(pl.concat_str(pl.col(name), pl.lit("")) for name in names)
    return rows


def with_own_nested_values(rows: pl.DataFrame) -> pl.DataFrame:
    """The same for arrays, maps and structs, at several times the cost."""
    names = [name for name, dtype in rows.schema.items() if dtype.is_nested()]
    return rows.with_columns(detached(rows.select(names))) if names else rows
