"""ADD, LIST and DELETE of the files and archives that scripts and functions may use."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from warre.core.errors import SemanticError, StorageError
from warre.handlers.dispatch import handler
from warre.result import Result
from warre.sql.statements.nodes import AddResource, DeleteResource, ListResources
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode
from warre.user_paths import absolute_path


@handler
def add_resource(
    statement: AddResource, catalog: SessionCatalog, user_code: UserCode, activity: Activity
) -> Result:
    match statement.kind:
        case "file":
            user_code.resources[:] = user_code.with_files(statement.paths)
        case "jar":
            activity.warn(
                "ADD JAR is ignored: Warre runs no Java, and has the usual SerDes built in"
            )
        case "archive":
            unpacked = dict(_unpacked(text, catalog, activity) for text in statement.paths)
            user_code.resources[:] = user_code.with_files(list(unpacked))
            user_code.archives |= unpacked
    return Result()


@handler
def list_resources(statement: ListResources, user_code: UserCode) -> Result:
    return Result.of_text(["resource"], [[path] for path in _chosen(statement, user_code).values()])


@handler
def delete_resource(statement: DeleteResource, user_code: UserCode) -> Result:
    """Takes files off the session's list. The files themselves stay."""
    for path in _chosen(statement, user_code):
        user_code.resources.remove(path)
    return Result()


def _unpacked(text: str, catalog: SessionCatalog, activity: Activity) -> tuple[str, str]:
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
    parent = tempfile.mkdtemp(prefix="archive-", dir=catalog.store.scratch_folder())
    folder = Path(parent, name or os.path.basename(archive))
    unpack(Path(archive), folder, activity.cancellation)
    return str(folder), archive


def _chosen(statement: ListResources | DeleteResource, user_code: UserCode) -> dict[str, str]:
    """The resources that the statement means, each with the path that was added."""
    named = set(map(absolute_path, statement.paths))
    added = {path: user_code.archives.get(path, path) for path in user_code.resources}
    return {
        path: source
        for path, source in added.items()
        if statement.kind == ("archive" if path in user_code.archives else "file")
        and (not named or source in named or os.path.basename(path) in statement.paths)
    }
