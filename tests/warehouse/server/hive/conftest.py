from contextlib import ExitStack, closing

import pytest

from support.running_server import PASSWORD, connect
from warre.command.sample_log import write_sample_log
from warre.guards.confinement import Confinement
from warre.server.hive.listener import HiveServer
from warre.server.limits import Limits
from warre.server.passwords import SharedPassword
from warre.server.service import QueryService


def started(stack, warehouse, confinement=None, **limits):
    service = QueryService(warehouse, {}, Limits(**limits), confinement)
    stack.enter_context(closing(service))
    server = HiveServer(service, SharedPassword(PASSWORD), "127.0.0.1", 0)
    server.start()
    stack.callback(server.stop)
    stack.callback(service.cancel_all)
    return service, server.port


@pytest.fixture(scope="session")
def log_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    write_sample_log(folder / "access.log", 3000)
    return folder


@pytest.fixture(scope="module")
def port(tmp_path_factory, log_folder):
    """Of a server whose clients may read `log_folder`."""
    with ExitStack() as stack:
        confinement = Confinement((str(log_folder),))
        yield started(stack, tmp_path_factory.mktemp("warehouse"), confinement)[1]


@pytest.fixture
def client(port):
    with connect(port) as connection:
        yield connection


@pytest.fixture
def serve(tmp_path):
    """Starts a server with these limits, whose clients may run code. Gives its service and port."""
    with ExitStack() as stack:
        confinement = Confinement(allows_code=True)
        yield lambda **limits: started(stack, tmp_path / "warehouse", confinement, **limits)
