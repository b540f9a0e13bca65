"""ATTACH and DETACH, which change only the warehouse's own record of a catalog."""

from __future__ import annotations

from dataclasses import dataclass

from warre.catalog.attachments import Attachment
from warre.core.errors import Conflict
from warre.storage.commit.changes.base import Change
from warre.storage.commit.state import CommitState


@dataclass(frozen=True)
class AddAttachment(Change):
    attachment: Attachment
    if_not_exists: bool = False

    def apply(self, state: CommitState) -> None:
        name = self.attachment.name
        if name not in state.metastore.attachments.by_name():
            state.metastore.attachments.add(self.attachment)
        elif not self.if_not_exists:
            raise Conflict(f"catalog {name} was attached while this statement ran")


@dataclass(frozen=True)
class RemoveAttachment(Change):
    name: str

    def apply(self, state: CommitState) -> None:
        state.metastore.attachments.remove(self.name)
        state.metastore.grants.forget_catalog(self.name)
