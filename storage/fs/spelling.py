"""Names that differ as text and are one name on some disks.

macOS's default disk ignores letter case and whether an accent is composed. Windows' shares also
ignore a final dot or space. Each disk has its own rules, so `folded` only finds the candidates,
and the disk itself is asked about those.
"""

from __future__ import annotations

import os
import re
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from warre.storage.fs.disk import nearest_existing
from warre.storage.fs.paths import STATE_FOLDER

_FOLDABLE = re.compile(r"(%[0-9A-F]{2})|[A-Z]|[^\x00-\x7f]|[. ]$")
_LETTER = re.compile(r"(%[0-9A-F]{2})|[a-z0-9]")
_IGNORABLE = re.compile(r"[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|[. ]+(?=/|$)")


def folded(path: str) -> str:
    """The same for any two spellings that some disk takes for one."""
    if not path.isascii():
        path = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).upper().casefold())
    return _IGNORABLE.sub("", path.lower())


def escaped(text: str) -> str:
    """A spelling with `%XX` escapes, which no disk takes for that of another text."""
    changed = _FOLDABLE.sub(_percent, text)
    return changed if changed != text else _LETTER.sub(_percent, text)


def _percent(match: re.Match[str]) -> str:
    """An escape that the text already has stays as it is."""
    return match[1] or "".join(f"%{byte:02X}" for byte in match[0].encode())


class Lookalikes:
    """A set of names or paths, searched by their folded form."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._by_fold: defaultdict[str, set[str]] = defaultdict(set)
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        self._by_fold[folded(path)].add(path)

    def of(self, path: str) -> list[str]:
        """The other spellings in the set."""
        return sorted(self._by_fold.get(folded(path), set()) - {path})


def is_same_entry(one: str, other: str) -> bool:
    """Whether two paths exist and lead to one file, folder or link."""
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except OSError:
        return False


def would_collide(folder: str, one: str, other: str) -> bool:
    """Whether the disk takes two names in a folder for one. None of the three need exist."""
    with tempfile.TemporaryDirectory(prefix=f"{STATE_FOLDER}-", dir=nearest_existing(folder)) as at:
        os.mkdir(os.path.join(at, one))
        return os.path.lexists(os.path.join(at, other))


class Speller:
    """Gives local paths as the disk spells them, so that their text can be compared.

    It remembers the folders that it reads, so it is for one look at the disk.
    """

    def __init__(self) -> None:
        self._listed: dict[str, tuple[set[str], Lookalikes]] = {}

    def path(self, path: str) -> str:
        folder, name = os.path.split(path)
        return self.child(self.path(folder), name) if name else path

    def child(self, folder: str, name: str) -> str:
        path = os.path.join(folder, name)
        if name.isascii() and not _ignores_case(folder, name):
            return path
        names, lookalikes = self._names(folder)
        others = () if name in names else (os.path.join(folder, n) for n in lookalikes.of(name))
        return next((other for other in others if is_same_entry(other, path)), path)

    def _names(self, folder: str) -> tuple[set[str], Lookalikes]:
        if folder not in self._listed:
            names: set[str] = set()
            with suppress(OSError):
                names.update(os.listdir(folder))
            self._listed[folder] = names, Lookalikes(names)
        return self._listed[folder]


def _ignores_case(folder: str, name: str) -> bool:
    """Whether the disk may ignore case here. This cheap test avoids listing the folder."""
    return name != name.swapcase() and os.path.lexists(os.path.join(folder, name.swapcase()))
