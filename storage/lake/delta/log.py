"""The files of a table's log, and which of them make up a version."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import polars as pl

from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.storage.fs import filesystem
from warre.storage.fs.disk import os_errors
from warre.storage.lake.metadata import read_whole

Action = dict[str, Any]
"""A line of a commit. Its one key is the kind, such as `add`."""

_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(
    r"(?P<version>\d{20})\.checkpoint"
    r"(\.parquet|\.\d{10}\.(?P<parts>\d{10})\.parquet|\.[0-9a-fA-F-]{36}\.(json|parquet))"
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:/", re.IGNORECASE)


@dataclass(frozen=True)
class Segment:
    """The paths of a checkpoint's parts, if there is one, and of the commits since."""

    checkpoint: tuple[str, ...]
    commits: tuple[str, ...]

    @property
    def last(self) -> str:
        return (*self.checkpoint, *self.commits)[-1]


@dataclass(frozen=True)
class Log:
    """`_last_checkpoint` is not consulted, since a listing shows all that it could."""

    location: str
    commits: frozenset[int]
    checkpoints: dict[int, tuple[str, ...]]

    @classmethod
    def of(cls, location: str) -> Log:
        commits, parts = set(), defaultdict(list)
        with os_errors(f"list the log of {location}"):
            entries = filesystem.entries(log_folder(location))
        for entry in entries:
            if commit := _COMMIT.fullmatch(entry.name):
                commits.add(int(commit[1]))
            elif part := _CHECKPOINT.fullmatch(entry.name):
                count = int(part["parts"] or 1)
                parts[int(part["version"]), count, part["parts"] or entry.name].append(entry.path)
        whole = {at: tuple(paths) for (at, count, _), paths in parts.items() if len(paths) == count}
        if not (commits or whole):
            raise StorageError(
                f"{location} is not a Delta Lake table: it has no commit in a _delta_log folder"
            )
        return cls(location, frozenset(commits), whole)

    @property
    def latest(self) -> int:
        return max(*self.commits, *self.checkpoints, 0)

    @property
    def earliest(self) -> int:
        """The oldest version that a clean-up of the log has left readable."""
        return 0 if 0 in self.commits else min(self.checkpoints, default=0)

    def segment(self, version: int) -> Segment:
        if not self.earliest <= version <= self.latest:
            raise SemanticError(
                f"{self.location} has no version {version}; "
                f"its log has the versions {self.earliest} to {self.latest}"
            )
        start = max((at for at in self.checkpoints if at <= version), default=-1)
        numbers = range(start + 1, version + 1)
        if (missing := next((n for n in numbers if n not in self.commits), None)) is not None:
            raise StorageError(
                f"{commit_path(self.location, missing)} is missing, and version {version} needs it"
            )
        commits = tuple(commit_path(self.location, number) for number in numbers)
        return Segment(self.checkpoints.get(start, ()), commits)


def log_folder(location: str) -> str:
    return f"{location}/_delta_log"


def commit_path(location: str, version: int) -> str:
    return f"{log_folder(location)}/{version:020}.json"


def resolved(recorded: str, folder: str) -> str:
    """The path that a URI in the log stands for. Only `usable` checks it, once it is needed."""
    path = unquote(recorded)
    if recorded.startswith(("/", "file:")):
        return filesystem.recorded_path(path) or path
    return path if _SCHEME.match(recorded) else f"{folder}/{path}"


def usable(path: str) -> str:
    if (found := filesystem.recorded_path(path)) is None:
        raise Unsupported(f"the Delta log names {path!r}, which is on no filesystem of Warre's")
    return found


def read_actions(path: str) -> list[Action]:
    data = read_whole(path)
    with naming_damage(path):
        actions = [dict(json.loads(line)) for line in data.splitlines() if line.strip()]
    if not actions:
        raise StorageError(f"{path} is damaged: it is empty")
    return actions


@contextmanager
def naming_damage(path: str) -> Iterator[None]:
    """For code that takes the log's contents to be as the protocol says."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise StorageError(f"{path} is damaged: {cause.partition(chr(10))[0]}") from None
