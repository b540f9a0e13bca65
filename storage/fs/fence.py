"""What stops a commit's moves once another session has taken them over."""

from __future__ import annotations


class Fence:
    """This one stops nothing. It serves where locks cannot end before their process does."""

    def through(self, path: str) -> str:
        """A spelling of a local path that leads nowhere after a takeover."""
        return path

    def check(self) -> None:
        """Raise if the locks have been lost. Call it before each change to a remote file."""


NO_FENCE = Fence()
