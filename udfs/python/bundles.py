"""Packs a permanent function's files for the warehouse to store, and unpacks them to run it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from warre.core.errors import SemanticError, StorageError
from warre.udfs.python.functions import Code
from warre.udfs.python.loading import ARCHIVES

_MOST_MEGABYTES = 256


def bundle(code: Code, used: Sequence[str]) -> dict[str, bytes]:
    """The files to store, by relative path: the user's modules, and the files named in `used`.

    Added archives are always included, since modules may be imported from them.
    """
    archives = [path for path in code.resources if path.endswith(ARCHIVES)]
    try:
        paths = dict(each for root in (*archives, *used) for each in _files_under(Path(root)))
        if sum(path.stat().st_size for path in paths.values()) > _MOST_MEGABYTES << 20:
            raise SemanticError(
                f"a permanent function's files may take {_MOST_MEGABYTES} MB in all; "
                "let it open a larger one by its full path"
            )
        files = {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise StorageError(f"cannot read {error.filename}: {error.strerror}") from None
    for module, source in code.sources.items():
        ending = "/__init__.py" if Path(source.path).stem == "__init__" else ".py"
        files[module.replace(".", "/") + ending] = source.text
    return files


def unbundle(target: str, files: Mapping[str, bytes], folder: Path) -> Code:
    """Write the files to a new folder, which is where the code runs and first looks for modules."""
    try:
        folder.mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise StorageError(f"cannot write {error.filename}: {error.strerror}") from None
    return Code(target, str(folder), tuple(map(str, sorted(folder.iterdir()))), tuple(sys.path))


def _files_under(root: Path) -> Iterator[tuple[str, Path]]:
    """Each file with its relative path, except `__pycache__` and hidden ones such as `.git`."""
    if root.is_file():
        yield root.name, root
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        for path in (Path(parent, name) for name in names if name[0] != "."):
            if path.is_file():
                yield path.relative_to(root.parent).as_posix(), path
