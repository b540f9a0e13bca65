"""`warre serve` as a process of its own, on free ports of loopback."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from pyhive import hive

PASSWORD = "open sesame"
SERVE = [sys.executable, "-c", "import sys, warre.cli; sys.exit(warre.cli.main())", "serve"]


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    banner: str

    @property
    def port(self):
        return int(re.search(r"hive2://.*:(\d+)/", self.banner)[1])


@contextmanager
def running_server(warehouse, *options, password=PASSWORD):
    command = [*SERVE, "--warehouse", warehouse, "--port", "0", "--web-port", "0", *options]
    environment = os.environ | {"WARRE_PASSWORD": password}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            banner = ""
            while "Password:" not in banner and (line := process.stderr.readline()):
                banner += line
            assert "Password:" in banner, banner
            yield Server(process, banner)
        finally:
            process.terminate()


def connect(port, user="ada", password=PASSWORD, **options):
    return hive.connect("127.0.0.1", port, username=user, password=password, auth="LDAP", **options)


def rows(connection, *statements):
    """Those of the last statement."""
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None
