"""A version of a table: how one is found, and its state, which is kept between statements."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from warre.catalog.model import Table
from warre.core.errors import FileChanged, StorageError
from warre.storage.fs import filesystem
from warre.storage.lake.base import LakeAccess
from warre.storage.lake.delta.live_files import LiveFiles
from warre.storage.lake.delta.log import Log, commit_path, log_folder, naming_damage
from warre.storage.lake.delta.replay import Replay
from warre.storage.lake.delta.schema import check_protocol, schema_of
from warre.storage.lake.splits import listed_file

_STATES_KEPT = 32


@dataclass(frozen=True)
class DeltaVersion:
    """`identity` is that of its `last` log file, since a table may be deleted and made again."""

    location: str
    number: int
    last: str
    identity: Hashable


@dataclass(frozen=True)
class State:
    table_id: str
    comment: str | None
    properties: Mapping[str, str]
    files: LiveFiles
    log_paths: list[str] = field(repr=False)


_STATES: OrderedDict[DeltaVersion, State] = OrderedDict()
_LATEST: dict[str, DeltaVersion] = {}
_LOCK = threading.Lock()


def log_of(table: Table, access: LakeAccess) -> Log:
    access.allowed(log_folder(table.location), table)
    return Log.of(table.location)


def latest_version(table: Table, access: LakeAccess) -> tuple[DeltaVersion, State]:
    """A log may be long, so it is not listed while the last known commit is still the last."""
    known = _LATEST.get(table.location)
    if known and _is_latest(known, table, access) and (state := _kept(known, table, access)):
        return known, state
    log = log_of(table, access)
    version, state = numbered_version(log, log.latest, table, access)
    _LATEST[table.location] = version
    return version, state


def numbered_version(
    log: Log, number: int, table: Table, access: LakeAccess
) -> tuple[DeltaVersion, State]:
    last = log.segment(number).last
    version = DeltaVersion(table.location, number, last, _identity(last, table, access))
    return version, _kept(version, table, access) or _replayed(version, log, table, access)


def state_of(version: DeltaVersion, table: Table, access: LakeAccess) -> State:
    if state := _kept(version, table, access):
        return state
    state = _replayed(version, log_of(table, access), table, access)
    if state.files.schema.columns != table.all_columns:
        raise FileChanged(f"{table.location} was replaced while the query ran; run it again")
    return state


def _is_latest(version: DeltaVersion, table: Table, access: LakeAccess) -> bool:
    """Old commits are cleaned up in order, so the next cannot be gone while this one is there."""
    following = access.allowed(commit_path(table.location, version.number + 1), table)
    with suppress(StorageError):
        is_last = version.last.endswith(".json") and not filesystem.exists(following)
        return is_last and _identity(version.last, table, access) == version.identity
    return False


def _identity(path: str, table: Table, access: LakeAccess) -> Hashable:
    return listed_file(access.allowed(path, table), table).version


def _kept(version: DeltaVersion, table: Table, access: LakeAccess) -> State | None:
    with _LOCK:
        if state := _STATES.get(version):
            _STATES.move_to_end(version)
    for path in state.log_paths if state and access.check_path else ():
        access.allowed(path, table)  # it may have been read for someone with other rights
    return state


def _replayed(version: DeltaVersion, log: Log, table: Table, access: LakeAccess) -> State:
    replay = Replay(table.location, lambda path: access.allowed(path, table))
    replay.run(log.segment(version.number))
    with naming_damage(log_folder(table.location)):
        protocol, metadata = replay.protocol, replay.metadata
        if not (protocol and metadata):
            raise ValueError("it has no protocol, or no metadata")
        check_protocol(protocol, table.location)
        schema = schema_of(metadata, protocol, table.location)
        properties = {
            k: v for k, v in (metadata.get("configuration") or {}).items() if v is not None
        }
        files = LiveFiles.of(replay.live_files(), schema)
        comment = metadata.get("description")
        state = State(metadata["id"], comment, properties, files, replay.paths_read)
    with _LOCK:
        _STATES[version] = state
        while len(_STATES) > _STATES_KEPT:
            _STATES.popitem(last=False)
    return state
