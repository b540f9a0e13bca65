"""A user's saved queries and the text of their editor, which the metastore keeps."""

from __future__ import annotations

from warre.catalog.metastore import Metastore
from warre.core.errors import SemanticError
from warre.credentials import holds_credential, masked_script

_DRAFT = ""  # no saved query has this name
_LONGEST_NAME = 100
_MOST_SAVED = 200


class SavedTexts:
    def __init__(self, metastore: Metastore, user: str) -> None:
        self._records = metastore.user_texts
        self._user = user

    def document(self) -> dict[str, object]:
        texts = self._records.saved(self._user)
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
