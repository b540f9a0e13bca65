"""Serializes a stage and its tasks for a worker, and deserializes them there."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cloudpickle

from warre.core.errors import ShuffleLost
from warre.exec.cluster import scratch
from warre.exec.cluster.added_files import AddedFiles, on_worker
from warre.exec.cluster.shuffle_index import StoredShare
from warre.exec.python.serdes import ParserName
from warre.exec.shuffle.writer import Partitioner
from warre.exec.stages import Task
from warre.sql.expr.nodes import Call
from warre.sql.plan.nodes import Plan, Script, Write
from warre.storage.interface.sink import TableWriter
from warre.udfs.python.functions import Code

_LARGEST_THROUGH_SCHEDULER = 64 << 10
_STAGES_KEPT_UNPACKED = 4

SendFiles = Callable[[tuple[str, ...]], AddedFiles]


@dataclass(frozen=True)
class StageTemplate:
    """What a stage's tasks have in common."""

    fragment: Plan
    partitioner: Partitioner | None
    parsers: Mapping[ParserName, Code]

    def packed(self, folder: scratch.Scratch, send_files: SendFiles) -> bytes | str:
        """Pickle the stage. A large pickle is written to scratch, and its URL is returned."""
        buffer = io.BytesIO()
        _Packer(buffer, send_files).dump(self)
        data = buffer.getvalue()
        return data if len(data) <= _LARGEST_THROUGH_SCHEDULER else folder.keep("stage", data)

    @property
    def writes(self) -> list[TableWriter]:
        return [node.writer for node in self.fragment.walk() if isinstance(node, Write)]

    def inputs_of(self, task: Task) -> dict[int, Any]:
        """The task's inputs by node position, since a node does not equal its unpickled copy."""
        nodes = enumerate(self.fragment.walk())
        own = {at: task.inputs[node] for at, node in nodes if node in task.inputs}
        return {
            at: it.for_worker() if isinstance(it, StoredShare) else it for at, it in own.items()
        }

    def task(self, number: int, inputs: Mapping[int, Any]) -> Task:
        nodes = list(self.fragment.walk())
        by_node = {nodes[at]: source for at, source in inputs.items()}
        return Task(self.fragment, by_node, self.partitioner, number)


@dataclass(frozen=True)
class TaskRequest:
    """All that a worker needs for one task. `memory` is for its operators."""

    stage: bytes | str
    number: int
    seed: str  # of its random numbers, the same in every attempt
    inputs: Mapping[int, Any]
    scratch: scratch.Scratch
    memory: int
    scratch_size: int | None
    file_settings: Mapping[str, str]
    topic: str  # of the events in which it reports
    seconds_between_reports: float


@lru_cache(_STAGES_KEPT_UNPACKED)
def unpacked(stage: bytes | str, local_folder: Path) -> StageTemplate:
    if isinstance(stage, str):
        if not scratch.is_present(stage):
            raise ShuffleLost(f"the stage's file {stage} was lost")
        with scratch.open_file(stage) as file:
            stage = bytes(file.read())
    template: StageTemplate = _Unpacker(io.BytesIO(stage), local_folder).load()
    return template


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Plans hold closures, which only cloudpickle can send."""

    def __init__(self, file: io.BytesIO, send_files: SendFiles) -> None:
        super().__init__(file)
        self._send_files = send_files

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Call):  # the hash that it keeps is true only in this process
            return Call, (value.name, value.arguments, value.type, value.implementation)
        if isinstance(value, Code | Script):
            added = self._send_files(value.resources) if value.resources else None
            return _arrived, (type(value), vars(value), added)
        return super().reducer_override(value)


def _arrived(
    kind: type[Code | Script], fields: dict[str, Any], added: AddedFiles | None, folder: Path
) -> Code | Script:
    return on_worker(kind(**fields), added.copies_in(folder) if added else None)


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, local_folder: Path) -> None:
        super().__init__(file)
        self._local_folder = local_folder

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(found, folder=self._local_folder) if found is _arrived else found
