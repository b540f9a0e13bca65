"""The types that Trino has and Hive lacks."""

from __future__ import annotations

from warre.core.types.data_types import BINARY, INSTANT, STRING, DistinctType, Field, StructType

JSON = DistinctType("json", STRING)
"""Valid JSON with no spaces, and with each object's keys in order."""

UUID = DistinctType("uuid", STRING)
"""In lower case, with its hyphens."""

IP_ADDRESS = DistinctType("ipaddress", BINARY)
"""16 bytes. An IPv4 address is mapped into IPv6."""

ZONED = DistinctType(
    "timestamp with time zone", StructType((Field("instant", INSTANT), Field("zone", STRING)))
)
"""An instant, and the zone in which its clock is read: a name, or an offset such as +05:30."""
