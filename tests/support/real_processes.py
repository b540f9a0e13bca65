"""Real processes that start in milliseconds, and a writer that reports each step that it takes.

They are forked from a server that has imported Warre but run no query, since a fork of a process
that has used Polars hangs.
"""

import itertools
import multiprocessing
import os
import pkgutil
import signal
from contextlib import closing

import warre
import warre.handlers
from warre.catalog.postgres.connection import Connection
from warre.catalog.sqlite import SqliteBackend
from warre.storage.commit.transaction import Transaction
from warre.storage.fs.objects import keys

COMMIT_POINT = "COMMIT"
PATIENCE_SECONDS = 1800

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [
        "pytest",  # each child imports the main script again
        "warre.dbapi.connection",
        "warre.storage.sharing.site",
        *(m.name for m in pkgutil.walk_packages(warre.handlers.__path__, "warre.handlers.")),
    ]
)


class Writer:
    """One statement in its own process, which kills itself after step number `last_step`.

    A step is a call that changes a folder or a bucket, syncs, or decides in the metastore.
    With no statement, the steps are those of opening the warehouse, and so of its recovery.
    """

    def __init__(self, warehouse, statement, last_step=None):
        self.events = []
        self._reports, sender = processes.Pipe(duplex=False)
        with closing(sender):
            arguments = warehouse, statement, last_step, sender, dict(os.environ)
            self._process = processes.Process(target=_write, args=arguments, daemon=True)
            self._process.start()

    @property
    def steps(self):
        return [event for event in self.events if not event.startswith("<")]

    def wait_for(self, event):
        """`<start>`, `<commit>` or `<end>` of the statement, or else the end of the process."""
        while event not in self.events:
            assert self._reports.poll(PATIENCE_SECONDS)
            try:
                self.events.append(self._reports.recv())
            except EOFError:
                return

    def kill(self):
        self._process.kill()

    def join(self):
        with closing(self._reports):
            self.wait_for(None)
        self._process.join()
        assert self._process.exitcode in (0, -signal.SIGKILL)
        return self


def _write(warehouse, statement, last_step, reports, environment):
    os.environ.update(environment)  # the server has that of its own start
    if statement is None:
        _report_steps(reports, last_step)
    connection = warre.connect(warehouse)
    if statement is not None:
        _report_steps(reports, last_step)
        reports.send("<start>")
        connection.execute(statement)
        reports.send("<end>")
    os._exit(0)


def _report_steps(reports, last_step):
    numbers = itertools.count()
    run, commit = SqliteBackend.run, Transaction.commit

    def took(step):
        reports.send(step)
        if next(numbers) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def reported(call):
        def wrapper(*arguments, **options):
            call(*arguments, **options)
            took(call.__name__)

        return wrapper

    def run_reported(connection, statement, *parameters):
        rows = run(connection, statement, *parameters)
        if statement.startswith(("INSERT INTO journal", COMMIT_POINT, "DELETE FROM journal")):
            took(statement)
        return rows

    def commit_reported(transaction):
        reports.send("<commit>")
        return commit(transaction)

    for name in ("mkdir", "fsync", "rename", "symlink", "rmdir", "unlink"):
        setattr(os, name, reported(getattr(os, name)))
    for name in ("touch", "copy", "rename", "delete", "delete_folder"):
        setattr(keys, name, reported(getattr(keys, name)))
    SqliteBackend.run, Transaction.commit = run_reported, commit_reported
    _report_journal_in_postgres(took)


def _report_journal_in_postgres(took):
    send = Connection.send

    def send_reported(connection, requests):
        if is_commit_point(requests):
            took("INSERT INTO journal")
        answers = send(connection, requests)
        if is_commit_point(requests):
            took(COMMIT_POINT)
        return answers

    Connection.send = send_reported


def is_commit_point(requests):
    """Whether this batch for PostgreSQL decides a statement that moves files."""
    return any(request.statement.startswith("INSERT INTO journal") for request in requests)
