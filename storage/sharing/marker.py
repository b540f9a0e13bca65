"""The file by which a shared warehouse names its metastore. It holds no password."""

from __future__ import annotations

import json
import uuid
from typing import NamedTuple

from warre.catalog.postgres.url import DatabaseUrl
from warre.core.errors import DamagedMetastore
from warre.storage.fs import disk, filesystem
from warre.storage.fs.paths import MARKER
from warre.storage.state_folder import StateFolder


class Marker(NamedTuple):
    """`token` is also in the metastore, and in no other."""

    url: DatabaseUrl
    token: str


def read_marker(home: str) -> Marker | None:
    path = f"{home}/{MARKER}"
    if not filesystem.exists(path):
        return None
    try:
        document = json.loads(filesystem.filesystem_of(path).read(path))
        return Marker(DatabaseUrl.parse(document["metastore"]), document["token"])
    except (ValueError, KeyError, TypeError):
        raise DamagedMetastore(
            f"{path} is damaged; delete it, and run warre recover with --metastore"
        ) from None


def write_marker(state: StateFolder, marker: Marker) -> None:
    path = state.root / MARKER
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    draft.write_text(json.dumps({"metastore": marker.url.public, "token": marker.token}) + "\n")
    disk.sync(str(draft))
    draft.replace(path)
    disk.sync_folders([str(path.parent)])
    state.publish(path)
