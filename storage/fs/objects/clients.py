"""The clients of each bucket, configured from the environment alone.

pyarrow's filesystems list, read and write. botocore makes the requests to S3 that pyarrow cannot.
It is slow to load, so a query uses it only for a role, or to find a region through a proxy.
"""

from __future__ import annotations

import os
import threading
from functools import lru_cache
from typing import Any

from warre.core.errors import StorageError
from warre.core.extras import require_extra
from warre.storage.fs.objects import aws, azure, gcs
from warre.storage.fs.objects.errors import s3_errors, store_errors
from warre.storage.fs.urls import is_addressable, root_of, split_url

REQUESTS_AT_ONCE = 16  # they only wait for the network, so `warre.workers` does not count them

_ATTEMPTS = 4
_CONNECT_SECONDS = 10
_SILENT_SECONDS = 60
_AWS = "https://s3.amazonaws.com"
_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "HADOOP_", gcs.EMULATOR_VARIABLE)
_CONNECTED: set[str] = set()
_CONNECTING = threading.RLock()  # a botocore session is for one thread at a time


def client_for(url: str) -> tuple[Any, str]:
    """The client for a canonical URL, and the URL's path as that client takes it."""
    if not is_addressable(url):
        raise StorageError(
            f"cannot use {url}: a part of its key is empty, . or ..; rename it with another tool"
        )
    root, environment = root_of(url), _environment()
    with store_errors(f"connect to {root}"):
        role_keys = _role_keys(environment) if is_s3(url) else ()
        filesystem, top = _connect(root, role_keys, environment)
    _CONNECTED.add(root)
    return filesystem, top.rstrip("/") + url.removeprefix(root)


def s3_client_for(url: str) -> tuple[Any, str, str]:
    """A botocore client, with the URL's bucket and key."""
    filesystem, path = client_for(url)
    bucket, _, key = path.partition("/")
    with _CONNECTING, s3_errors(f"connect to {root_of(url)}"):
        return _s3_client(filesystem.region, _environment()), bucket, key


def is_s3(url: str) -> bool:
    return url.startswith("s3://")


def is_gcs(url: str) -> bool:
    return url.startswith("gs://")


def is_hdfs(url: str) -> bool:
    """HDFS has real folders, and moves a file in one step. The other stores have only keys."""
    return url.startswith("hdfs://")


def is_connected(url: str) -> bool:
    """Whether this process has used the URL's bucket."""
    return root_of(url) in _CONNECTED


# Below, `environment` is only a cache's key, so that a changed environment gets a new client.


@lru_cache(maxsize=32)
def _connect(root: str, role_keys: tuple[str, ...], environment: object) -> tuple[Any, str]:
    from pyarrow import fs

    if not is_s3(root):
        return _connect_to_other_store(root)
    bucket, endpoint = root.removeprefix("s3://"), aws.endpoint()
    proxy = aws.proxy_for(endpoint or _AWS)
    if endpoint:
        region = os.environ.get("AWS_REGION")
    else:  # pyarrow's own look-up would go round the proxy
        region = _region_of(bucket, environment) if proxy else fs.resolve_s3_region(bucket)
    filesystem = fs.S3FileSystem(
        **dict(zip(("access_key", "secret_key", "session_token"), role_keys, strict=False)),
        endpoint_override=endpoint,  # left to itself, pyarrow would address AWS
        region=region,
        proxy_options=proxy,
        tls_ca_file_path=os.environ.get("AWS_CA_BUNDLE"),
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
        connect_timeout=_CONNECT_SECONDS,
        request_timeout=_SILENT_SECONDS,
        allow_delayed_open=True,  # a small file is then one request, and not three
    )
    return filesystem, bucket


def _connect_to_other_store(root: str) -> tuple[Any, str]:
    host = split_url(root)[1]
    if is_gcs(root):
        return gcs.connect(), host
    if is_hdfs(root):
        require_extra("hdfs", "hdfs://", "hdfs_native")
        from warre.storage.fs.objects import hdfs

        return hdfs.connect(root), ""
    container, _, account_host = host.partition("@")
    return azure.connect(account_host), container


def _environment() -> tuple[tuple[str, str], ...]:
    """The variables on which a client depends."""
    return tuple(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith(_VARIABLES) or name.lower().endswith("_proxy")
    )


def _role_keys(environment: object) -> tuple[str, ...]:
    """pyarrow ignores a profile's role. botocore assumes it, and renews its keys in time."""
    if (credentials := _role_credentials(environment)) is None:
        return ()
    with s3_errors("assume the role of the AWS profile"):
        keys = credentials.get_frozen_credentials()
    return keys.access_key, keys.secret_key, keys.token


@lru_cache(maxsize=4)
def _role_credentials(environment: object) -> Any | None:
    if not aws.profile_has_role():
        return None
    with _CONNECTING, s3_errors("assume the role of the AWS profile"):
        return _session(environment).get_credentials()


def _region_of(bucket: str, environment: object) -> str:
    """S3 names it even when it refuses the request."""
    from botocore.exceptions import ClientError

    with _CONNECTING, s3_errors(f"find the region of s3://{bucket}"):
        client = _s3_client(None, environment)
        try:
            answer = client.head_bucket(Bucket=bucket)
        except ClientError as error:
            answer = error.response
    headers = answer["ResponseMetadata"]["HTTPHeaders"]
    return str(headers.get("x-amz-bucket-region", client.meta.region_name))


@lru_cache(maxsize=32)
def _s3_client(region: str | None, environment: object) -> Any:
    from botocore.config import Config

    endpoint = aws.endpoint()
    config = Config(
        retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_SILENT_SECONDS,
        max_pool_connections=REQUESTS_AT_ONCE,
        s3={"addressing_style": "path" if endpoint else "auto"},
        request_checksum_calculation="when_required",  # other servers lack AWS's newer checksums
        response_checksum_validation="when_required",
    )
    return _session(environment).create_client(
        "s3", region or None, endpoint_url=endpoint, config=config
    )


@lru_cache(maxsize=4)
def _session(environment: object) -> Any:
    from botocore.session import Session

    session = Session()  # it ignores AWS_REGION, and needs some region to assume a role
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    session.set_config_variable("region", region or "us-east-1")
    return session
