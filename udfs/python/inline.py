"""Makes a Python module of the code and the types in CREATE FUNCTION ... LANGUAGE PYTHON.

Nothing is run. The types become annotations, so the module is like any that a user might write.
"""

from __future__ import annotations

import ast
import keyword
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from warre.core.errors import ParseError, Position, SemanticError
from warre.core.types.data_types import DataType, Field

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_TAKING_METHODS = ("update", "__call__", "evaluate")
_GIVING_METHODS = ("result", "__call__", "evaluate")


@dataclass(frozen=True)
class InlineCode:
    """`text` starts at `position`. With `gives_rows`, `result` is a struct of the columns."""

    parameters: tuple[Field, ...]
    result: DataType
    text: str
    position: Position
    gives_rows: bool = False
    pure: bool = False
    called_on_null: bool = False


def inline_module(name: str, code: InlineCode) -> tuple[str, str]:
    """The text of the module, and the name that the function has in it."""
    statements = _parsed(code)
    if any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) for node in _own(statements)):
        statements = _wrapped(name, statements, code)
    definition = _chosen(name, statements, code)
    _annotate(definition, code)
    futures = [s for s in statements if isinstance(s, ast.ImportFrom) and s.module == "__future__"]
    lines = [*map(ast.unparse, futures), "import typing as _typing"]
    lines += (ast.unparse(statement) for statement in statements if statement not in futures)
    if code.pure:
        lines += ["import warre as _warre", f"_warre.udf({definition.name}, pure=True)"]
    return "\n".join(lines) + "\n", definition.name


def _parsed(code: InlineCode) -> list[ast.stmt]:
    try:
        return ast.parse(textwrap.dedent(code.text).lstrip(" \t")).body
    except SyntaxError as error:
        lines = code.text.splitlines(keepends=True)
        *before, line = lines[: error.lineno or 1]
        offset = code.position.offset + sum(map(len, before)) + len(line) - len(line.lstrip(" \t"))
        position = replace(code.position, offset=offset)
        raise ParseError(f"this is not valid Python: {error.msg}", position) from None


def _own(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and their descendants, without entering a def, a class or a lambda."""
    for node in nodes:
        if not isinstance(node, _Definition | ast.Lambda):
            yield node
            yield from _own(list(ast.iter_child_nodes(node)))


def _wrapped(name: str, body: list[ast.stmt], code: InlineCode) -> list[ast.stmt]:
    """A def around a bare body. Its imports stay outside, where they run only once."""
    for parameter in code.parameters:
        if not _is_python_name(parameter.name):
            message = f"{parameter.name!r} cannot name a parameter in Python"
            raise SemanticError(message, code.position)
    imports: list[ast.stmt] = [s for s in body if isinstance(s, ast.Import | ast.ImportFrom)]
    used = {alias.asname or alias.name for alias in _own(imports) if isinstance(alias, ast.alias)}
    used |= {node.id for s in body for node in ast.walk(s) if isinstance(node, ast.Name)}
    # A function named `round` must still be able to call Python's.
    own_name = name if _is_python_name(name) and name not in used else f"sql_{name}"
    names = ", ".join(parameter.name for parameter in code.parameters)
    [definition] = ast.parse(f"def {own_name}({names}): pass").body
    assert isinstance(definition, ast.FunctionDef)
    definition.body = [statement for statement in body if statement not in imports]
    return [*imports, definition]


def _is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _chosen(name: str, statements: list[ast.stmt], code: InlineCode) -> _Definition:
    definitions = [statement for statement in statements if isinstance(statement, _Definition)]
    named = [definition for definition in definitions if definition.name.lower() == name]
    if not named and len(definitions) != 1:
        message = f"the code must be a body with a return or a yield, or else define {name}"
        raise SemanticError(message, code.position)
    return (named or definitions)[-1]


def _annotate(definition: _Definition, code: InlineCode) -> None:
    taking, giving = (_method(definition, n, code) for n in (_TAKING_METHODS, _GIVING_METHODS))
    parameters = [*taking.args.posonlyargs, *taking.args.args][taking is not definition :]
    if len(parameters) != len(code.parameters):
        raise SemanticError(
            f"the statement declares ({', '.join(p.name for p in code.parameters)}), but "
            f"{taking.name} takes ({', '.join(p.arg for p in parameters)})",
            code.position,
        )
    for parameter, declared in zip(parameters, code.parameters, strict=True):
        annotation = _annotated(parameter.annotation, declared.type)
        parameter.annotation = _expression(annotation + " | None" * code.called_on_null)
    if code.gives_rows:
        giving.returns = _expression(f"_typing.Iterator[{_annotated(None, code.result)}]")
    else:
        giving.returns = _expression(_annotated(giving.returns, code.result))


def _method(
    definition: _Definition, names: Sequence[str], code: InlineCode
) -> ast.FunctionDef | ast.AsyncFunctionDef:
    if not isinstance(definition, ast.ClassDef):
        return definition
    methods = {m.name: m for m in definition.body if isinstance(m, ast.FunctionDef)}
    if found := next((methods[name] for name in names if name in methods), None):
        return found
    message = f"class {definition.name} needs a method {' or '.join(names)}"
    raise SemanticError(message, code.position)


def _annotated(own: ast.expr | None, sql: DataType) -> str:
    return f"_typing.Annotated[{ast.unparse(own) if own else 'object'}, {str(sql)!r}]"


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
