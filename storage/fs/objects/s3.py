"""The requests to S3 that pyarrow gets wrong for us.

Its copy drops an object's KMS key. Each of its deletes writes the marker of the folder above, and
it needs rights over the whole bucket to make a folder.
"""

from __future__ import annotations

from typing import Any

from warre.core.errors import StorageError
from warre.storage.fs.objects.clients import s3_client_for
from warre.storage.fs.objects.errors import s3_errors

_LARGEST_COPY = 5 << 30  # S3's limit for one request
_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_ENCRYPTION = ("ServerSideEncryption", "SSEKMSKeyId", "BucketKeyEnabled")


def copy(source: str, target: str) -> None:
    """Within a bucket. The copy has the original's KMS key, so that no more people can read it."""
    client, bucket, source_key = s3_client_for(source)
    original = {"Bucket": bucket, "Key": source_key}
    place = {"Bucket": bucket, "Key": s3_client_for(target)[2]}
    with s3_errors(f"copy {source} to {target}"):
        head = client.head_object(**original)
        encryption = {name: head[name] for name in _ENCRYPTION if name in head}
        encryption = encryption if "SSEKMSKeyId" in encryption else {}
        if head["ContentLength"] <= _LARGEST_COPY:
            client.copy_object(CopySource=original, **place, **encryption)
            return
        upload = client.create_multipart_upload(**place, **encryption)["UploadId"]
        _copy_parts(client, original, {**place, "UploadId": upload}, head["ContentLength"])


def _copy_parts(client: Any, original: dict[str, str], upload: dict[str, str], size: int) -> None:
    parts = []
    for number, start in enumerate(range(0, size, _LARGEST_COPY), 1):
        span = f"bytes={start}-{min(start + _LARGEST_COPY, size) - 1}"
        answer = client.upload_part_copy(
            CopySource=original, CopySourceRange=span, PartNumber=number, **upload
        )
        parts.append({"PartNumber": number, "ETag": answer["CopyPartResult"]["ETag"]})
    client.complete_multipart_upload(MultipartUpload={"Parts": parts}, **upload)


def check_readable(url: str) -> None:
    """Read one byte, to find out if the object is archived or its KMS key is forbidden."""
    client, bucket, key = s3_client_for(url)
    with s3_errors(f"read {url}"):
        try:
            client.get_object(Bucket=bucket, Key=key, Range="bytes=0-0")["Body"].read()
        except client.exceptions.ClientError as error:
            code = error.response["Error"].get("Code")
            if code == "InvalidObjectState":
                raise StorageError(
                    f"cannot read or move {url}: it is archived, as in Glacier; "
                    "restore it first, or delete it for good with DROP ... PURGE"
                ) from None
            if code != "InvalidRange":  # it is empty
                raise


def create(url: str, data: bytes) -> bool:
    """False if there is such an object already."""
    client, bucket, key = s3_client_for(url)
    with s3_errors(f"write {url}"):
        try:
            client.put_object(Bucket=bucket, Key=key, Body=data, IfNoneMatch="*")
        except client.exceptions.ClientError as error:
            if error.response["Error"].get("Code") not in _TAKEN:
                raise
            return False
    return True


def write(url: str, data: bytes) -> None:
    client, bucket, key = s3_client_for(url)
    with s3_errors(f"write {url}"):
        client.put_object(Bucket=bucket, Key=key, Body=data)


def delete(url: str) -> None:
    client, bucket, key = s3_client_for(url.removesuffix("/"))
    with s3_errors(f"delete {url}"):
        client.delete_object(Bucket=bucket, Key=key + "/" * url.endswith("/"))


def mark_folder(url: str) -> None:
    client, bucket, key = s3_client_for(url)
    if key:
        with s3_errors(f"make the folder {url}"):
            client.put_object(Bucket=bucket, Key=f"{key}/")


def everything_in(folder: str) -> list[str]:
    """The URLs of a folder's objects and markers, at any depth. A marker's ends with a slash."""
    client, bucket, key = s3_client_for(folder)
    with s3_errors(f"list {folder}"):
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=f"{key}/")
        return [
            f"s3://{bucket}/{each['Key']}" for page in pages for each in page.get("Contents", ())
        ]
