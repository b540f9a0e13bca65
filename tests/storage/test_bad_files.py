"""Whether a file is skipped or fails the query depends on the type of its error."""

import pytest

from support.scans import Scan, make_table
from warre.core.context import Cancellation
from warre.core.errors import FileChanged, StorageError
from warre.storage.formats.text.format import TextFormat
from warre.storage.read.rejects import without_bad_files


@pytest.fixture
def files(tmp_path):
    (tmp_path / "f").write_text("1\n")
    return Scan(make_table(tmp_path, {"n": "int"})).files


def test_a_file_that_went_after_it_was_listed_is_not_skipped(files, tmp_path):
    (tmp_path / "f").unlink()
    with pytest.raises(FileChanged) as caught:
        without_bad_files(files, 1, Cancellation())
    assert caught.value.kind == "StorageError"


def test_a_damaged_file_is_skipped_whatever_its_error_says(files, monkeypatch):
    message = "f was changed while the query ran; run the query again"

    def find_damage(format, file):
        raise StorageError(message)

    monkeypatch.setattr(TextFormat, "find_damage", find_damage)
    kept = without_bad_files(files, 1, Cancellation())
    assert (kept.size, [file.reason for file in kept.skipped]) == (0, [message])
