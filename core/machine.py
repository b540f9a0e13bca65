"""The memory and cores that this process may use: the machine's, or less in a container."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def memory(root: Path = _ROOT) -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for group in _control_groups("memory", root):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(group / name)
    return min(limits)


def cores(root: Path = _ROOT) -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    counts = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    for group in _control_groups("cpu", root):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match [number for name in files for number in _numbers(group / name)]:
            case [quota, period]:
                counts.append(math.ceil(quota / period))
    return min(counts)


def _control_groups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of the process's cgroups, v1 and v2, and of their ancestors.

    An ancestor's limit applies too. In a container, /proc may give the host's path for a group that
    is mounted at the top, so leading parts of the path that do not exist are dropped.
    """
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        top = root / "sys/fs/cgroup" / (controller if controllers else "")
        parts = PurePosixPath(name).parts[1:]
        hidden = next((at for at in range(len(parts)) if top.joinpath(*parts[at:]).is_dir()), None)
        below = () if hidden is None else parts[hidden:]
        yield from (top.joinpath(*below[:depth]) for depth in range(len(below) + 1))


def _numbers(file: Path) -> list[int]:
    """The numbers in a cgroup file. `max` and -1, which mean no limit, are skipped."""
    return [int(word) for word in _text(file).split() if word.isdigit()]


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
