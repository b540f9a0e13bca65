"""`warre serve` through PyHive, beside the same queries in this process.

`select_1` and `lookup` are small queries, 100 times each. In `crowd`, 20 clients ask at once.
Before it is timed they do so for a minute, with every answer checked and the memory sampled.
"""

import os
import re
import secrets
import statistics
import subprocess
import sysconfig
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import psutil
import pyarrow as pa
from pyhive import hive

from benchmarks.bench import Bench, Contender, Query
from benchmarks.measure import Disagreement
from warre.command.sample_log import write_sample_log

CLIENTS, SECONDS, REPEATS, LINES = 20, 60, 100, 200_000
SMALL = {"select_1": "SELECT 1", "lookup": "SELECT status, hits FROM statuses WHERE status = 404"}
MIX = [
    *SMALL.values(),
    "SELECT status, count(*), sum(bytes) FROM hits GROUP BY status ORDER BY status",
    "SELECT url, count(*) AS n FROM hits GROUP BY url ORDER BY n DESC, url LIMIT 20",
    "SELECT method, max(hits) FROM hits JOIN statuses USING (status) GROUP BY method ORDER BY 1",
    "SELECT url, bytes FROM hits WHERE status = 500 ORDER BY url, bytes LIMIT 2000",
]

Ask = Callable[[str], list[tuple]]


def prepare(bench: Bench) -> list[Query]:
    write_sample_log(log := bench.scratch / "access.log", bench.scaled(LINES))
    bench.warre.sql(
        """CREATE EXTERNAL TABLE access STORED AS LOG LOCATION ?;
        CREATE TABLE hits AS SELECT method, url, status, bytes FROM access;
        CREATE TABLE statuses AS SELECT status, count(*) AS hits FROM hits GROUP BY status""",
        [str(log)],
    )
    server, connect = _start(bench)
    clients = [_asker(bench.cleanup.enter_context(closing(connect()))) for _ in range(CLIENTS)]

    def in_process(text: str) -> list[tuple]:
        return bench.warre.sql(text).fetchall()

    def all_at_once() -> pa.Table:
        with ThreadPoolExecutor(CLIENTS) as threads:
            return pa.concat_tables(threads.map(partial(_answers, texts=MIX), clients))

    def pair(name: str, served: Contender, texts: Sequence[str]) -> Query:
        peer = Contender("in process", partial(_answers, in_process, texts))
        return Query(name, served, peer, weighs_memory=False)

    seconds = max(1, SECONDS * min(1, bench.setup.scale))
    soak = cache(lambda: _soak(server, clients, {text: in_process(text) for text in MIX}, seconds))
    repeated = {name: [text] * REPEATS for name, text in SMALL.items()}
    return [
        *(
            pair(name, Contender("Warre", partial(_answers, clients[0], texts)), texts)
            for name, texts in repeated.items()
        ),
        pair("crowd", Contender("Warre", all_at_once, reset=soak), MIX * CLIENTS),
    ]


def _start(bench: Bench) -> tuple[psutil.Process, Callable[[], hive.Connection]]:
    command = [Path(sysconfig.get_path("scripts"), "warre"), "serve", "--port=0", "--web-port=0"]
    command += ["--warehouse", bench.scratch / "warehouse"]
    command += [f"--hiveconf={key}={value}" for key, value in bench.setup.settings.items()]
    password = secrets.token_hex()
    environment = os.environ | {"WARRE_PASSWORD": password}
    server = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    bench.cleanup.enter_context(server)
    bench.cleanup.callback(server.terminate)
    port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)/default", line)))
    login = {"username": "benchmark", "password": password, "auth": "LDAP"}
    return psutil.Process(server.pid), partial(hive.connect, "127.0.0.1", int(port), **login)


def _asker(connection: hive.Connection) -> Ask:
    def ask(text: str) -> list[tuple]:
        with connection.cursor() as cursor:
            cursor.execute(text)
            return cursor.fetchall()

    return ask


def _answers(ask: Ask, texts: Sequence[str]) -> pa.Table:
    return pa.table({"answer": [repr(ask(text)) for text in texts]})


def _soak(
    server: psutil.Process, clients: Sequence[Ask], answers: dict[str, list[tuple]], seconds: float
) -> None:
    deadline = time.monotonic() + seconds

    def keep_asking(ask: Ask, first: int) -> int:
        count = 0
        while time.monotonic() < deadline:
            text = MIX[(first + count) % len(MIX)]
            if ask(text) != answers[text]:
                raise Disagreement(f"a client among {CLIENTS} got a wrong answer to {text}")
            count += 1
        return count

    with ThreadPoolExecutor(CLIENTS) as threads:
        asking = [threads.submit(keep_asking, ask, at) for at, ask in enumerate(clients)]
        sizes = []
        while wait(asking, seconds / 100).not_done:
            sizes.append(server.memory_info().rss / 1e6)
    count, quarter = sum(each.result() for each in asking), len(sizes) // 4
    means = (statistics.mean(sizes[at * quarter : (at + 1) * quarter]) for at in range(4))
    print(
        f"{CLIENTS} clients got {count:,} right answers in {seconds:g} s; the server's memory by "
        f"quarter: {', '.join(f'{size:,.0f}' for size in means)} MB, at most {max(sizes):,.0f}"
    )
