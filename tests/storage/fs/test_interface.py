"""What every filesystem must do alike. A new one adds its folder to `top`."""

import os

import pytest

from warre.storage.fs import filesystem
from warre.storage.fs.base import Moves
from warre.storage.fs.globs import glob_files


@pytest.fixture(params=["local", "objects"])
def top(request, tmp_path, bucket):
    return str(tmp_path / "top") if request.param == "local" else bucket


@pytest.fixture
def files(top):
    return filesystem.filesystem_of(top)


@pytest.fixture
def write(files, tmp_path):
    def write(path, data=b"row"):
        folder, name = os.path.split(path)
        draft = files.draft_folder(folder, tmp_path) / name
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        return files.save_draft(draft, folder)

    return write


def paths(found):
    return [each.path for each in found]


def test_a_saved_draft_is_found_and_read(files, top, write):
    path = write(f"{top}/t/a.txt", b"12345")
    assert path == f"{top}/t/a.txt"
    assert files.read(path) == b"12345"
    assert files.status(path)[:3] == (path, False, 5)
    assert (files.is_folder(f"{top}/t"), files.is_folder(path)) == (True, False)
    assert files.entries(f"{top}/t") == [(path, "a.txt", False)]
    assert paths(files.walk(path)) == [path]


def test_a_missing_path_holds_nothing(files, top, write):
    write(f"{top}/t/a.txt")
    absent = f"{top}/t/no/such"
    assert not files.exists(absent)
    assert files.entries(absent) == files.walk(absent) == files.list_files(absent, ()) == []
    assert files.nearest_existing(absent) == f"{top}/t"
    with pytest.raises(FileNotFoundError):
        files.status(absent)


def test_hidden_names_are_walked_but_are_not_data(files, top, write):
    names = ["a.txt", "p/b.txt", "q/c.txt", "_SUCCESS", ".hidden/d.txt"]
    a, b, c, *hidden = (write(f"{top}/t/{name}") for name in names)
    walked = {found.path for found in files.walk(f"{top}/t") if not found.is_folder}
    assert walked == {a, b, c, *hidden}
    assert paths(files.list_files(f"{top}/t", {f"{top}/t/q"})) == [a, b]
    assert paths(glob_files(f"{top}/t/{{*.txt,p,_*}}")) == [a, b]


def test_moves_can_be_repeated_and_replace_no_file(files, top, write):
    old, kept = write(f"{top}/t/old", b"old"), write(f"{top}/t/kept", b"kept")
    new, rival = write(f"{top}/in/new", b"new"), write(f"{top}/in/rival", b"rival")
    write(f"{top}/bin/other")
    moves = Moves(retirements={old: f"{top}/bin/old"}, arrivals={new: f"{top}/t/new", rival: kept})
    for _ in range(2):
        filesystem.apply_moves(moves)
        table = paths(files.list_files(f"{top}/t", ()))
        assert list(map(files.read, table)) == [b"kept", b"new"]
        assert (files.read(f"{top}/bin/old"), files.read(rival)) == (b"old", b"rival")


def test_a_private_folder_is_near_its_table_and_goes_with_its_files(files, top, write, tmp_path):
    write(f"{top}/t/a.txt")
    private = str(tmp_path / "private")
    filesystem.make_private_folder(private, f"{top}/t")
    contents = filesystem.contents_of(private)
    staged = write(f"{contents}/b.txt")
    assert filesystem.can_move(contents, f"{top}/t")
    assert files.volume(contents) == files.volume(f"{top}/t")
    filesystem.remove_private_folder(private)
    assert not files.exists(staged)
    assert not os.path.lexists(private)


def test_files_are_copied_between_filesystems_and_never_moved(bucket, tmp_path):
    (tmp_path / "a").write_bytes(b"row")
    filesystem.copy_durably(str(tmp_path / "a"), f"{bucket}/a")
    filesystem.copy_durably(f"{bucket}/a", str(tmp_path / "b"))
    assert (tmp_path / "b").read_bytes() == b"row"
    assert not filesystem.can_move(str(tmp_path), bucket)
