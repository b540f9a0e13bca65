"""All that it takes to analyze a session's query and run it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from warre.core.settings import Settings
from warre.exec.cluster.link import ClusterLink
from warre.query.plan_cache import PlanCache
from warre.state.activity import Activity
from warre.state.catalog import SessionCatalog
from warre.state.user_code import UserCode

if TYPE_CHECKING:
    from warre.guards.guard import Guard


@dataclass(frozen=True)
class Engine:
    catalog: SessionCatalog
    settings: Settings
    user_code: UserCode
    activity: Activity
    cluster_link: ClusterLink
    guard: Guard | None  # set for a server's client
    user: str | None  # the account of a server's client
    login: str | None  # the name that they typed, which differs with a shared password
    plans: PlanCache = field(default_factory=PlanCache)
