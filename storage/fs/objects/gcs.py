"""The client of Google Cloud Storage, or of the emulator that Google's own tools would use."""

from __future__ import annotations

import os
from contextlib import closing
from datetime import timedelta
from typing import Any

from warre.storage.fs.objects.errors import library_errors
from warre.storage.fs.urls import split_url

EMULATOR_VARIABLE = "STORAGE_EMULATOR_HOST"
LIBRARIES = ("google.cloud.storage",)

_RETRYING = timedelta(seconds=10)  # the library's own limit is 15 minutes


def connect() -> Any:
    from pyarrow.fs import GcsFileSystem

    if not (emulator := _emulator()):
        return GcsFileSystem(retry_time_limit=_RETRYING)
    scheme, address = emulator
    return GcsFileSystem(
        anonymous=True, scheme=scheme, endpoint_override=address, retry_time_limit=_RETRYING
    )


def create(url: str, data: bytes) -> bool:
    """False if there is such an object already."""
    from google.api_core.exceptions import GoogleAPIError, PreconditionFailed
    from google.auth.credentials import AnonymousCredentials
    from google.auth.exceptions import GoogleAuthError
    from google.cloud.storage import Client

    _, bucket, key = split_url(url)
    emulator = _emulator()
    credentials = AnonymousCredentials() if emulator else None
    options = {"api_endpoint": "://".join(emulator)} if emulator else None
    with (
        library_errors(f"write {url}", GoogleAPIError, GoogleAuthError, OSError),
        closing(Client(None, credentials, client_options=options)) as client,
    ):
        blob = client.bucket(bucket).blob(key.lstrip("/"))
        try:
            blob.upload_from_string(data, if_generation_match=0)
        except PreconditionFailed:
            return False
    return True


def _emulator() -> tuple[str, str] | None:
    """Its scheme and its address."""
    scheme, _, address = os.environ.get(EMULATOR_VARIABLE, "").rstrip("/").rpartition("://")
    return (scheme or "http", address) if address else None
