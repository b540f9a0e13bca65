"""Which warehouse a user means: by an option, by the environment, or else their own."""

from __future__ import annotations

import os
from pathlib import Path

from warre.storage.address import Address
from warre.storage.fs.urls import canonical_url, is_url

METASTORE_VARIABLE = "WARRE_METASTORE"


def warehouse_address(
    given: str | os.PathLike[str] | None, metastore: str | None = None
) -> Address:
    """An empty `metastore` overrides the environment's, and leaves it to the warehouse."""
    home = _home(os.fspath(given or os.environ.get("WARRE_WAREHOUSE", "")))
    if not (url := os.environ.get(METASTORE_VARIABLE) if metastore is None else metastore):
        return Address(home)
    from warre.catalog.postgres.url import DatabaseUrl

    return Address(home, DatabaseUrl.parse(url))


def public_variable(name: str) -> str | None:
    """An environment variable, less the password if it is the metastore's."""
    value = os.environ.get(name)
    url = warehouse_address("/", value).metastore if value and name == METASTORE_VARIABLE else None
    return url.public if url else value


def _home(chosen: str) -> str:
    if chosen:
        return (
            canonical_url(chosen) if is_url(chosen) else str(Path(chosen).expanduser().absolute())
        )
    import platformdirs

    return str(platformdirs.user_data_path("warre") / "warehouse")
