"""Checks the passwords of both ports, one at a time, and more slowly after wrong ones.

The pause comes before the next check, and not before the refusal, so guesses that are sent at once
gain little. No account is ever locked. Waiting takes no thread.
"""

from __future__ import annotations

import hmac
import logging
import secrets
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from warre.audit.actor import Actor
from warre.audit.log import AuditLog
from warre.core.errors import Forbidden, Internal, WarreError
from warre.server.addresses import network_of
from warre.server.errors import Refused
from warre.server.passwords import Passwords

_log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.125  # seconds; each further failure doubles it
_SECONDS_REMEMBERED = 900
_SECONDS_OF_PATIENCE = 5  # then the longest pause is waived, since a stranger may have caused it
_MOST_WAITING = 200
_MOST_SUSPECTS = 40_000


class _Rule(NamedTuple):
    free_failures: int
    longest_pause: float


# Users share an address or an account with strangers, so those are slowed only a little.
_OF_AN_ADDRESS = _Rule(10, 0.25)
_OF_AN_ACCOUNT_AT_AN_ADDRESS = _Rule(2, 2)
_OF_AN_ACCOUNT = _Rule(10, 0.25)
_OF_A_GUESS = _Rule(0, 0)  # a program that repeats an old password only goes last

_Suspect = tuple[_Rule, str | None, str | None]  # then an address or a guess, and an account


class _Failures(NamedTuple):
    number: int = 0
    latest: float = 0
    paused_until: float = 0


@dataclass(eq=False)
class _Attempt:
    actor: Actor
    password: str = field(repr=False)
    passwords: Passwords
    suspects: tuple[_Suspect, ...]
    arrival: float = field(default_factory=time.monotonic)
    verdict: Future[None] = field(default_factory=Future)

    @property
    def overdue_at(self) -> float:
        return self.arrival + _SECONDS_OF_PATIENCE


class LoginQueue:
    """Safe to use from any thread."""

    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        self._waiting: list[_Attempt] = []
        self._failures: dict[_Suspect, _Failures] = {}  # the longest ago first
        self._changed = threading.Condition()
        self._is_closed = False
        self._key = secrets.token_bytes()
        self._thread = threading.Thread(target=self._run, name="warre-logins", daemon=True)
        self._thread.start()

    def attempt(self, actor: Actor, password: str, passwords: Passwords) -> Future[None]:
        """The future raises Forbidden, or Refused if too many are waiting."""
        network, account = network_of(actor.address), passwords.account(actor.user or "")
        guess = password.encode(errors="surrogatepass")
        suspects = (
            (_OF_AN_ADDRESS, network, None),
            (_OF_AN_ACCOUNT_AT_AN_ADDRESS, network, account),
            (_OF_AN_ACCOUNT, None, account),
            (_OF_A_GUESS, hmac.digest(self._key, guess, "sha256").hex(), account),
        )
        attempt = _Attempt(actor, password, passwords, suspects)
        with self._changed:
            self._waiting.append(attempt)
            if len(self._waiting) > _MOST_WAITING or self._is_closed:
                self._turn_away(max(self._waiting, key=self._suspicion))
            self._changed.notify()
        return attempt.verdict

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for attempt in self._waiting.copy():
                self._turn_away(attempt)
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while attempt := self._next():
            if attempt.verdict.set_running_or_notify_cancel():
                self._decide(attempt, self._check(attempt))

    def _next(self) -> _Attempt | None:
        with self._changed:
            while not self._is_closed:
                now = time.monotonic()
                self._forget_old_failures(now)
                if due := [each for each in self._waiting if self._due_at(each) <= now]:
                    self._waiting.remove(attempt := min(due, key=partial(self._turn, now=now)))
                    return attempt
                self._changed.wait(
                    min((self._due_at(a) - now for a in self._waiting), default=None)
                )
        return None

    def _suspicion(self, attempt: _Attempt) -> tuple[int, ...]:
        of_address, of_both, _, of_guess = self._failures_of(attempt)
        return of_address.number, of_both.number, of_guess.number

    def _turn(self, attempt: _Attempt, now: float) -> tuple[float, ...]:
        """The least suspect first, and of equals the newest. But nobody waits for ever."""
        of_address, *others = self._suspicion(attempt)
        if attempt.overdue_at <= now:
            return of_address, 0, attempt.arrival
        return of_address, 1, *others, -attempt.arrival

    def _due_at(self, attempt: _Attempt) -> float:
        of_address, of_both, of_account, _ = (f.paused_until for f in self._failures_of(attempt))
        return max(of_address, of_account, min(of_both, attempt.overdue_at))

    def _failures_of(self, attempt: _Attempt) -> list[_Failures]:
        return [self._failures.get(suspect, _Failures()) for suspect in attempt.suspects]

    def _check(self, attempt: _Attempt) -> WarreError | None:
        try:
            if attempt.passwords.accepts(attempt.actor.user or "", attempt.password):
                return None
        except Exception:  # the next login still needs this thread
            _log.exception("could not check a password")
            return Internal("the password could not be checked")
        with self._changed:
            now = time.monotonic()
            for suspect in attempt.suspects:
                number = self._failures.pop(suspect, _Failures()).number + 1
                self._failures[suspect] = _Failures(number, now, now + _pause(suspect[0], number))
        return Forbidden(f"wrong password for user {attempt.actor.user!r}")

    def _forget_old_failures(self, now: float) -> None:
        while self._failures:
            suspect, failures = next(iter(self._failures.items()))
            if now - failures.latest < _SECONDS_REMEMBERED and len(self._failures) < _MOST_SUSPECTS:
                return
            del self._failures[suspect]

    def _turn_away(self, attempt: _Attempt) -> None:
        self._waiting.remove(attempt)
        if attempt.verdict.set_running_or_notify_cancel():
            self._decide(attempt, Refused("too many logins are waiting; try again in a moment"))

    def _decide(self, attempt: _Attempt, refusal: WarreError | None) -> None:
        self._audit.login(attempt.actor, refusal)
        if refusal:
            attempt.verdict.set_exception(refusal)
        else:
            attempt.verdict.set_result(None)


def _pause(rule: _Rule, failures: int) -> float:
    doublings = min(failures - rule.free_failures - 1, 20)
    return min(_FIRST_PAUSE * 2.0**doublings, rule.longest_pause) if doublings >= 0 else 0
