"""Commands whose mounts no other process sees."""

import shutil
import subprocess

import pytest


def with_private_mounts(folder):
    """The start of such a command. It skips the test if nothing can be mounted at `folder`."""
    private = ["unshare", "--map-root-user", "--mount"]
    probe = [*private, "mount", "-t", "tmpfs", "tmpfs", folder]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this system gives no private mounts")
    return private
