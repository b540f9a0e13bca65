import os

import pytest

from warre.core import machine

MB = 1 << 20


@pytest.fixture
def container(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    def limits(groups, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in (files | {"proc/self/cgroup": groups}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return machine.memory(tmp_path), machine.cores(tmp_path)

    return limits


def test_the_tightest_of_nested_groups_binds(container):
    files = {
        "pod/memory.max": 300 * MB,
        "pod/job/memory.max": "max",
        "pod/cpu.max": "max 100000",
        "pod/job/cpu.max": "250000 100000",
        "other/memory.max": MB,
    }
    assert container("0::/pod/job", files) == (300 * MB, 3)


@pytest.mark.parametrize("folder", ["docker/abc/job", "job"])
def test_version_1_with_the_hosts_groups_or_only_the_containers(container, folder):
    files = {
        "memory/memory.limit_in_bytes": 2**63 - 4096,
        f"memory/{folder}/memory.limit_in_bytes": 200 * MB,
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100000,
        f"cpu/{folder}/cpu.cfs_quota_us": 50000,
        f"cpu/{folder}/cpu.cfs_period_us": 100000,
    }
    groups = "4:memory:/docker/abc/job\n2:cpu,cpuacct:/docker/abc/job\n0::/"
    assert container(groups, files) == (200 * MB, 1)


def test_a_container_whose_group_is_the_top_of_the_mount(container):
    files = {"memory.max": 100 * MB, "cpu.max": "200000 100000"}
    assert container("0::/docker/abc", files) == (100 * MB, 2)


def test_without_groups_the_machine_is_the_limit(tmp_path):
    assert machine.memory(tmp_path) >= machine.memory() > 0
    assert machine.cores(tmp_path) >= machine.cores() > 0
