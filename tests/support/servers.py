"""Installs and starts the real servers of tests/servers. Each listens on loopback only."""

import fcntl
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

_TOOLS = Path(os.environ.get("WARRE_TEST_TOOLS") or platformdirs.user_cache_dir("warre-test-tools"))


def conda_packages(*packages):
    """The prefix of an environment from conda-forge. Its programs are in bin/."""

    def install(folder):
        _run("micromamba", "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *packages)

    return _installed("conda", packages, install)


def python_packages(*installs):
    """A virtual environment. Each argument is what follows one `pip install`."""

    def install(folder):
        _run(sys.executable, "-m", "venv", folder)
        for arguments in installs:
            _run(folder / "bin/pip", "install", "--quiet", *arguments.split())

    return _installed("python", installs, install)


def npm_packages(*packages):
    """The folder of the packages' programs."""

    def install(folder):
        _run("npm", "install", "--silent", "--prefix", folder, *packages)

    return _installed("npm", packages, install) / "node_modules/.bin"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, folder, environment=(), seconds=180):
    """Runs a server in `folder`, waits until its port answers, and ends it with its children."""
    log = Path(folder, f"server-{port}.log")
    with log.open("wb") as output:
        server = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            env=os.environ | dict(environment),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + seconds
        while not _answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _installed(kind, packages, install):
    """Installs once for each list of packages, also when several test runs ask at the same time."""
    folder = _TOOLS / f"{kind}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:12]}"
    _TOOLS.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").write_text("\n".join(packages))
    return folder


def _run(program, *arguments):
    if not shutil.which(program):
        raise RuntimeError(f"this test installs its server with {program}, which is not on PATH")
    subprocess.run([program, *arguments], check=True, stdin=subprocess.DEVNULL)
