"""Keeps a path from being a way around the grants on the tables whose files it reaches."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase

from warre.catalog.metastore import Metastore
from warre.catalog.model import LocationKind, Table
from warre.catalog.privileges import Privilege
from warre.core.errors import Forbidden
from warre.grants.rights import Rights
from warre.storage.fs.filesystem import list_files, real_path
from warre.storage.fs.globs import escaped, fixed_folder, has_wildcard
from warre.storage.fs.paths import is_within
from warre.storage.tables.projection import TEMPLATE, template_folders


class Use(Enum):
    READ = auto()
    CHANGE = auto()  # write or move files, or make them a table's
    HOLD = auto()  # have as a table's location a place that the user did not choose


def check_places(
    places: Collection[str], use: Use, shown: str, rights: Rights, metastore: Metastore
) -> None:
    """`places` are real paths, as globs: the one named, and those that its links lead to."""
    if rights.has_all_access:
        return
    homes = list(homes_in(metastore))
    for place in places:
        reached = [(table_id, home) for table_id, home in homes if may_overlap(place, home)]
        for table_id in {table_id for table_id, _ in reached}:
            if not _allows(metastore.table_with_id(table_id), use, rights):
                right = "may not read in full" if use is Use.READ else "do not own"
                raise Forbidden(f"{shown} reaches the files of a table that you {right}")
        if use is not Use.HOLD and not any(is_within(place, home) for _, home in reached):
            _check_outside_tables(place, use, shown, rights, metastore)


def check_default_folder(folder: str, database: str, rights: Rights, metastore: Metastore) -> None:
    """A table takes the folder of its name, with whatever another table has or left there."""
    shown = "the folder of that name"
    check_places([as_place(folder)], Use.HOLD, shown, rights, metastore)
    if rights.controls_database(database) or not list_files(folder):
        return
    if not any(is_within(as_place(folder), home) for _, home in homes_in(metastore)):
        raise Forbidden(f"{shown} already holds files, which only the database's owner may use")


def as_place(location: str, is_glob: bool = False) -> str:
    if not is_glob:
        return escaped(real_path(location))
    top = fixed_folder(location)
    return as_place(top) + location.removeprefix(escaped(top))


def _allows(table: Table | None, use: Use, rights: Rights) -> bool:
    if table is None:  # another session's temporary table
        return False
    if use is Use.READ:
        return rights.holds(Privilege.SELECT, table)
    return rights.controls(table) and not table.is_materialized_view  # others' queries trust it


def _check_outside_tables(
    place: str, use: Use, shown: str, rights: Rights, metastore: Metastore
) -> None:
    """A database's folder holds what dropped external tables left, and its next tables."""
    folders = [(as_place(each.location), each.name) for each in metastore.databases()]
    nearest = max((len(at) for at, _ in folders if is_within(place, at)), default=0)
    for folder, name in folders:
        is_reached = len(folder) >= nearest and may_overlap(place, folder)
        if is_reached and not rights.controls_database(name):
            raise Forbidden(f"{shown} reaches the folder of a database that you do not own")
    wanted = tuple(Privilege) if use is Use.READ else (Privilege.CREATE, Privilege.INSERT)
    if not rights.holds_anywhere(*wanted):
        kind = "a" if use is Use.READ else "the CREATE or INSERT"
        raise Forbidden(f"{shown} is only for users who hold {kind} privilege on something")


def homes_in(metastore: Metastore) -> Iterator[tuple[str, str]]:
    """Each table's id, with each place that it reads."""
    for table_id, _, location in metastore.locations():
        table = metastore.table_with_id(table_id) if has_wildcard(location) else None
        is_glob = table is not None and table.location_kind is LocationKind.GLOB
        if location:
            yield table_id, as_place(location, is_glob)
    for table in metastore.tables_that_mention(TEMPLATE):
        yield from ((table.id, as_place(top)) for top in template_folders(table))


def may_overlap(one: str, other: str) -> bool:
    """Whether a file could be at or below both globs. Where that is hard to tell, it could."""
    for name, counterpart in zip(one.split("/"), other.split("/"), strict=False):
        if any(mark in part for mark in ("{", "**") for part in (name, counterpart)):
            return True
        if not _may_match(name, counterpart) and not _may_match(counterpart, name):
            return False
    return True


def _may_match(name: str, pattern: str) -> bool:
    if not has_wildcard(pattern):
        return name == pattern
    return has_wildcard(name) or fnmatchcase(name, pattern)
