"""Connects a session to its cluster when a job first needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from warre.core.extras import require_extra
from warre.core.settings import CLUSTER

if TYPE_CHECKING:
    from warre.exec.cluster.connection import ClusterConnection


class ClusterLink:
    def __init__(self) -> None:
        self._connections: dict[str, ClusterConnection] = {}

    def to(self, address: str) -> ClusterConnection:
        """A connection lasts as long as the session, since a result may still be streaming."""
        require_extra("cluster", CLUSTER.key, "distributed")
        from warre.exec.cluster.connection import ClusterConnection

        if address in self._connections and not self._connections[address].is_open:
            self._connections.pop(address).close()
        if address not in self._connections:
            self._connections[address] = ClusterConnection(address)
        return self._connections[address]

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()
