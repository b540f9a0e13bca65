"""Privileges that were passed on with a grant option, which last only as long as that option."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, partial

from warre.catalog.grants import USER, Grant, Principal, Target
from warre.catalog.metastore import Metastore
from warre.grants.rights import Rights


def covers(held: Grant, wanted: Grant, database: str) -> bool:
    """Whether `held` lets its grantee make `wanted`, whose target is in this database."""
    target = wanted.target
    around = (Target(), Target(database), Target(target.database, target.table), target)
    return held.may_grant and held.privilege == wanted.privilege and held.target in around


def abandoned_grants(metastore: Metastore) -> list[Grant]:
    """Those to which no chain of grant options leads from an owner or an admin."""
    if not (doubtful := metastore.grants.passed_on()):
        return []
    rights_of = cache(partial(Rights.of_owner, metastore))

    def is_upheld(grant: Grant, sound: Collection[Grant]) -> bool:
        principals = rights_of(Principal(USER, grant.grantor)).principals
        database = _database_of(grant.target, metastore)
        return any(held.grantee in principals and covers(held, grant, database) for held in sound)

    sound = [grant for grant in metastore.grants.all() if not grant.is_passed_on]
    while sound := [grant for grant in doubtful if is_upheld(grant, sound)]:
        doubtful = [grant for grant in doubtful if grant not in sound]
    return doubtful


def _database_of(target: Target, metastore: Metastore) -> str:
    table = metastore.table_with_id(target.table) if target.table and not target.database else None
    return table.name.database if table else target.database
