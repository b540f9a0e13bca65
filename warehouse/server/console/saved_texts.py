"""A user's saved queries and the text of their editor, which the metastore keeps."""

from __future__ import annotations

from collections.abc import Iterator

from warre.catalog.metastore import Metastore
from warre.catalog.privileges import SHARED_ACCOUNT
from warre.core.errors import SemanticError
from warre.credentials import holds_credential, masked_script

_DRAFT = ""  # no saved query has this name
_LONGEST_NAME = 100
_MOST_SAVED = 200


class SavedTexts:
    def __init__(self, metastore: Metastore, user: str) -> None:
        self._records = metastore.user_texts
        self._grants = metastore.grants
        self._user = user

    def document(self) -> dict[str, object]:
        texts = {shown: text for shown, _, _, text in self._of_typed_names()}
        texts |= self._records.saved(self._user)
        draft = texts.pop(_DRAFT, "")
        return {"draft": draft, "saved": [{"name": n, "text": t} for n, t in texts.items()]}

    def keep_draft(self, text: str) -> None:
        self._records.save(self._user, _DRAFT, masked_script(text))

    def save(self, name: str, text: str) -> None:
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise SemanticError(f"A name has 1 to {_LONGEST_NAME} printable characters.")
        if holds_credential(text):
            raise SemanticError("This seems to hold a password or a key, so it was not saved.")
        if len(self._records.saved(self._user).keys() - {_DRAFT, name}) >= _MOST_SAVED:
            raise SemanticError(f"You have {_MOST_SAVED} saved queries. Delete one first.")
        self._records.save(self._user, name, text)

    def delete(self, name: str) -> None:
        self._records.remove(self._user, name)
        for shown, owner, own_name, _ in self._of_typed_names():
            if shown == name:
                self._records.remove(owner, own_name)

    def _of_typed_names(self) -> Iterator[tuple[str, str, str, str]]:
        """(name shown, owner, name, text) of what a shared password saved in format 2.

        They are not moved, since their owners may yet turn out to be in a users file.
        """
        if self._user == SHARED_ACCOUNT:
            for owner in sorted({*self._records.owners()} - {self._user, *self._grants.users()}):
                for name, text in self._records.saved(owner).items():
                    if text:
                        yield f"{name or 'draft'} ({owner})", owner, name, text
