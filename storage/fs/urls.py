"""The URLs of remote filesystems. A key is taken as it is written, with no unescaping."""

from __future__ import annotations

import posixpath
import re

from warre.core.errors import SemanticError, Unsupported

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://([^/]*)(.*)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(r"\?[\w-]+=")
_BUCKET = re.compile(r"[\w.-]+", re.ASCII)
_CONTAINER = re.compile(r"[\w-]+@[\w.-]+(:\d+)?", re.ASCII)
_HOSTS = {
    "s3": (_BUCKET, "bucket"),
    "gs": (_BUCKET, "bucket"),
    "abfs": (_CONTAINER, "container@account.dfs.core.windows.net"),
    "abfss": (_CONTAINER, "container@account.dfs.core.windows.net"),
    "hdfs": (re.compile(r"[\w.-]+(:\d+)?", re.ASCII), "host:port"),
}
_OTHER_SPELLINGS = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}


def is_url(location: str) -> bool:
    return not location.startswith("/") and _URL.match(location) is not None


def canonical_url(text: str) -> str:
    """The one spelling that is stored. No error repeats the text, which may hold a secret."""
    scheme, host, path = split_url(text)
    scheme = _OTHER_SPELLINGS.get(scheme.lower(), scheme.lower())
    if scheme not in _HOSTS:
        known = ", ".join(f"{name}://" for name in _HOSTS)
        raise Unsupported(f"{scheme}:// locations are not supported; give a path, or use {known}")
    shape, example = _HOSTS[scheme]
    if not shape.fullmatch(host) or _QUERY.search(path) or "\0" in path:
        raise SemanticError(
            f"a location must be like {scheme}://{example}/folder, with no credentials or "
            "options in it; those come from the environment"
        )
    return f"{scheme}://{host}{posixpath.normpath('/' + path.lstrip('/')).rstrip('/')}"


def is_addressable(url: str) -> bool:
    """Whether a request can reach this key, which it cannot with `..`, `.` or `//` in it."""
    return {"", ".", ".."}.isdisjoint(url.split("/")[3:])


def split_url(url: str) -> tuple[str, str, str]:
    """The scheme, the bucket or host, and the rest from its first slash."""
    match = _URL.match(url)
    assert match, "only a URL has a scheme"
    return match[1], match[2], match[3]


def root_of(url: str) -> str:
    scheme, host, _ = split_url(url)
    return f"{scheme}://{host}"
