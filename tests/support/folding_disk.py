"""Makes a folder act like a Mac's disk, which ignores letter case and how accents are composed."""

import os
import unicodedata
from contextlib import suppress

_PATH_ARGUMENTS = {
    **dict.fromkeys(["stat", "lstat", "mkdir", "rmdir", "unlink", "open", "access"], 1),
    **dict.fromkeys(["listdir", "scandir", "chmod"], 1),
    **dict.fromkeys(["rename", "link"], 2),
}


def fold_names_in(top, monkeypatch):
    """Each call of `os` finds the entry that has the name in any spelling."""
    listdir, top = os.listdir, f"{top}/"

    def key(name):
        return unicodedata.normalize("NFD", name).casefold()

    def on_disk(path):
        if not isinstance(path, str | os.PathLike) or not os.fspath(path).startswith(top):
            return path
        found = top
        for name in os.fspath(path).removeprefix(top).split("/"):
            with suppress(OSError):
                name = next((n for n in listdir(found) if key(n) == key(name)), name)
            found = os.path.join(found, name)
        return found

    def folding(call, count):
        return lambda *given, **options: call(
            *map(on_disk, given[:count]), *given[count:], **options
        )

    for name, count in _PATH_ARGUMENTS.items():
        monkeypatch.setattr(os, name, folding(getattr(os, name), count))
