"""The libraries that only some features need, which pip installs as extras."""

from __future__ import annotations

from importlib.util import find_spec

from warre.core.errors import Unsupported


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raise Unsupported unless all the modules could be imported."""
    try:
        is_installed = all(map(find_spec, modules))
    except ModuleNotFoundError:  # the package that holds one of them
        is_installed = False
    if not is_installed:
        raise Unsupported(f"{feature} needs an extra: pip install 'warre[{extra}]'")
