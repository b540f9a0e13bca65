import shutil
from dataclasses import replace

import pytest

from support import storage_kit as kit
from warre.core.errors import SemanticError, StorageError
from warre.storage.commit.changes.partitions import AddPartition, DropPartitions, RepairTable
from warre.storage.commit.changes.tables import AlterTable, CreateTable
from warre.storage.tables import discovery


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


def external(store, folder, files, *keys):
    return kit.create(store, "t", keys=keys, external=True, location=kit.lay_out(folder, files))


def change(store, kind, *arguments, **options):
    with store.transaction(kit.ignore) as transaction:
        transaction.add(kind(*arguments, **options))


def test_a_folder_is_read_recursively_less_hidden_names(store, logs):
    hidden = dict.fromkeys(["_SUCCESS", ".a.crc", "_temporary/0/f", "sub_$folder$"], "hidden")
    table = external(store, logs, {"a": "a", "sub/deep/b": "b", **hidden})
    (logs / "sub/loop").symlink_to(logs)
    (logs / "broken").symlink_to("nowhere")
    assert kit.rows(store, table) == ["a", "b"]


def test_keys_match_in_any_case_and_values_are_unescaped(store, logs):
    names = ["Site=North", "site=a%2Fb", "site=__HIVE_DEFAULT_PARTITION__", "site=100%"]
    table = external(store, logs, {f"{name}/f": "x" for name in names}, "site")
    assert kit.rows(store, table) == ["x 100%", "x None", "x North", "x a/b"]


def test_a_key_may_begin_like_a_hidden_name(store, logs):
    assert kit.rows(store, external(store, logs, {"_k=1/f": "x"}, "_k")) == ["x 1"]


def test_spellings_of_a_value_are_one_partition(store, logs):
    table = external(store, logs, {"hr=7/f": "a", "hr=07/f": "b"}, "hr")
    assert kit.rows(store, table) == ["a 7", "b 7"]
    change(store, RepairTable, table)
    assert kit.rows(store, table) == ["a 7", "b 7"]
    assert len(store.partitions(table, kit.ignore)) == 1
    kit.insert(store, table, "c 7", overwrite=True)
    assert kit.rows(store, table) == ["c 7"]


def test_strays_are_left_out_with_one_warning(store, logs):
    files = {"hr=1/f": "x", "junk/f": "y", "hr=abc/f": "y", "loose": "y", "_SUCCESS": ""}
    warnings = []
    assert kit.rows(store, external(store, logs, files, "hr"), warnings.append) == ["x 1"]
    (warning,) = warnings
    assert all(name in warning for name in ("junk", "hr=abc", "loose"))
    assert "_SUCCESS" not in warning


def test_a_registered_location_wins_and_is_not_discovered_again(store, logs):
    table = external(store, logs, {"hr=1/f": "a", "hr=2/f": "b", "2024/01/f": "c"}, "hr")
    change(store, AddPartition, table, ("1",), str(logs / "hr=2"))
    change(store, AddPartition, table, ("3",), f"{logs}/2024/01/")
    assert kit.rows(store, table, pytest.fail) == ["b 1", "c 3"]
    with pytest.raises(SemanticError, match="already has the partition hr=3"):
        change(store, AddPartition, table, ("3",))
    change(store, DropPartitions, table, [("1",), ("3",)])
    assert kit.rows(store, table, pytest.fail) == []


@pytest.mark.parametrize("revival", [(RepairTable,), (AddPartition, ("1",))])
def test_a_dropped_partition_stays_dropped_until_it_is_asked_for(store, logs, revival):
    table = external(store, logs, {"hr=01/f": "a", "hr=2/f": "b"}, "hr")
    change(store, DropPartitions, table, [("1",)], purge=True)
    kit.lay_out(logs, {"hr=1/f": "c"})
    assert kit.rows(store, table) == ["b 2"]
    change(store, revival[0], table, *revival[1:])
    assert kit.rows(store, table) == ["a 1", "b 2", "c 1"]


def test_overwriting_a_dropped_partition_brings_no_old_row_back(store, logs):
    table = external(store, logs, {"hr=01/f": "old"}, "hr")
    change(store, DropPartitions, table, [("1",)])
    kit.insert(store, table, "new 1", overwrite=True)
    assert kit.rows(store, table) == ["new 1"]


def test_a_managed_table_waits_for_a_repair(store):
    table = kit.create(store, "t", keys=["hr"])
    kit.insert(store, table, "a 1")
    kit.lay_out(store.root, {"t/hr=2/f": "b"})
    shutil.rmtree(store.root / "t/hr=1")
    warnings = []
    assert kit.rows(store, table, warnings.append) == []
    assert "MSCK REPAIR" in warnings[0]
    assert "hr=1 of table default.t is missing" in warnings[1]
    change(store, RepairTable, table, drop=True)
    assert kit.rows(store, table, pytest.fail) == ["b 2"]


@pytest.mark.parametrize("keys", [(), ("hr",)])
def test_a_missing_external_location_is_named(store, logs, keys):
    table, warnings = kit.define(store, "t", keys=keys, external=True, location=logs), []
    with store.transaction(warnings.append) as transaction:
        transaction.add(CreateTable(table))
    assert str(logs) in warnings[0]
    assert kit.rows(store, table) == []
    logs.rmdir()
    with pytest.raises(StorageError, match=f"is missing: {logs}"):
        kit.rows(store, table)


def test_a_cached_listing_misses_no_new_folder(store, logs, monkeypatch):
    table = external(store, logs, {"day=a/hr=1/f": "a"}, "day", "hr")
    clock = discovery.time.time_ns
    for hour in range(2, 6):
        assert len(kit.rows(store, table)) == hour - 1
        kit.lay_out(logs, {f"day=a/hr={hour}/f": "a"})
    monkeypatch.setattr(discovery.time, "time_ns", lambda: clock() + 10**10)
    kit.rows(store, table)
    monkeypatch.setattr(discovery.filesystem, "entries", pytest.fail)
    assert len(kit.rows(store, table)) == 5


def test_only_kept_partitions_are_listed(store, logs, monkeypatch):
    table = external(store, logs, {f"hr={n}/f": "x" for n in range(5)}, "hr")
    folders = []
    monkeypatch.setattr(discovery, "list_files", lambda folder, _: folders.append(folder) or [])
    with store.reading([table]) as view:
        assert view.files(table, lambda found: found[3:4], pytest.fail).partition_count == 5
    assert folders == [str(logs / "hr=3")]


def test_a_partition_keeps_its_format_until_it_is_overwritten(store):
    old = kit.create(store, "t", keys=["hr"])
    kit.insert(store, old, "a 1", "a 2")
    new = replace(old, format=replace(old.format, serde="other"))
    change(store, AlterTable, old, new)
    with pytest.raises(SemanticError, match="another format"):
        kit.insert(store, new, "b 1")
    kit.insert(store, new, "b 1", overwrite=True)
    assert [p.format.serde for p in store.partitions(new, pytest.fail)] == ["other", "serde"]
