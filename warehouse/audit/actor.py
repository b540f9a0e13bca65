"""Who is acting, as the audit log names them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Actor:
    """`client` is the interface used. `application` is what the client calls itself."""

    user: str | None
    client: str
    address: str | None = None
    application: str | None = None
