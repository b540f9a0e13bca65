"""The logs of Amazon's load balancers, S3 and CloudFront, whose lines have grown over the years."""

from __future__ import annotations

from dataclasses import replace

import polars as pl

from warre.core.types.data_types import INT
from warre.storage.formats.logs.access import nginx_layout
from warre.storage.formats.logs.layout import Field, Layout
from warre.storage.formats.logs.w3c import w3c_layout

_ALB = (
    "$type $time_iso8601 $elb $client $target $request_processing_time $target_processing_time"
    " $response_processing_time $elb_status_code $target_status_code $received_bytes $sent_bytes"
    ' "$request" "$http_user_agent" $ssl_cipher $ssl_protocol $target_group_arn "$trace_id"'
)
_ALB_ADDITIONS = (
    ' "$domain_name" "$chosen_cert_arn"',
    " $matched_rule_priority",
    ' $request_creation_time "$actions_executed"',
    ' "$redirect_url"',
    ' "$error_reason"',
    ' "$target_port_list" "$target_status_code_list"',
    ' "$classification" "$classification_reason"',
    " $conn_trace_id",
)
_S3 = (
    "$bucket_owner $bucket [$time_local] $remote_ip $requester $request_id $operation $key"
    ' "$request" $status $error_code $bytes_sent $object_size $total_time $turnaround_time'
    ' "$http_referer" "$http_user_agent" $version_id'
)
_S3_ADDITIONS = (
    " $host_id $signature_version $cipher_suite $authentication_type $host_header $tls_version",
    " $access_point_arn",
    " $acl_required",
)
_CLOUDFRONT = """date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status
    cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id
    x-host-header cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher
    x-edge-response-result-type cs-protocol-version fle-status fle-encrypted-fields c-port
    time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len sc-range-start
    sc-range-end"""
CLOUDFRONT_FIELDS = tuple(_CLOUDFRONT.split())
OLDEST_CLOUDFRONT_WIDTH = 15


def alb_layout() -> Layout:
    layout = nginx_layout(_ALB, _ALB_ADDITIONS)
    fields = (
        part
        for field in layout.fields
        for part in (_address_and_port(field) if field.name in ("client", "target") else [field])
    )
    return replace(layout, fields=tuple(fields))


def s3_layout() -> Layout:
    return nginx_layout(_S3, _S3_ADDITIONS)


def cloudfront_layout() -> Layout:
    layout = w3c_layout(CLOUDFRONT_FIELDS, OLDEST_CLOUDFRONT_WIDTH)
    return replace(layout, signature=r"[0-9-]{10}\t[0-9:]{8}\t[^\t]+\t[0-9]+(?:\t[^\t]*){11}")


def _address_and_port(field: Field) -> list[Field]:
    def address(text: pl.Expr) -> pl.Expr:
        return text.str.extract(r"\A\[?(.*?)\]?:[0-9]+\z")

    def port(text: pl.Expr) -> pl.Expr:
        return text.str.extract(r":([0-9]+)\z").cast(pl.Int32, strict=False)

    return [
        Field(f"{field.name}_ip", field.group, read=address),
        Field(f"{field.name}_port", field.group, INT, port),
    ]
