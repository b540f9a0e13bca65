"""The client of an Azure storage account, with the endpoint and key that the environment gives."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from warre.core.errors import StorageError
from warre.storage.fs.objects.errors import library_errors
from warre.storage.fs.urls import split_url

ENDPOINT_VARIABLE = "AZURE_STORAGE_ENDPOINT"
LIBRARIES = ("azure.identity", "azure.storage.blob")

# A token is sent to the host, so a URL alone can name no host but Microsoft's.
_CLOUD_HOST = re.compile(
    r"[a-z0-9-]+\.(?:dfs|blob)\."
    r"(core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|fabric\.microsoft\.com)"
)


class _Account(NamedTuple):
    name: str
    key: str | None
    signature: str | None
    scheme: str
    blob_address: str
    dfs_address: str


def connect(host: str) -> Any:
    """`host` is what follows the container's name in a URL. It starts with the account's name."""
    from pyarrow.fs import AzureFileSystem

    account, key, signature, scheme, blob, dfs = _account_at(host)
    return AzureFileSystem(
        account,
        account_key=key,
        sas_token=signature,
        blob_storage_scheme=scheme,
        blob_storage_authority=blob,
        dfs_storage_scheme=scheme,
        dfs_storage_authority=dfs,
    )


def create(url: str, data: bytes) -> bool:
    """False if there is such a blob already."""
    from azure.core.exceptions import AzureError, ResourceExistsError
    from azure.identity import DefaultAzureCredential
    from azure.storage.blob import BlobClient

    _, authority, name = split_url(url)
    container, _, host = authority.partition("@")
    account, key, signature, scheme, blob, _ = _account_at(host)
    address = account + blob if blob.startswith(".") else f"{blob}/{account}"
    with library_errors(f"write {url}", AzureError, ValueError):
        given = {"account_name": account, "account_key": key} if key else signature
        credential = given or DefaultAzureCredential()
        place = f"{scheme}://{address}", container, name.lstrip("/")
        with BlobClient(*place, credential=credential) as client:
            try:
                client.upload_blob(data, overwrite=False)
            except ResourceExistsError:
                return False
    return True


def _account_at(host: str) -> _Account:
    name, given = host.partition(".")[0], _given()
    is_its_account = (given.get("accountname") or name) == name
    key = given.get("accountkey") if is_its_account else None
    signature = given.get("sharedaccesssignature") if is_its_account and not key else None
    query = f"?{signature.lstrip('?')}" if signature else None
    return _Account(name, key or None, query, *_services(host, given.get("blobendpoint")))


def _given() -> dict[str, str]:
    """The fields of the connection string, and over them those of the single variables."""
    fields = os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "").split(";")
    given = {name.strip().lower(): value for name, _, value in (f.partition("=") for f in fields)}
    if given.get("usedevelopmentstorage"):
        raise StorageError(
            "UseDevelopmentStorage is not supported in $AZURE_STORAGE_CONNECTION_STRING; "
            "give the emulator's BlobEndpoint and AccountKey there"
        )
    variables = {
        "accountname": os.environ.get("AZURE_STORAGE_ACCOUNT"),
        "accountkey": os.environ.get("AZURE_STORAGE_KEY"),
        "sharedaccesssignature": os.environ.get("AZURE_STORAGE_SAS_TOKEN"),
        "blobendpoint": os.environ.get(ENDPOINT_VARIABLE),
    }
    return given | {name: value for name, value in variables.items() if value}


def _services(host: str, endpoint: str | None) -> tuple[str, str, str]:
    """The scheme, and the addresses of the Blob and Data Lake services.

    pyarrow puts the account before an address that starts with a dot, and after any other.
    """
    if endpoint:
        address = urlsplit(endpoint if "://" in endpoint else f"https://{endpoint}")
        if not _CLOUD_HOST.fullmatch(address.netloc):
            return address.scheme, address.netloc, address.netloc
    if not (cloud := _CLOUD_HOST.fullmatch(host.lower())):
        raise StorageError(
            f"{host} is not like account.dfs.core.windows.net; "
            f"put the address of any other server in ${ENDPOINT_VARIABLE}"
        )
    return "https", f".blob.{cloud[1]}", f".dfs.{cloud[1]}"
