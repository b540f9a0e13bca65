"""A real PostgreSQL on loopback, which tests may crash and restart."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from glob import glob

import psycopg

from support.servers import free_port

PASSWORD = "s3cret-pass"
_SETTINGS = (
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "shared_buffers=16MB",
    "fsync=off",  # a crash of the server alone loses nothing that it has written
)
_START_SECONDS = 120


def programs_folder():
    """None if PostgreSQL is not installed. Debian keeps its programs off the path."""
    found = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and os.path.dirname(os.path.realpath(found))


class PostgresServer:
    def __init__(self, folder):
        self.port = free_port()
        self._data = f"{folder}/data"
        self._process = None
        self._as_user = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        command = [f"{programs_folder()}/initdb", "--no-sync", "-U", "admin", "-E", "UTF8"]
        command += ["--locale=C", "-A", "trust", self._data]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_user)
        with open(f"{self._data}/pg_hba.conf", "w") as rules:
            rules.write("host all guarded 127.0.0.1/32 scram-sha-256\n")
            rules.write("host all all 127.0.0.1/32 trust\n")

    def start(self):
        command = [f"{programs_folder()}/postgres", "-D", self._data, "-p", str(self.port)]
        command += (word for setting in _SETTINGS for word in ("-c", setting))
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as_user)
        deadline = time.monotonic() + _START_SECONDS
        while True:
            with suppress(psycopg.OperationalError):
                return self.run("SELECT 1")
            assert self._process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def crash(self):
        """With no checkpoint, so that the next start has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def restart(self):
        self.crash()
        self.start()

    def run(self, statement, database="postgres"):
        url = f"postgresql://admin@127.0.0.1:{self.port}/{database}"
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, user="warre"):
        """The URL of an empty database, whose owner has no other rights."""
        name = f"db_{uuid.uuid4().hex[:12]}"
        self.run(f"CREATE DATABASE {name} OWNER {user}")
        return f"postgresql://{user}@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        self.run(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def disconnect_all(self):
        self.run(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'warre'"
        )


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory(prefix="warre-postgres-") as folder:
        server = PostgresServer(folder)
        server.start()
        try:
            server.run("CREATE ROLE warre LOGIN")
            server.run(f"CREATE ROLE guarded LOGIN PASSWORD '{PASSWORD}'")
            yield server
        finally:
            server.crash()
