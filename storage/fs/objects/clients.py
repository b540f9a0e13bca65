"""The client of each bucket: a pyarrow filesystem, configured from the environment alone."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Any

from warre.core.errors import StorageError
from warre.storage.fs.objects.errors import store_errors
from warre.storage.fs.urls import is_addressable, root_of

_ATTEMPTS = 4
_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60
_CONNECTED: set[str] = set()


def client_for(url: str) -> tuple[Any, str]:
    """The client for a canonical URL, and the URL's path as that client takes it."""
    if not is_addressable(url):
        raise StorageError(
            f"cannot use {url}: a part of its key is empty, . or ..; rename it with another tool"
        )
    root = root_of(url)
    settings = tuple(item for item in os.environ.items() if item[0].startswith("AWS_"))
    with store_errors(f"connect to {root}"):
        filesystem, top = _connect(root, settings)
    _CONNECTED.add(root)
    return filesystem, top.rstrip("/") + url.removeprefix(root)


def is_connected(url: str) -> bool:
    """Whether this process has used the URL's bucket."""
    return root_of(url) in _CONNECTED


@lru_cache(maxsize=32)
def _connect(root: str, _settings: object) -> tuple[Any, str]:
    """`_settings` is only the cache's key, so that a changed environment gets a new client."""
    from pyarrow import fs

    if not root.startswith("s3://"):
        filesystem, top = fs.FileSystem.from_uri(root + "/")
        return filesystem, top
    bucket, endpoint = root.removeprefix("s3://"), _s3_endpoint()
    filesystem = fs.S3FileSystem(
        endpoint_override=endpoint,  # left to itself, pyarrow would address AWS
        region=os.environ.get("AWS_REGION") if endpoint else fs.resolve_s3_region(bucket),
        tls_ca_file_path=os.environ.get("AWS_CA_BUNDLE"),
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
        connect_timeout=_CONNECT_SECONDS,
        request_timeout=_SILENT_SECONDS,
        allow_delayed_open=True,  # a small file is then one request, and not three
    )
    return filesystem, bucket


def _s3_endpoint() -> str | None:
    """The endpoint, looked for in the same order as by AWS's own tools."""
    if given := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
        return given
    import configparser

    path = os.path.expanduser(os.environ.get("AWS_CONFIG_FILE", "~/.aws/config"))
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read(path)
    except (configparser.Error, UnicodeError):  # whose message quotes a line
        raise StorageError(f"cannot read {path}: it is not an AWS configuration file") from None
    name = os.environ.get("AWS_PROFILE", "default")
    profile = f"profile {name}" if config.has_section(f"profile {name}") else name
    services = f"services {config.get(profile, 'services', fallback='')}"
    for_s3 = re.search(r"endpoint_url\s*=\s*(\S+)", config.get(services, "s3", fallback=""))
    return for_s3[1] if for_s3 else config.get(profile, "endpoint_url", fallback=None)
