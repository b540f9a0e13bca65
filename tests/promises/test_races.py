"""Sessions that share a warehouse lose no write and see no torn one."""

import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial

import pytest

import warre
from support import racing_clients as clients
from support.real_processes import PATIENCE_SECONDS, processes

POOLS = {
    "processes": partial(ProcessPoolExecutor, mp_context=processes),
    "threads": ThreadPoolExecutor,
}


pytestmark = pytest.mark.filterwarnings("ignore:.*that Warre did not write")


@pytest.fixture
def race(tmp_path, long, pytestconfig):
    def race(connect, kind="processes", meanwhile=lambda writing: None, few_writers=3):
        many = pytestconfig.getoption("--writers"), 50, 2
        writers, writes, readers = many if long else (few_writers, 8, 1)
        with connect() as con:
            for statement in clients.SETUP:
                con.execute(statement)
        with processes.Manager() as manager, POOLS[kind](writers + readers) as pool:
            ready = manager.Barrier(writers + readers + 1, timeout=PATIENCE_SECONDS)
            finished = manager.Event()
            reading = [pool.submit(clients.read, connect, ready, finished) for _ in range(readers)]
            write = partial(clients.write, connect, count=writes, ready=ready, folder=tmp_path)
            writing = [pool.submit(write, n) for n in range(writers)]
            ready.wait()
            meanwhile(writing)
            failures = [client.exception() for client in writing]
            finished.set()
            failures += [client.exception() for client in reading]
        for failure in filter(None, failures):
            raise failure
        with connect() as con:
            found = {name: dict(con.execute(q).fetchall()) for name, q in clients.TOTALS.items()}
        totals = {name: Counter(rows) for name, rows in found.items()}
        assert totals == clients.expected_totals(writers, writes)

    return race


@pytest.mark.parametrize("kind", POOLS)
def test_mixed_writes_beside_readers_give_exact_totals(race, warehouse_path, kind):
    race(partial(warre.connect, warehouse_path), kind)


def test_machines_that_share_only_a_metastore_and_the_files_give_exact_totals(race, shared):
    race(shared.connect, few_writers=2)


@pytest.mark.parametrize("shared", ["disk"], indirect=True)
def test_restarts_of_the_database_lose_no_write_and_repeat_none(race, shared, postgres, long):
    def restart_now_and_then(writing):
        chance = random.Random(0)
        for _ in range(30 if long else 4):
            wait(writing, timeout=chance.uniform(0.2, 0.8))
            postgres.restart()

    race(shared.connect, meanwhile=restart_now_and_then)
