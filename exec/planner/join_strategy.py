"""Chooses how to run a join, from sizes alone. Nothing here runs a stage or reads a row."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from warre.exec.resources import Resources

_MEMORY_TOLERANCE = 1.25  # lets small tables be hashed beside one that fills the budget
_FEWEST_ROWS_WORTH_A_SWAP = 200_000
_ALWAYS_BROADCAST_ON_CLUSTER = 16 << 20


class JoinStrategy(Enum):
    RUNTIME_FILTER = auto()
    """No join: the probe side's scan has already dropped the rows with no match."""
    KEY_FILTER = auto()
    """No join: a filter keeps the probe rows whose key the build side has."""
    MATERIALIZE_PROBE = auto()
    """The build side may be the larger after all. Run the probe side too, then choose again."""
    BROADCAST_HASH = auto()
    """Each probe task hashes a copy of the whole build side."""
    SHUFFLE_HASH = auto()
    """Both sides are partitioned by their keys, and each task joins one pair of partitions."""
    BROADCAST_NESTED_LOOP = auto()
    """With no keys, each probe task pairs its rows with the whole build side."""
    SINGLE_TASK_NESTED_LOOP = auto()
    """The same in one task, since only a task that sees every pair knows which rows had none."""


@dataclass(frozen=True, kw_only=True)
class JoinFacts:
    """What is known once the build side has run and the probe side is planned. Sizes are bytes."""

    has_keys: bool
    build_rows: int
    build_size: float
    may_replicate_build: bool
    has_broadcast_hint: bool
    probe_tasks: int
    probe_size: float  # estimated, of all its tasks' output
    probe_task_size: float  # the most that passes through one task
    probe_hashed_size: float  # what each task already holds for the joins below this one
    probe_rows: float | None  # estimated; None where the sides are not to be swapped
    only_filters: bool  # the join adds no column to a probe row, and never repeats one
    is_filtered_by_scan: bool  # a runtime filter has dropped every probe row with no match


def choose_strategy(facts: JoinFacts, resources: Resources) -> JoinStrategy:
    """The first that applies, from the cheapest to the most general."""
    is_misjudged = _is_misjudged(facts)
    if facts.only_filters and facts.is_filtered_by_scan:
        return JoinStrategy.RUNTIME_FILTER
    if facts.only_filters and not is_misjudged:
        return JoinStrategy.KEY_FILTER
    if is_misjudged and facts.probe_tasks == 1:
        return JoinStrategy.MATERIALIZE_PROBE
    may_broadcast = facts.may_replicate_build or facts.probe_tasks == 1
    if not facts.has_keys:
        if may_broadcast:
            return JoinStrategy.BROADCAST_NESTED_LOOP
        return JoinStrategy.SINGLE_TASK_NESTED_LOOP
    is_wanted = facts.has_broadcast_hint or _broadcast_pays(facts, resources)
    if may_broadcast and is_wanted and _build_fits(facts, resources.operator_memory):
        return JoinStrategy.BROADCAST_HASH
    return JoinStrategy.SHUFFLE_HASH


def _is_misjudged(facts: JoinFacts) -> bool:
    """Whether the build side, picked as the smaller, turned out to have far more rows."""
    if facts.probe_rows is None:
        return False
    return facts.build_rows > max(2 * facts.probe_rows, _FEWEST_ROWS_WORTH_A_SWAP)


def _build_fits(facts: JoinFacts, memory: int) -> bool:
    held = facts.build_size + facts.probe_hashed_size
    return facts.build_size <= memory and held <= memory * _MEMORY_TOLERANCE


def _broadcast_pays(facts: JoinFacts, resources: Resources) -> bool:
    """Whether the extra copies of the build side are fewer bytes than a shuffle would move.

    A cluster shuffles through files, which is costly if the probe side's estimate is too low.
    So there a small build side is broadcast whatever the estimate says.
    """
    is_small = facts.build_size <= min(_ALWAYS_BROADCAST_ON_CLUSTER, facts.probe_task_size)
    is_cheaper = facts.build_size * (facts.probe_tasks - 1) <= facts.probe_size
    return resources.may_broadcast and (is_cheaper or (resources.is_cluster and is_small))
