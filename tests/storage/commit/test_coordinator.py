"""What the commit protocol needs of any coordinator."""

import threading
import time
from contextlib import ExitStack

import pytest

from warre.locations import warehouse_address
from warre.storage.opening import open_site


@pytest.fixture(params=["files", "postgres"])
def new_session(request, tmp_path):
    url = request.getfixturevalue("new_database")() if request.param == "postgres" else None
    with ExitStack() as opened:

        def new_session():
            site = open_site(warehouse_address(tmp_path, url))
            opened.callback(site.metastore.backend.close)
            return site.coordinator

        yield new_session


def reaped(coordinator, is_cleared=True):
    dead = []
    coordinator.reap(lambda session: dead.append(session) or is_cleared)
    return dead


def test_readers_share_a_lock_and_a_writer_waits_for_them(new_session):
    has_written = threading.Event()

    def write():
        with new_session().lock(["u", "t"], exclusive=True):
            has_written.set()

    writer = threading.Thread(target=write)
    with new_session().lock(["t"], exclusive=False), new_session().lock(["t"], exclusive=False):
        writer.start()
        assert not has_written.wait(0.1)
    writer.join()
    assert has_written.is_set()


def test_a_dead_session_is_offered_until_it_is_cleared_up(new_session):
    living, dying = new_session(), new_session()
    living.join()
    dying.join()
    assert reaped(living) == []
    dying.leave()
    assert reaped(living, is_cleared=False) == [dying.session]
    assert reaped(living) == [dying.session]
    assert reaped(living) == []


def test_a_pin_lasts_as_long_as_its_query_and_its_session(new_session):
    reader, other = new_session(), new_session()
    with reader.pinned():
        later = time.time_ns() + 1
        assert other.oldest_pin_ns() < later
    assert other.oldest_pin_ns() >= later
    with reader.pinned():
        later = time.time_ns() + 1
        reader.leave()
        reaped(other, is_cleared=False)
        assert other.oldest_pin_ns() >= later
