from dataclasses import replace

import pytest

from warre.core.settings import Settings
from warre.exec.planner.join_strategy import JoinFacts, JoinStrategy, choose_strategy
from warre.exec.resources import Resources

MACHINE = replace(Resources.of(Settings()), memory=8 << 30, workers=2)
BUDGET = MACHINE.operator_memory
MB = 1 << 20

SMALL_TO_LARGE = JoinFacts(
    has_keys=True,
    build_rows=1000,
    build_size=MB,
    may_replicate_build=True,
    has_broadcast_hint=False,
    probe_tasks=4,
    probe_size=100 * BUDGET,
    probe_task_size=BUDGET,
    probe_hashed_size=0,
    probe_rows=10**8,
    only_filters=False,
    is_filtered_by_scan=False,
)
MISJUDGED = {"build_rows": 10**6, "probe_rows": 1000}
SMALL_PROBE = {"probe_size": 2 * MB}


def chosen(resources=MACHINE, **changes):
    return choose_strategy(replace(SMALL_TO_LARGE, **changes), resources)


def test_a_build_side_is_broadcast_while_it_fits_a_task():
    assert chosen(build_size=BUDGET) is JoinStrategy.BROADCAST_HASH
    assert chosen(build_size=BUDGET + 1) is JoinStrategy.SHUFFLE_HASH


def test_the_hash_tables_of_earlier_joins_count_against_the_budget():
    assert chosen(probe_hashed_size=BUDGET) is JoinStrategy.BROADCAST_HASH
    assert chosen(probe_hashed_size=BUDGET, build_size=BUDGET / 2) is JoinStrategy.SHUFFLE_HASH


def test_a_shuffle_wins_when_the_copies_outweigh_the_probe_side():
    assert chosen(probe_size=3 * MB) is JoinStrategy.BROADCAST_HASH
    assert chosen(probe_size=3 * MB - 1) is JoinStrategy.SHUFFLE_HASH


def test_a_cluster_broadcasts_a_small_side_whatever_the_estimate():
    cluster = MACHINE.on_cluster(lambda: MACHINE.workers, MACHINE.memory // MACHINE.workers)
    assert chosen(cluster, **SMALL_PROBE) is JoinStrategy.BROADCAST_HASH
    assert chosen(cluster, **SMALL_PROBE, build_size=17 * MB) is JoinStrategy.SHUFFLE_HASH


def test_a_hint_overrides_cost_and_the_setting_but_not_memory():
    never = replace(MACHINE, may_broadcast=False)
    assert chosen(never) is JoinStrategy.SHUFFLE_HASH
    assert chosen(never, **SMALL_PROBE, has_broadcast_hint=True) is JoinStrategy.BROADCAST_HASH
    assert chosen(has_broadcast_hint=True, build_size=2 * BUDGET) is JoinStrategy.SHUFFLE_HASH


@pytest.mark.parametrize(
    ("has_keys", "may_replicate", "tasks", "strategy"),
    [
        (True, False, 4, JoinStrategy.SHUFFLE_HASH),
        (True, False, 1, JoinStrategy.BROADCAST_HASH),
        (False, True, 4, JoinStrategy.BROADCAST_NESTED_LOOP),
        (False, False, 1, JoinStrategy.BROADCAST_NESTED_LOOP),
        (False, False, 4, JoinStrategy.SINGLE_TASK_NESTED_LOOP),
    ],
)
def test_a_side_whose_unmatched_rows_are_kept_is_never_copied(
    has_keys, may_replicate, tasks, strategy
):
    facts = {"has_keys": has_keys, "may_replicate_build": may_replicate, "probe_tasks": tasks}
    assert chosen(**facts, has_broadcast_hint=True) is strategy


def test_a_join_that_only_filters_becomes_a_filter():
    assert chosen(only_filters=True) is JoinStrategy.KEY_FILTER
    assert chosen(only_filters=True, is_filtered_by_scan=True) is JoinStrategy.RUNTIME_FILTER


def test_many_keys_are_not_hashed_to_filter_few_rows():
    assert chosen(**MISJUDGED, only_filters=True) is JoinStrategy.BROADCAST_HASH
    done = chosen(**MISJUDGED, only_filters=True, is_filtered_by_scan=True)
    assert done is JoinStrategy.RUNTIME_FILTER


def test_a_probe_side_that_seems_the_smaller_is_run_first_if_it_is_one_task():
    assert chosen(**MISJUDGED, probe_tasks=1) is JoinStrategy.MATERIALIZE_PROBE
    assert chosen(**MISJUDGED) is JoinStrategy.BROADCAST_HASH
    assert chosen(build_rows=10**6, probe_rows=None, probe_tasks=1) is JoinStrategy.BROADCAST_HASH
    assert chosen(build_rows=1000, probe_rows=1, probe_tasks=1) is JoinStrategy.BROADCAST_HASH
