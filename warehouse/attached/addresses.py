"""The URLs and properties that ATTACH takes, and the client that serves each kind of URL."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name

from warre.attached.client import TIMEOUT, CatalogClient
from warre.catalog.attachments import Attachment
from warre.core.errors import SemanticError, unknown_name
from warre.core.extras import require_extra
from warre.core.secrets import is_secret_option, without_url_passwords
from warre.storage.fs.filesystem import recorded_path

LOCATIONS = "locations"

_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_HTTP = re.compile(rf"https?://{_HOST}(?:/[^?#\s]*)?", re.ASCII | re.IGNORECASE)
_LONGEST_TIMEOUT = 3600


@dataclass(frozen=True)
class CatalogKind:
    """`library` comes with the extra. `secrets` says where a catalog's credentials come from."""

    name: str
    schemes: tuple[str, ...]
    shape: str
    example: str
    properties: Collection[str]
    library: str
    class_name: str
    secrets: str


KINDS = (
    CatalogKind(
        "hive",
        ("thrift",),
        rf"thrift://{_HOST}/?(?:\s*,\s*thrift://{_HOST}/?)*",
        "thrift://host:9083",
        (),
        "hive_metastore",
        "warre.attached.hive:HiveClient",
        "Hive's metastore takes none",
    ),
    CatalogKind(
        "glue",
        ("glue",),
        r"glue(?:://(?:[a-z]+(?:-[a-z]+)+-\d+)?(?:/(?:\d{12})?)?)?",
        "glue://us-east-1, or glue://us-east-1/123456789012 for another account",
        ("endpoint",),
        "botocore",
        "warre.attached.glue:GlueClient",
        "Glue's come from the environment, as those of S3 do",
    ),
    CatalogKind(
        "iceberg",
        ("http", "https"),
        _HTTP.pattern,
        "https://host/path",
        (
            *("warehouse", "prefix", "scope", "audience", "resource", "oauth2-server-uri"),
            *("rest.sigv4-enabled", "rest.signing-name", "rest.signing-region"),
        ),
        "pyiceberg",
        "warre.attached.rest:RestClient",
        "set PYICEBERG_CATALOG__{name}__TOKEN or PYICEBERG_CATALOG__{name}__CREDENTIAL instead",
    ),
)


def kind_of(url: str) -> CatalogKind:
    scheme = url.partition(":")[0].lower()
    for kind in KINDS:
        if scheme in kind.schemes:
            return kind
    raise SemanticError(
        "ATTACH takes 'thrift://host:9083' for Hive's metastore, 'glue://region' for Glue, "
        "or 'https://host/path' for an Iceberg REST catalog"
    )


def checked_attachment(name: str, url: str, properties: Mapping[str, str]) -> Attachment:
    """No error repeats the URL or a value, which may hold a secret."""
    url, properties = url.strip(), {key.lower(): text for key, text in properties.items()}
    kind = kind_of(url)
    advice = kind.secrets.format(name=name.upper())
    if "@" in url or "?" in url:
        raise SemanticError(f"a catalog's URL is stored, so it may hold no credentials; {advice}")
    if not re.fullmatch(kind.shape, url, re.ASCII | re.IGNORECASE):
        raise SemanticError(f"the URL must be like {kind.example}")
    for key, text in properties.items():
        if is_secret_option(key) or "authorization" in key or without_url_passwords(text) != text:
            raise SemanticError(
                f"the property {key} holds a credential, which would be stored; {advice}"
            )
        if key not in (TIMEOUT, LOCATIONS, *kind.properties):
            raise unknown_name("property", key, (TIMEOUT, LOCATIONS, *kind.properties))
        _check_value(key, text)
    listed_locations(properties)
    return Attachment(name, url, properties)


def listed_locations(properties: Mapping[str, str]) -> list[str]:
    texts = filter(None, map(str.strip, properties.get(LOCATIONS, "").split(",")))
    paths = list(map(recorded_path, texts))
    if None in paths:
        raise SemanticError(f"{LOCATIONS} lists URLs and absolute paths, with commas between them")
    return list(filter(None, paths))


def client_for(attachment: Attachment) -> CatalogClient:
    kind = kind_of(attachment.url)
    require_extra("attach", str(attachment), kind.library)
    client: CatalogClient = resolve_name(kind.class_name)(attachment)
    return client


def _check_value(key: str, text: str) -> None:
    if key == TIMEOUT and not (
        re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) and 0 < float(text) <= _LONGEST_TIMEOUT
    ):
        raise SemanticError(f"{key} is a number of seconds, above 0 and up to {_LONGEST_TIMEOUT}")
    if key in ("endpoint", "oauth2-server-uri") and not _HTTP.fullmatch(text):
        raise SemanticError(f"{key} must be like https://host/path, with no credentials in it")
