"""The client of an Azure storage account, with the endpoint and key that the environment gives."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import urlsplit

from warre.core.errors import StorageError

ENDPOINT_VARIABLE = "AZURE_STORAGE_ENDPOINT"

# A token is sent to the host, so a URL alone can name no host but Microsoft's.
_CLOUD_HOST = re.compile(
    r"[a-z0-9-]+\.(?:dfs|blob)\."
    r"(core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|fabric\.microsoft\.com)"
)


def connect(host: str) -> Any:
    """`host` is what follows the container's name in a URL. It starts with the account's name."""
    from pyarrow.fs import AzureFileSystem

    account, given = host.partition(".")[0], _given()
    is_its_account = (given.get("accountname") or account) == account
    key = given.get("accountkey") if is_its_account else None
    signature = given.get("sharedaccesssignature") if is_its_account and not key else None
    scheme, blob, dfs = _services(host, given.get("blobendpoint"))
    return AzureFileSystem(
        account,
        account_key=key or None,
        sas_token=f"?{signature.lstrip('?')}" if signature else None,
        blob_storage_scheme=scheme,
        blob_storage_authority=blob,
        dfs_storage_scheme=scheme,
        dfs_storage_authority=dfs,
    )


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
