"""What a User-Agent header says, by the rules of the ua-parser project."""

from __future__ import annotations

import re
from functools import lru_cache

from warre.core.types.data_types import BOOLEAN, STRING, Field, StructType
from warre.udfs.binding import Invocation, Scalar
from warre.udfs.kernels.specializing import in_python
from warre.udfs.registry import Example, scalar
from warre.udfs.signatures import STRICT_TEXT, parameters

_NAMES = ("browser", "browser_version", "system", "system_version", "device")
_AGENT = StructType((*(Field(name, STRING) for name in _NAMES), Field("is_bot", BOOLEAN)))
_LONGEST = 1024
# The rules take these for browsers, or do not know them, but no person is behind them.
_PROGRAMS = re.compile(
    r"\A(?:curl|wget|python|go-http-client|java/|apache-httpclient|libwww|node|axios|ruby|kube-probe"
    r"|elb-healthchecker|prometheus)|headless|phantomjs|scrapy|zgrab|masscan|nmap|nikto|sqlmap",
    re.IGNORECASE,
)


@scalar(
    "parse_user_agent",
    "parse_user_agent(agent)",
    Example(
        "parse_user_agent('Mozilla/5.0 (X11; Linux) Gecko/2010 Firefox/128.0').browser", "Firefox"
    ),
)
def parse_user_agent(call: Invocation) -> Scalar:
    """A struct of `browser`, `browser_version`, `system`, `system_version`, `device` and `is_bot`.

    What the header does not tell is NULL. Crawlers, scanners and programs such as curl are bots.
    """
    return in_python(parameters(call, STRICT_TEXT), _AGENT, lambda text: _parsed(text[:_LONGEST]))


@lru_cache(maxsize=20_000)
def _parsed(text: str) -> dict[str, object]:
    import ua_parser

    found = ua_parser.parse(text)
    browser, system, device = found.user_agent, found.os, found.device
    is_crawler = device is not None and device.family == "Spider"
    return {
        "browser": browser and browser.family,
        "browser_version": browser and _version(browser.major, browser.minor),
        "system": system and system.family,
        "system_version": system and _version(system.major, system.minor),
        "device": None if is_crawler else device and device.family,
        "is_bot": is_crawler or bool(_PROGRAMS.search(text)),
    }


def _version(*numbers: str | None) -> str | None:
    return ".".join(filter(None, numbers)) or None
