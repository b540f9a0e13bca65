import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from support.console_page import sign_in
from warre.guards.confinement import Confinement
from warre.server.console import Console
from warre.server.passwords import SharedPassword
from warre.server.service import QueryService

TABLES = """
CREATE EXTERNAL TABLE visits (name STRING, pages INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{data}';
CREATE TABLE numbers AS SELECT pos AS n FROM (SELECT posexplode(split(space(99999), ' '))) t;
CREATE TABLE remarks (`<b>x</b>` STRING COMMENT '<i>y</i>') PARTITIONED BY (dt STRING)
"""


@pytest.fixture(scope="package")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="package")
def service(tmp_path_factory, warehouse):
    data = tmp_path_factory.mktemp("visits")
    (data / "monday.csv").write_text("ann,3\nbob,many\ncy,5\ncy,1\n")
    with closing(QueryService(warehouse, confinement=Confinement(paths=(str(data),)))) as service:
        query = service.connect("operator", "test").submit(TABLES.format(data=data))
        query.wait()
        assert query.error is None
        yield service


@pytest.fixture(scope="package")
def console(service):
    console = Console(service, SharedPassword("secret"), "127.0.0.1", 0)
    console.start()
    yield console
    console.stop()


@pytest.fixture
def endless():
    """A query that runs until it is cancelled."""
    return "SELECT max(md5(concat(a.n, b.n))) FROM numbers a CROSS JOIN numbers b"


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("these tests need chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags).new_page()


@pytest.fixture
def page(tab, console, request):
    """Signed in as a user with no history. A script's error or an outside request fails a test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda sent: sent.url.startswith(console.url) or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(console.url)
    tab.get_by_label("User").fill(request.node.name)
    sign_in(tab, "secret")
    expect(tab.locator("#sql")).to_be_focused()
    yield tab
    tab.evaluate("sessionStorage.clear()")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
