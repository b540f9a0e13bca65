"""Where an attached catalog may lead a server's client. Other sessions may go anywhere."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from warre.attached.addresses import LOCATIONS, listed_locations
from warre.catalog.attachments import Attachment
from warre.core.errors import Forbidden
from warre.core.settings import SCRATCH
from warre.guards.paths import AllowedPaths
from warre.storage.fs.paths import is_within
from warre.storage.fs.urls import is_url
from warre.storage.lake.base import LakeAccess

_MOST_CHECKED_ALONE = 32


class Places:
    """Those that ATTACH listed, and those that the client could name in a query itself."""

    def __init__(self, attachment: Attachment, access: LakeAccess) -> None:
        self._check_as_named = access.check_path
        listed = listed_locations(attachment.properties)
        self._listed = AllowedPaths(listed, filter(None, [access.settings[SCRATCH]]))

    def check(self, path: str) -> None:
        if self._check_as_named is None:
            return
        with suppress(Forbidden):
            self._listed.check(path, path)
            return
        try:
            self._check_as_named(path)
        except Forbidden as error:
            advice = f"ATTACH's property {LOCATIONS!r} lists where a catalog's tables may be"
            raise Forbidden(f"{error.message}; {advice}") from None

    def check_folders(self, folders: Sequence[str], home: str) -> None:
        """One check of a table's `home` covers all its partitions there, and is far quicker."""
        if is_url(home):  # even with no partition there, its host is asked for a table format's log
            self.check(home)
        if self._check_as_named and home and len(folders) > _MOST_CHECKED_ALONE:
            with suppress(Forbidden):
                self.check(home)
                folders = [folder for folder in folders if not is_within(folder, home)]
        for folder in folders:
            self.check(folder)
