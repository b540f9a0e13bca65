"""Paths as people write them in LOCATION and LOAD DATA."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import takewhile

from warre.catalog.model import LocationKind
from warre.core.errors import SemanticError, StorageError, Unsupported
from warre.storage.fs import filesystem
from warre.storage.fs.files import DataFile
from warre.storage.fs.filesystem import list_files
from warre.storage.fs.globs import as_glob, fixed_folder, glob_files, has_wildcard
from warre.storage.fs.spelling import Speller
from warre.storage.fs.urls import canonical_url, is_url

_FILE_SCHEME = re.compile(r"file:(?://(?:localhost)?(?=/))?(?!//)", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def absolute_path(text: str, base: str = "") -> str:
    """A relative path starts at `base`, or else at the working directory of this moment."""
    if local := _FILE_SCHEME.match(text):
        text = text[local.end() :]
    elif scheme := _OTHER_SCHEME.match(text):
        raise Unsupported(f"{scheme[0]} is not supported here; give a path on this machine")
    if not text.strip() or "\0" in text:
        raise SemanticError(f"{text!r} is not a path")
    return Speller().path(os.path.abspath(os.path.join(base, os.path.expanduser(text))))


def path_or_url(text: str, base: str = "") -> str:
    """Normalize a location to an absolute local path or an object storage URL."""
    if is_url(text) and not _FILE_SCHEME.match(text):
        return canonical_url(text)
    if is_url(base) and text.strip() and not text.startswith(("/", "~", "file:")):
        return canonical_url(f"{base}/{text}")
    return absolute_path(text, "" if is_url(base) else base)


def location_path(text: str, base: str = "") -> str:
    """The folder of a LOCATION. A glob is refused, or a folder of that name would be created."""
    path = path_or_url(text, base)
    if has_wildcard(text) and not filesystem.exists(path):
        raise Unsupported(f"a glob in this LOCATION is not supported: {text}; name the folder")
    return path


def table_location(text: str) -> tuple[str, LocationKind]:
    """The path and its kind. A name that exists is taken literally, even if it has wildcards."""
    path = path_or_url(text)
    if filesystem.exists(path):
        return path, LocationKind.FOLDER if filesystem.is_folder(path) else LocationKind.FILE
    if has_wildcard(path) and has_wildcard(path.removeprefix(filesystem.nearest_existing(path))):
        return as_glob(path), LocationKind.GLOB
    return path, LocationKind.FOLDER


def matching_files(text: str) -> list[DataFile]:
    """The files of a file, a folder or a glob. There must be at least one."""
    location, kind = table_location(text)
    files = glob_files(location) if kind is LocationKind.GLOB else list_files(location)
    if not files:
        raise StorageError(f"no files match {path_or_url(text)}")
    return files


def glob_of_all(texts: Sequence[str]) -> str:
    """One glob for several paths, each of which must match a file."""
    paths = list(map(path_or_url, texts))
    levels = zip(*(fixed_folder(path).split("/") for path in paths), strict=False)
    top = "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))
    if any(is_url(path) != is_url(top) or top.endswith(":/") for path in paths):
        raise SemanticError("the paths of a list must be all local, or all in one bucket")
    endings = [path.removeprefix(f"{top}/") for path in paths]
    for path, ending in zip(paths, endings, strict=True):
        if re.search("[{,}]", ending) or (has_wildcard(ending) and filesystem.exists(path)):
            raise SemanticError(f"{path} has a glob's special characters; read it with UNION ALL")
        matching_files(path)
    return f"{top}/{{{','.join(endings)}}}"
