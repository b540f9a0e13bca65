"""A running statement uses the workers that join, and outlives those that leave."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from distributed import Client


def test_a_worker_joins_and_the_first_one_leaves(con, cluster, numbers, tmp_path):
    begun, gate = tmp_path / "begun", tmp_path / "gate"
    begun.mkdir()

    def worker_of(n: int) -> int:
        (begun / str(os.getppid())).touch()
        while not gate.exists():
            time.sleep(0.01)
        return os.getppid()

    def await_tasks_on(workers):
        deadline = time.monotonic() + 120
        while len(os.listdir(begun)) < workers:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def change_workers():
        try:
            await_tasks_on(1)
            cluster.fill()
            await_tasks_on(2)
            first.kill()
        finally:
            gate.touch()

    first, second = cluster.workers
    second.kill()
    with Client(cluster.address, set_as_default=False) as client:
        while len(client.nthreads()) > 1:
            time.sleep(0.05)
    con.create_function("worker_of", worker_of)
    con.sql("SET warre.cluster.speculation=off")
    with ThreadPoolExecutor(1) as thread:
        changing = thread.submit(change_workers)
        rows = con.sql("SELECT worker_of(n), sum(n) FROM numbers GROUP BY 1").fetchall()
        changing.result()
    assert rows == [(cluster.workers[-1].process.pid, sum(numbers))]
