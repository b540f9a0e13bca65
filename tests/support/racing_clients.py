"""Writers and readers that share a warehouse, and whose totals can be told beforehand."""

import random
from collections import Counter

import warre

SETUP = [
    "CREATE TABLE sent (writer INT, amount INT) PARTITIONED BY (p INT)",
    "CREATE TABLE received (writer INT, amount INT) STORED AS TEXTFILE",
    "CREATE TABLE accounts (balance INT) PARTITIONED BY (id INT)",
    "INSERT INTO accounts VALUES (0, 0), (0, 1), (0, 2)",
    "CREATE TABLE counter AS SELECT 0 AS n",
    "CREATE TABLE tallies (writer INT, n INT)",
    "CREATE TABLE notes (writer INT) STORED AS TEXTFILE",
]
APPENDS = {
    "send": "FROM (SELECT {writer} AS w, {amount} AS a) s"
    " INSERT INTO sent SELECT w, a, a % 3 INSERT INTO received SELECT w, a",
    "note": "INSERT INTO notes VALUES ({writer})",
    "load": "LOAD DATA INPATH '{file}' INTO TABLE notes",
}
REWRITES = {
    "transfer": "UPDATE accounts SET balance = balance + if(id = 0, -2, 1) * {amount}",
    "count": "INSERT OVERWRITE TABLE counter SELECT max(n) + 1 FROM counter",
    "tally": "MERGE INTO tallies t USING (SELECT {writer} AS w) s ON t.writer = s.w"
    " WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT VALUES (s.w, 1)",
    "erase": "DELETE FROM notes WHERE writer = {writer}",
    "compact": "ALTER TABLE received CONCATENATE",
}
ALWAYS_TRUE = """
    SELECT s.n = r.n AND s.total <=> r.total, a.n = 3 AND a.total = 0, c.n = 1, t.n = t.writers
    FROM (SELECT count(*) AS n, sum(amount) AS total FROM sent) s,
        (SELECT count(*) AS n, sum(amount) AS total FROM received) r,
        (SELECT count(*) AS n, sum(balance) AS total FROM accounts) a,
        (SELECT count(*) AS n FROM counter) c,
        (SELECT count(*) AS n, count(DISTINCT writer) AS writers FROM tallies) t
"""
TOTALS = {
    "sent": "SELECT writer, sum(amount) FROM sent GROUP BY writer",
    "received": "SELECT writer, sum(amount) FROM received GROUP BY writer",
    "accounts": "SELECT id, balance FROM accounts",
    "counter": "SELECT 0, n FROM counter",
    "tallies": "SELECT writer, n FROM tallies",
    "notes": "SELECT writer, count(*) FROM notes GROUP BY writer",
}


def writes_of(writer, count):
    """Every kind in turn, in an order of the writer's own."""
    chance = random.Random(writer)
    kinds = chance.sample([*APPENDS, *REWRITES], len(APPENDS) + len(REWRITES))
    return [(kinds[n % len(kinds)], chance.randrange(1, 1000)) for n in range(count)]


def expected_totals(writers, count):
    totals = {name: Counter() for name in TOTALS}
    for writer in range(writers):
        for kind, amount in writes_of(writer, count):
            match kind:
                case "send":
                    totals["sent"][writer] += amount
                    totals["received"][writer] += amount
                case "note" | "load":
                    totals["notes"][writer] += 1
                case "erase":
                    del totals["notes"][writer]
                case "transfer":
                    totals["accounts"].update({0: -2 * amount, 1: amount, 2: amount})
                case "count":
                    totals["counter"][0] += 1
                case "tally":
                    totals["tallies"][writer] += 1
    return totals


def write(connect, writer, count, ready, folder):
    file = folder / f"note-{writer}"
    with connect() as con:
        ready.wait()
        for kind, amount in writes_of(writer, count):
            if kind == "load":
                file.write_text(f"{writer}\n")
            statement = (APPENDS | REWRITES)[kind].format(writer=writer, amount=amount, file=file)
            while not _succeeds(con, statement):
                assert kind in REWRITES or con.session.store.is_shared, "an append never conflicts"


def _succeeds(con, statement, rows=None):
    """False for a failure that changed nothing, and that another attempt may not meet."""
    try:
        cursor = con.execute(statement)
        if rows is not None:
            rows += cursor.fetchall()
    except warre.OperationalError as error:
        if error.kind not in ("Conflict", "ConnectionLost"):
            raise
        return False
    return True


def read(connect, ready, finished):
    with connect() as con:
        ready.wait()
        is_last = False
        while not is_last:
            is_last = finished.is_set()
            if _succeeds(con, ALWAYS_TRUE, rows := []):
                assert rows == [(True,) * 4], "a torn read"
