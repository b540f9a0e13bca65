"""The start of a text file, for those who guess at its form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from warre.storage.formats.opening import HEAD_SIZE, open_listed
from warre.storage.formats.text.decoding import (
    contents,
    declared_encoding,
    encoding_in_use,
)
from warre.storage.formats.text.wrong_format import refuse_other_format
from warre.storage.fs.files import DataFile

_SAMPLE_SIZE = 1 << 20
_LARGEST_SAMPLE = 16 << 20
_FEWEST_LINES = 3


def sample_texts(files: Sequence[DataFile], properties: Mapping[str, str]) -> Iterator[str]:
    """The first lines of the files, about a megabyte in all."""
    for file in files:
        yield sample_text(file, properties, max(_SAMPLE_SIZE // len(files), _SAMPLE_SIZE // 32))


def sample_text(file: DataFile, properties: Mapping[str, str], size: int) -> str:
    """Whole lines that end in LF: about `size` bytes of them, or more if they are very long."""
    declared = declared_encoding(properties.get("serialization.encoding", "utf-8"))
    data, is_whole = b"", False
    with open_listed(file, may_grow=True) as stream:
        read = contents(stream, file)
        while not is_whole and len(data) < (size if _has_lines(data) else _LARGEST_SAMPLE):
            more = read(size)
            data, is_whole = data + more, not more
        refuse_other_format(stream, file, data[:HEAD_SIZE], None, declared)
    text = data.decode(encoding_in_use(data, declared), "replace").removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return (text if is_whole else text.rpartition("\n")[0] or text).removesuffix("\n") + "\n"


def _has_lines(data: bytes) -> bool:
    return max(data.count(b"\n"), data.count(b"\r")) >= _FEWEST_LINES
