"""The URL of a PostgreSQL database, with its password kept apart so that nothing shows it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from warre.core.errors import SemanticError
from warre.core.secrets import is_secret

_URL = re.compile(
    r"""(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?://
    (?: (?P<user>[^:@/?]*) (?::(?P<password>[^@/?]*))? @ )?
    (?P<place>[^@?]*)
    (?: \? (?P<options>\w+=[^@&=]*(?:&\w+=[^@&=]*)*) )?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class DatabaseUrl:
    """`public` is the URL without its `secrets`, which are libpq's options by name."""

    public: str
    secrets: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def parse(cls, text: str) -> DatabaseUrl:
        """No error repeats the text. In one that is mistyped, any part may be the password."""
        found = _URL.fullmatch(text.strip())
        if not found or re.search(r":(?!\d+(,|$))", _hosts(found["place"])):
            raise SemanticError(
                "the metastore must be like postgresql://user@host:5432/database; in a name or "
                "a password, write @ as %40, / as %2F, ? as %3F and & as %26"
            )
        secrets = {"password": unquote(found["password"])} if found["password"] else {}
        options = []
        for option in filter(None, (found["options"] or "").split("&")):
            name, value = option.split("=")
            if is_secret(name) or name.startswith("scram_"):
                secrets[name] = unquote(value)
            else:
                options.append(option)
        user = f"{found['user']}@" if found["user"] else ""
        query = f"?{'&'.join(options)}" if options else ""
        return cls(f"postgresql://{user}{found['place']}{query}", secrets)


def _hosts(place: str) -> str:
    """The hosts and ports, less any IPv6 address, whose colons are no ports."""
    return re.sub(r"\[[^]]*]", "", place.partition("/")[0])
