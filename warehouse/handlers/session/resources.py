"""ADD, LIST and DELETE of the files and archives that scripts and functions may use."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from warre.core.errors import SemanticError, StorageError
from warre.handlers.dispatch import handle
from warre.result import Result
from warre.session import Session
from warre.sql.statements.nodes import AddResource, DeleteResource, ListResources
from warre.user_paths import absolute_path


@handle.register
def add_resource(statement: AddResource, session: Session) -> Result:
    match statement.kind:
        case "file":
            session.resources[:] = with_files(statement.paths, session)
        case "jar":
            session.warn(
                "ADD JAR is ignored: Warre runs no Java, and has the usual SerDes built in"
            )
        case "archive":
            unpacked = dict(_unpacked(text, session) for text in statement.paths)
            session.resources[:] = with_files(list(unpacked), session)
            session.archives |= unpacked
    return Result()


@handle.register
def list_resources(statement: ListResources, session: Session) -> Result:
    return Result.of_text(["resource"], [[path] for path in _chosen(statement, session).values()])


@handle.register
def delete_resource(statement: DeleteResource, session: Session) -> Result:
    """Takes files off the session's list. The files themselves stay."""
    for path in _chosen(statement, session):
        session.resources.remove(path)
    return Result()


def with_files(texts: Sequence[str], session: Session) -> list[str]:
    """The session's files and these. A script finds each by its name, so names are unique."""
    by_name = {os.path.basename(path): path for path in session.resources}
    for path in map(absolute_path, texts):
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise StorageError(f"cannot add {path}: there is no such file or folder")
        earlier = by_name.pop(os.path.basename(path), path)
        if earlier != path:
            session.warn(f"{path} replaces the added file of the same name, {earlier}")
        by_name[os.path.basename(path)] = path
    return list(by_name.values())


def _unpacked(text: str, session: Session) -> tuple[str, str]:
    """A new folder of the archive's files, and its path. `path#name` names the folder."""
    from warre.exec.scripts.archives import unpack

    archive, name = absolute_path(text), ""
    if "#" in text and not os.path.exists(archive):
        path, _, name = text.rpartition("#")
        archive = absolute_path(path)
    if not os.path.isfile(archive):
        raise StorageError(f"cannot add {archive}: there is no such file")
    if name in (".", "..") or "/" in name:
        raise SemanticError(f"what follows # is a name for the archive's folder, unlike {name!r}")
    parent = tempfile.mkdtemp(prefix="archive-", dir=session.store.scratch_folder())
    folder = Path(parent, name or os.path.basename(archive))
    unpack(Path(archive), folder, session.cancellation)
    return str(folder), archive


def _chosen(statement: ListResources | DeleteResource, session: Session) -> dict[str, str]:
    """The resources that the statement means, each with the path that was added."""
    named = set(map(absolute_path, statement.paths))
    added = {path: session.archives.get(path, path) for path in session.resources}
    return {
        path: source
        for path, source in added.items()
        if statement.kind == ("archive" if path in session.archives else "file")
        and (not named or source in named or os.path.basename(path) in statement.paths)
    }
