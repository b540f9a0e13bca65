"""Sessions that share a warehouse lose no write and see no torn one."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from support import racing_clients as clients
from support.real_processes import PATIENCE_SECONDS, processes

POOLS = {
    "processes": partial(ProcessPoolExecutor, mp_context=processes),
    "threads": ThreadPoolExecutor,
}


@pytest.mark.filterwarnings("ignore:.*that Warre did not write")
@pytest.mark.parametrize("kind", POOLS)
def test_mixed_writes_beside_readers_give_exact_totals(con, tmp_path, kind, long, pytestconfig):
    writers, writes, readers = (pytestconfig.getoption("--writers"), 50, 2) if long else (3, 8, 1)
    warehouse = tmp_path / "warehouse"
    for statement in clients.SETUP:
        con.execute(statement)
    with processes.Manager() as manager, POOLS[kind](writers + readers) as pool:
        ready = manager.Barrier(writers + readers, timeout=PATIENCE_SECONDS)
        finished = manager.Event()
        reading = [pool.submit(clients.read, warehouse, ready, finished) for _ in range(readers)]
        writing = [pool.submit(clients.write, warehouse, n, writes, ready) for n in range(writers)]
        failures = [client.exception() for client in writing]
        finished.set()
        failures += [client.exception() for client in reading]
    for failure in filter(None, failures):
        raise failure
    totals = {name: Counter(dict(con.execute(q).fetchall())) for name, q in clients.TOTALS.items()}
    assert totals == clients.expected_totals(writers, writes)
