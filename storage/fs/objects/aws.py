"""Where S3 is, and how to reach it: the endpoint, proxy and role that AWS's own tools would use."""

from __future__ import annotations

import os
import re
from configparser import Error, RawConfigParser

from warre.core.errors import StorageError


def endpoint() -> str | None:
    """The configured S3 endpoint, or None for AWS itself."""
    given = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if not given:
        config, profile = _profile_in("AWS_CONFIG_FILE", "~/.aws/config")
        services = f"services {config.get(profile, 'services', fallback='')}"
        for_s3 = re.search(r"endpoint_url\s*=\s*(\S+)", config.get(services, "s3", fallback=""))
        given = for_s3[1] if for_s3 else config.get(profile, "endpoint_url", fallback=None)
    return f"https://{given}" if given and "://" not in given else given


def proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    scheme, _, rest = url.partition("://")
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(rest.partition("/")[0]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def profile_has_role() -> bool:
    files = (
        _profile_in("AWS_CONFIG_FILE", "~/.aws/config"),
        _profile_in("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
    )
    return any(config.has_option(profile, "role_arn") for config, profile in files)


def _profile_in(variable: str, default_path: str) -> tuple[RawConfigParser, str]:
    """A file of settings, and the name of the chosen profile's section in it."""
    path = os.path.expanduser(os.environ.get(variable, default_path))
    config = RawConfigParser(strict=False)
    try:
        config.read(path)
    except (Error, UnicodeError):  # whose message quotes a line
        raise StorageError(f"cannot read {path}: it is not an AWS configuration file") from None
    name = os.environ.get("AWS_PROFILE", "default")
    return config, f"profile {name}" if config.has_section(f"profile {name}") else name
