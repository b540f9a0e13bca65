"""How much of the machine the clients of a server may take, and for how long."""

from __future__ import annotations

from dataclasses import dataclass, field

from warre.command.daemons import AUDIT_SIZE
from warre.core.settings import MEMORY

_RESULTS_PER_BUDGET = 10
_LEAST_SHARES_PER_PLACE = 3


@dataclass(frozen=True)
class Limits:
    """`memory` is for all queries together. Sizes are in bytes."""

    memory: int = field(default_factory=MEMORY.default)
    running_queries: int = 4
    connections: int = 200
    open_queries: int = 100  # of one connection: those that wait, run or hold rows
    result_size: int = 10 << 30
    idle_connection_seconds: float = 4 * 3600
    idle_result_seconds: float = 1800
    history: int = 200  # past queries of each user
    audit_size: int = AUDIT_SIZE  # 0 keeps no audit log

    @property
    def result_memory(self) -> int:
        """The memory for rows that clients have yet to fetch. Rows beyond it wait on disk."""
        return self.memory // _RESULTS_PER_BUDGET

    @property
    def query_memory(self) -> int:
        """The memory that all running queries share."""
        return self.memory - self.result_memory

    @property
    def least_share(self) -> int:
        """The memory that a query is guaranteed, however much the others have taken."""
        return max(1, self.query_memory // self.running_queries // _LEAST_SHARES_PER_PLACE)
