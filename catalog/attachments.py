"""The other systems' catalogs that are attached to the warehouse."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from warre.catalog.backend import Backend


@dataclass(frozen=True)
class Attachment:
    """Where a catalog is. Neither the URL nor a property holds a secret."""

    name: str
    url: str
    properties: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"catalog {self.name} ({self.url})"


class AttachmentRecords:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def by_name(self) -> dict[str, Attachment]:
        rows = self._backend.run("SELECT name, url, properties FROM attachments ORDER BY name")
        with self._backend.decoding("an attached catalog"):
            return {name: Attachment(name, url, json.loads(text)) for name, url, text in rows}

    def add(self, attachment: Attachment) -> None:
        self._backend.run(
            "INSERT INTO attachments (name, url, properties) VALUES (?, ?, ?)",
            attachment.name,
            attachment.url,
            json.dumps(attachment.properties),
        )

    def remove(self, name: str) -> None:
        self._backend.run("DELETE FROM attachments WHERE name = ?", name)
