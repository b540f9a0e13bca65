"""Who may log in: anyone with the one shared password, or the users of a file."""

from __future__ import annotations

import ctypes
import hashlib
import hmac
import os
import re
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple, Protocol

from warre.catalog.privileges import SHARED_ACCOUNT
from warre.core.errors import SemanticError, StorageError
from warre.storage.fs.disk import os_errors, sync

PASSWORD_VARIABLE = "WARRE_PASSWORD"

_USER = re.compile(r"[^\s:#][^\s:]*")
_NEEDS_GRANTS = ":needs-grants"  # which a line from before there were grants lacks
_LINE = re.compile(rf"({_USER.pattern}):scrypt:([0-9a-f]{{32}}):([0-9a-f]{{64}})({_NEEDS_GRANTS})?")
_SALT_BYTES, _HASH_BYTES = 16, 32


class _Entry(NamedTuple):
    salt: bytes
    hash: bytes
    predates_grants: bool = False


class Passwords(Protocol):
    def accepts(self, user: str, password: str) -> bool: ...

    def has_user(self, user: str) -> bool: ...

    def account(self, user: str) -> str:
        """Names with the same account have the same password."""


class SharedPassword:
    """One account, whatever name is typed with it."""

    def __init__(self, password: str) -> None:
        self._digest = hashlib.sha256(_bytes(password)).digest()

    def accepts(self, user: str, password: str) -> bool:
        return hmac.compare_digest(hashlib.sha256(_bytes(password)).digest(), self._digest)

    def has_user(self, user: str) -> bool:
        return True

    def account(self, user: str) -> str:
        return SHARED_ACCOUNT


class UsersFile:
    """Lines of `name:scrypt:salt:hash`. Each login reads them, so changes need no restart."""

    def __init__(self, path: Path) -> None:
        if not _read_users(path):
            raise SemanticError(f"{path} names no user; add one with --add-user NAME")
        self._path = path
        # dbt logs in anew for each model, so a password that was right is not hashed slowly again.
        self._key = secrets.token_bytes(_HASH_BYTES)
        self._proofs: dict[str, bytes] = {}

    def accepts(self, user: str, password: str) -> bool:
        try:
            users = _read_users(self._path)
        except StorageError:
            return False
        # A stranger takes as long.
        salt, expected, _ = users.get(user, _Entry(bytes(_SALT_BYTES), b""))
        proof = hmac.digest(self._key, salt + expected + _bytes(password), "sha256")
        if not hmac.compare_digest(proof, self._proofs.get(user, b"")):
            if not hmac.compare_digest(_hash(password, salt), expected):
                return False
            self._proofs[user] = proof
        return True

    def has_user(self, user: str) -> bool:
        return user in _read_users(self._path)

    def account(self, user: str) -> str:
        return user

    def predates_grants(self) -> dict[str, bool]:
        """For each user, whether a version without grants added them."""
        return {name: entry.predates_grants for name, entry in _read_users(self._path).items()}


def take_password_from_environment() -> str | None:
    """Afterwards no child inherits it, and neither `ps e` nor /proc shows it."""
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    if address := getenv(PASSWORD_VARIABLE.encode()):  # in the block that the process began with
        ctypes.memset(address, 0, len(ctypes.string_at(address)))
    return os.environ.pop(PASSWORD_VARIABLE, None)


def add_user(path: Path, user: str, password: str) -> None:
    """Add a user or change their password. Only the file's owner can read it."""
    if not (_USER.fullmatch(user) and user.isprintable()):
        raise SemanticError(f"a user's name has no space or colon, and no # first: {user!r}")
    if not password:
        raise SemanticError("the password cannot be empty")
    lines = _lines(path) if path.exists() else []
    old = _users_of(lines, path).get(user)  # some other file is left alone
    mark = "" if old and old.predates_grants else _NEEDS_GRANTS
    salt = secrets.token_bytes(_SALT_BYTES)
    lines = [line for line in lines if not line.strip().startswith(f"{user}:")]
    lines.append(f"{user}:scrypt:{salt.hex()}:{_hash(password, salt).hex()}{mark}")
    path = path.resolve()
    with os_errors(f"write the users file {path}"):
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write("".join(f"{line}\n" for line in lines).encode())
        sync(file.name)
        os.replace(file.name, path)


def _read_users(path: Path) -> dict[str, _Entry]:
    return _users_of(_lines(path), path)


def _lines(path: Path) -> list[str]:
    with os_errors(f"read the users file {path}"):
        return path.read_text(encoding="utf-8", errors="replace").splitlines()


def _users_of(lines: list[str], path: Path) -> dict[str, _Entry]:
    users = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _LINE.fullmatch(line):
            users[found[1]] = _Entry(bytes.fromhex(found[2]), bytes.fromhex(found[3]), not found[4])
        elif line and not line.startswith("#"):
            raise StorageError(f"{path}, line {number}: expected a user that --add-user wrote")
    return users


def _hash(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(_bytes(password), salt=salt, n=2**14, r=8, p=5, dklen=_HASH_BYTES)


def _bytes(password: str) -> bytes:
    return password.encode(errors="surrogatepass")
