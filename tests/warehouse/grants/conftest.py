"""A warehouse whose operator made a few tables, and sessions of a server's users on it."""

import shutil
from contextlib import ExitStack, closing

import pytest

from warre.core.errors import Forbidden
from warre.core.settings import Settings
from warre.guards.confinement import Confinement
from warre.session import Session

OPERATORS_SCRIPT = """
CREATE DATABASE hr;
CREATE TABLE hr.staff (name STRING, team STRING, salary INT, note STRING) STORED AS TEXTFILE;
INSERT INTO hr.staff VALUES ('ann', 'red', 10, '1'), ('bob', 'blue', 7777, 'swordfish');
CREATE VIEW hr.reds AS SELECT name, note, salary FROM hr.staff WHERE team = 'red';
CREATE TABLE hr.events (what STRING) PARTITIONED BY (day STRING);
INSERT INTO hr.events PARTITION (day = 'monday') VALUES ('swordfish');
CREATE DATABASE work;
CREATE TABLE work.tasks (id INT, title STRING);
INSERT INTO work.tasks VALUES (1, 'sweep')
"""


class Client:
    def __init__(self, site, confinement, user):
        self.warnings, self._places = [], site.places
        self.session = Session(site.warehouse, Settings(), self.warnings.append, confinement, user)

    def __call__(self, script):
        """The rows of the last statement."""
        for name, place in self._places.items():
            script = script.replace(f"@{name}", str(place))
        for statement in script.split(";"):
            frames = list(self.session.execute(statement).frames())
        return [row for frame in frames for row in frame.rows()]

    def column(self, statement):
        return [row[0] for row in self(statement)]

    def is_refused(self, statement, match=None):
        with pytest.raises(Forbidden, match=match):
            self(statement)


class Site:
    """In a statement, @warehouse and @listed stand for the warehouse and a listed folder."""

    def __init__(self, root, stack):
        self.warehouse, self.listed, self._stack = root / "warehouse", root / "listed", stack
        self.places = {"warehouse": self.warehouse, "listed": self.listed}
        self.listed.mkdir()
        self.operator = self._open(None, None)

    def user(self, name, **options):
        options = {"checks_grants": True, **options}
        return self._open(Confinement((str(self.listed),), **options), name)

    def write(self, name, text):
        (self.listed / name).parent.mkdir(parents=True, exist_ok=True)
        (self.listed / name).write_text(text)

    def _open(self, confinement, user):
        client = Client(self, confinement, user)
        self._stack.enter_context(closing(client.session))
        return client


@pytest.fixture(scope="session")
def granted_template(tmp_path_factory):
    with ExitStack() as stack:
        site = Site(tmp_path_factory.mktemp("template"), stack)
        site.operator(OPERATORS_SCRIPT)
    return site.warehouse


@pytest.fixture
def site(granted_template, tmp_path):
    shutil.copytree(granted_template, tmp_path / "warehouse", symlinks=True)
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


@pytest.fixture
def operator(site):
    return site.operator


@pytest.fixture
def ann(site):
    return site.user("ann")


@pytest.fixture
def bob(site):
    return site.user("bob")
