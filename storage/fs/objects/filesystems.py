"""From a URL to a pyarrow filesystem, set up from the environment alone, and its errors."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from warre.core.errors import StorageError, TransientIOError, is_transient
from warre.storage.fs.objects.urls import is_addressable, root_of

_ATTEMPTS = 4
_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60
_PREAMBLE = re.compile(r"^When .*?: (?=AWS Error )")  # it repeats the key, which may hold any word
_PASSING = re.compile(
    r"AWS Error (NETWORK_CONNECTION|SLOW_DOWN|THROTTLING|INTERNAL_FAILURE|SERVICE_UNAVAILABLE"
    r"|REQUEST_TIMEOUT)|HTTP status (5\d\d|429)|UNAVAILABLE|DEADLINE_EXCEEDED"
)
_REFUSED = re.compile(r"ACCESS_DENIED|ACCESS_KEY|SIGNATURE|Token|HTTP status 40[13]")
_SECRET_NAME = re.compile(r"(AWS|AZURE)_\w*(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)")
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^\s/:@]*:[^\s/@]*@")
_CONNECTED: set[str] = set()


def filesystem_for(url: str) -> tuple[Any, str]:
    """The filesystem of a canonical URL, and the URL's path in it."""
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


@contextmanager
def store_errors(action: str) -> Iterator[None]:
    """Report a store's failure as `cannot <action>: <cause>`, as passing if it may be."""
    import pyarrow as pa

    try:
        yield
    except (OSError, pa.ArrowException) as error:
        answer = _PREAMBLE.sub("", str(error).strip().partition("\n")[0])
        cause = _without_secrets(answer)
        if _PASSING.search(answer) or is_transient(error):
            raise TransientIOError(f"cannot {action}: {cause}") from None
        advice = "; check the credentials and what they permit" if _REFUSED.search(answer) else ""
        raise StorageError(f"cannot {action}: {cause.rstrip('.')}{advice}") from None


def _without_secrets(text: str) -> str:
    """A server may quote the request that it refuses."""
    for name, value in os.environ.items():
        if len(value) > 3 and _SECRET_NAME.fullmatch(name):
            text = text.replace(value, f"<{name}>")
    return _PASSWORD_IN_URL.sub("", text)


@lru_cache(maxsize=32)
def _connect(root: str, _settings: object) -> tuple[Any, str]:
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
    """Where AWS's own tools look for it, in their order."""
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
