"""Keeps the keys of object stores out of the metastore."""

from __future__ import annotations

from collections.abc import Mapping

from warre.core.errors import SemanticError
from warre.core.secrets import is_store_credential


def storable(properties: Mapping[str, str]) -> dict[str, str]:
    for name, value in properties.items():
        if is_store_credential(name, value):
            raise SemanticError(
                f"the property {name} holds a credential, and would be stored as plain text; "
                "leave it out, since credentials come from the environment"
            )
    return dict(properties)
