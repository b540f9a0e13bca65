"""Notes the users of a server's users file in the metastore, which does not hold that file."""

from __future__ import annotations

import time
from collections.abc import Mapping

from warre.catalog.grants import ALL_ACCESS, USER, Membership, Principal
from warre.catalog.metastore import Metastore

_GRANTOR = "upgrade"


def enroll(metastore: Metastore, predates_grants: Mapping[str, bool]) -> list[str]:
    """Note each user who is new to this warehouse, and return those who were given all access.

    A user who was added before there were grants could use every table, and keeps that right.
    It is given only once, so that a REVOKE lasts.
    """
    records = metastore.grants
    if predates_grants.keys() <= set(records.users()):
        return []
    with metastore.backend.transaction():
        new = sorted(predates_grants.keys() - records.users())
        kept, now = [name for name in new if predates_grants[name]], time.time_ns() // 10**6
        for name in new:
            records.add_user(name)
        for name in kept:
            member = Principal(USER, name)
            records.save_membership(Membership(ALL_ACCESS.name, member, False, _GRANTOR, now))
    return kept
