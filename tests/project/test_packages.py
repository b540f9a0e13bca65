"""The rules about who imports what."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["core", "catalog", "udfs", "storage", "sql", "exec", "warehouse"]  # lowest first


def imports_of(layer):
    """(file, the parts of a dotted name), for imports inside functions too."""
    for path in (ROOT / layer).rglob("*.py"):
        where = str(path.relative_to(ROOT))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((where, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{where} hides a layer behind a relative import"
                yield from ((where, [*node.module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_a_layer_imports_only_from_those_below_it(layer):
    allowed = [["warre", lower] for lower in LAYERS[: LAYERS.index(layer) + 1]]
    ours = [(file, name) for file, name in imports_of(layer) if name[0] in ("warre", *LAYERS)]
    assert [(file, name) for file, name in ours if name[:2] not in allowed] == []


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "sql"])
def test_only_the_sql_layer_imports_sqlglot(layer):
    assert [file for file, name in imports_of(layer) if name[0] == "sqlglot"] == []


def test_every_package_is_shipped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {path.parent for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    names = {".".join(("warre", *folder.relative_to(ROOT).parts)) for folder in folders}
    expected = {name.replace("warre.warehouse", "warre") for name in names}
    assert set(project["tool"]["setuptools"]["packages"]) == expected
