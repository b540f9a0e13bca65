"""Whose account a login is, and how its sessions are confined."""

from __future__ import annotations

import logging
from dataclasses import replace

from warre.catalog.grants import ALL_ACCESS
from warre.catalog.metastore import Metastore
from warre.core.errors import StorageError
from warre.grants.users import enroll
from warre.guards.confinement import Confinement
from warre.server.passwords import Passwords, UsersFile

_log = logging.getLogger(__name__)


class Accounts:
    """With no `passwords`, each name is an account of its own, which grants do not bind."""

    def __init__(
        self, metastore: Metastore, confinement: Confinement, passwords: Passwords | None
    ) -> None:
        self._metastore = metastore
        self._confinement = confinement
        self._passwords = passwords
        self._unrecorded: set[str] = set()
        self._enroll()

    def admit(self, name: str) -> str:
        """The account of a name whose password was right."""
        self._enroll()
        return self._passwords.account(name) if self._passwords else name

    def confinement_of(self, account: str) -> Confinement:
        is_checked = self._confinement.checks_grants or isinstance(self._passwords, UsersFile)
        return replace(
            self._confinement, checks_grants=is_checked and account not in self._unrecorded
        )

    def _enroll(self) -> None:
        if not isinstance(self._passwords, UsersFile):
            return
        users = self._passwords.predates_grants()
        try:
            kept = enroll(self._metastore, users)
        except StorageError:  # on a read-only disk, earlier users keep their rights too
            known = self._metastore.grants.users()
            self._unrecorded = {name for name, is_old in users.items() if is_old} - {*known}
            return
        self._unrecorded = set()
        if kept:
            _log.warning(
                "%s could use every table before there were grants, and still can; "
                "REVOKE %s FROM USER name ends that",
                ", ".join(kept),
                ALL_ACCESS.name,
            )
