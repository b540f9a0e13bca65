"""A move is a copy and a delete, except on HDFS, which renames. Each step here can be repeated."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import filterfalse

from warre.core.errors import StorageError, TransientIOError
from warre.storage.fs.base import FileStatus, Moves, Outcome
from warre.storage.fs.fence import NO_FENCE, Fence
from warre.storage.fs.objects import keys
from warre.storage.fs.objects.clients import is_hdfs
from warre.storage.fs.paths import STATE_FOLDER, free_path, is_in_private_folder, witness_in

_SAMPLE_SIZE = 64 << 10


def make_linked_folder(link: str, parent: str) -> None:
    """The link comes first, so that a crash leaves no folder that nothing points to."""
    folder = f"{parent}/{STATE_FOLDER}-{os.path.basename(link)}"
    os.symlink(folder, link)
    if is_hdfs(folder):
        keys.make_closed_folder(folder)
    keys.touch(witness_in(folder))


def apply(moves: Moves, fence: Fence) -> Outcome:
    """An old object that the store refuses to give up is left behind, and the rest goes on."""
    commit_ns = _commit_time(moves.witnesses)
    left, refusals = Moves(witnesses=moves.witnesses), []

    def take_away(source: str, copy: str | None = None) -> None:
        target = moves.retirements.get(source, copy)
        try:
            retire(source, target, math.inf if copy else commit_ns, fence)
        except TransientIOError:
            raise
        except StorageError as error:
            refusals.append(error.message)
            if target and not copy:
                left.retirements[source] = target
            else:
                left.deletions.append(source)

    def bring(source: str) -> FileStatus | None:
        fence.check()
        if is_hdfs(source):
            return _rename_into_table(source, moves.arrivals[source])
        arrived = deliver(source, moves.arrivals[source])
        if arrived and not is_in_private_folder(source):
            take_away(source, copy=arrived.path)
        return arrived

    keys.concurrently(_keep_folder, _folders_to_mark(moves))
    keys.concurrently(take_away, [*moves.retirements, *moves.deletions])
    arrived = list(filter(None, keys.concurrently(bring, moves.arrivals)))
    emptied = set(filter(is_hdfs, moves.emptied_folders)) - set(moves.new_folders)
    for folder in sorted(emptied, reverse=True):
        fence.check()
        with suppress(StorageError):  # it is not empty
            keys.delete(folder)
    return Outcome(arrived, left if refusals else Moves(), refusals)


def _folders_to_mark(moves: Moves) -> set[str]:
    """A folder that may end up with no object would vanish without a marker."""
    loaded = filterfalse(is_in_private_folder, moves.arrivals)
    losing = set(map(os.path.dirname, (*moves.retirements, *moves.deletions, *loaded)))
    return (losing | set(moves.new_folders)) - set(map(os.path.dirname, moves.arrivals.values()))


def _keep_folder(url: str) -> None:
    try:
        keys.make_folder(url)
    except TransientIOError:
        raise
    except StorageError:  # no row depends on a marker
        pass


def _commit_time(private_folders: Iterable[str]) -> float:
    """When the commit was made, by the store's clock, read from its witness objects.

    A missing one is an error: on a wrong endpoint, every file would seem already moved.
    """
    times = []
    for folder in private_folders:
        if not (witness := keys.look_up(witness_in(folder))):
            raise StorageError(
                f"{witness_in(folder)} is missing; check the endpoint and the credentials, or, "
                "if it was deleted, put an empty object there"
            )
        times.append(witness.modified_ns)
    return max(times, default=math.inf)


def retire(
    source: str, target: str | None, commit_ns: float = math.inf, fence: Fence = NO_FENCE
) -> None:
    """Move an object into the trash, or with no target delete it. A newer one at its key stays."""
    original = keys.look_up(source)
    if not original or original.modified_ns > commit_ns + keys.CLOCK_MARGIN_NS:
        return
    fence.check()
    if target and is_hdfs(source):
        if not keys.look_up(target):
            keys.rename(source, target)
        return
    if target:
        copy = keys.look_up(target)
        if copy and not _is_copy(copy, original):
            return
        _finish_copy(original, target, copy)
        if keys.look_up(source) != original:  # another program wrote to it during the copy
            return
        fence.check()
    keys.delete(source)


def deliver(source: str, target: str) -> FileStatus | None:
    """Copy an object into a table, replacing none. None if the source is no longer that object."""
    if not (original := keys.look_up(source)):
        return None
    found: dict[str, FileStatus | None] = {}

    def is_taken(path: str) -> bool:
        key = found[path] = keys.look_up(path)
        return key is not None and not _is_copy(key, original)

    if is_in_private_folder(source):
        target = free_path(target, is_taken)
    elif is_taken(target):  # once a user's file has moved in, one at its key is a new file
        return None
    _finish_copy(original, target, found[target])
    return keys.look_up(target)


def _rename_into_table(source: str, target: str) -> FileStatus | None:
    """As `deliver`. A staged file that has gone was moved by an earlier attempt."""
    is_staged, present = is_in_private_folder(source), keys.look_up(target)
    if not (original := keys.look_up(source)):
        return present if is_staged else None
    if present and not is_staged:
        return None
    if present:
        target = free_path(target, lambda path: keys.look_up(path) is not None)
    keys.rename(source, target)
    return original._replace(path=target)


def _finish_copy(original: FileStatus, target: str, begun: FileStatus | None) -> None:
    if begun is None or begun.size < original.size:
        keys.copy(original.path, target, original.size)


def _is_copy(key: FileStatus, original: FileStatus) -> bool:
    """Whether it is what an earlier attempt made of `original`, whole or cut short."""
    if key.is_folder or key.size > original.size or key.modified_ns < original.modified_ns:
        return False
    size = min(key.size, _SAMPLE_SIZE)
    return all(
        keys.read(key.path, start, size) == keys.read(original.path, start, size)
        for start in {0, key.size - size}
    )
