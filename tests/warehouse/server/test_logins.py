import itertools
import threading
from concurrent.futures import wait
from contextlib import closing

import pytest

from warre.audit.actor import Actor
from warre.core.context import Cancellation
from warre.core.errors import Forbidden
from warre.server import login_queue
from warre.server.addresses import network_of
from warre.server.errors import Refused
from warre.server.limits import Limits
from warre.server.passwords import SharedPassword, UsersFile, add_user
from warre.server.service import CONSOLE, QueryService

STRANGER, HOME = "192.0.2.66", "192.0.2.1"  # only labels: nothing here opens a socket


class OwnPasswords:
    def accepts(self, user, password):
        return password == f"{user}'s"

    def account(self, user):
        return user


@pytest.fixture
def service(tmp_path):
    with closing(
        QueryService(tmp_path, limits=Limits(connections=3, running_queries=1))
    ) as service:
        yield service


@pytest.fixture
def attempt(service):
    def attempt(user, password, address, passwords=None):
        actor = Actor(user, "test", address)
        return service.logins.attempt(actor, password, passwords or OwnPasswords())

    return attempt


@pytest.fixture
def long_pauses(monkeypatch):
    monkeypatch.setattr(login_queue, "_FIRST_PAUSE", 1000)
    monkeypatch.setattr(login_queue, "_SECONDS_OF_PATIENCE", 1000)
    monkeypatch.setattr(login_queue, "_OF_AN_ACCOUNT_AT_AN_ADDRESS", login_queue._Rule(2, 1000))


@pytest.mark.usefixtures("long_pauses")
def test_guesses_sent_at_once_wait_unchecked_and_keep_no_one_else_out(attempt):
    threads = threading.active_count()
    for _ in range(3):
        assert isinstance(attempt("ada", "guess", STRANGER).exception(), Forbidden)
    guesses = [attempt("ada", password, STRANGER) for password in ["guess"] * 299 + ["ada's"]]
    assert attempt("ada", "ada's", HOME).result(30) is None
    assert attempt("bo", "bo's", STRANGER).result(30) is None
    assert threading.active_count() <= threads
    assert not guesses[-1].done()
    assert {type(guess.exception()) for guess in guesses if guess.done()} == {Refused}


@pytest.mark.usefixtures("long_pauses")
def test_another_name_is_no_fresh_start_for_a_shared_password(attempt):
    shared = SharedPassword("right")
    wait([attempt(name, "guess", STRANGER, shared) for name in "abc"])
    waiting = attempt("d", "right", STRANGER, shared)
    assert attempt("d", "right", HOME, shared).result(30) is None
    assert not waiting.done()


def test_a_user_at_the_stranger_s_own_address_passes_the_backlog(attempt):
    wait([attempt("ada", "guess", HOME) for _ in range(3)])
    guesses = [attempt("ada", f"guess {number}", HOME) for number in range(50)]
    login = attempt("ada", "ada's", HOME)
    guesses += [attempt("ada", "guess", HOME) for _ in range(50)]  # known to be wrong
    assert login.result(30) is None
    assert sum(guess.done() for guess in guesses) < 10


@pytest.mark.usefixtures("long_pauses")
@pytest.mark.parametrize("name", ["ada", "user {}"])
def test_endless_guesses_from_a_users_address_do_not_keep_them_out(attempt, monkeypatch, name):
    monkeypatch.setattr(login_queue, "_SECONDS_OF_PATIENCE", 0.05)
    for rule in ("_OF_AN_ADDRESS", "_OF_AN_ACCOUNT"):
        monkeypatch.setattr(login_queue, rule, login_queue._Rule(0, 0.01))
    wait([attempt("ada", "guess", HOME) for _ in range(3)])
    login, numbers = attempt("ada", "ada's", HOME), itertools.count()

    def guess_again(_):
        if not login.done():
            number = next(numbers)
            attempt(name.format(number), f"guess {number}", HOME).add_done_callback(guess_again)

    for _ in range(20):
        guess_again(None)
    assert login.result(30) is None


def test_many_right_logins_at_once_all_pass(attempt):
    logins = [attempt("ada", "ada's", HOME) for _ in range(100)]
    assert [login.result(30) for login in logins] == [None] * 100


def test_the_addresses_of_one_ipv6_host_count_as_one():
    assert network_of("2001:db8::1") == network_of("2001:db8::2") != network_of("2001:db8:0:1::1")
    assert network_of("::ffff:192.0.2.1") == HOME


def test_a_password_that_was_right_ends_when_it_is_changed(tmp_path):
    add_user(tmp_path / "users", "ada", "old")
    users = UsersFile(tmp_path / "users")
    assert [users.accepts("ada", each) for each in ("old", "old", "other")] == [True, True, False]
    add_user(tmp_path / "users", "ada", "new")
    assert not users.accepts("ada", "old")


def test_idle_tabs_make_way_and_busy_ones_do_not(service):
    bo, first, second = (service.connect(user, CONSOLE) for user in ("bo", "ada", "ada"))
    first.submit("SELECT 1").wait()
    second.touch()  # as an open page does every few seconds
    service.connect("cy", "hive")
    assert [tab.is_closed for tab in (bo, first, second)] == [False, False, True]
    with service.admission.turn(Cancellation()):
        bo.submit("SELECT 1")
        service.connect("cy", "hive")
        assert [tab.is_closed for tab in (bo, first)] == [False, True]
        with pytest.raises(Refused, match="limit of 3 connections"):
            service.connect("cy", "hive")
