"""Packs a user's function to send to a worker process, and loads it there."""

from __future__ import annotations

import ast
import importlib
import inspect
import linecache
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from warre.core.errors import SemanticError, Unsupported, unknown_name
from warre.udfs.python.callee import Callee
from warre.udfs.python.definitions import read_definition
from warre.udfs.python.functions import Code, ModuleSource, UserFunction

ARCHIVES = (".zip", ".whl", ".egg")
_INLINE = "inline_function"
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def named_code(target: str, resources: Sequence[str]) -> Code:
    """The code of `module.function`. Nothing is imported until a worker loads it."""
    parts = target.split(".")
    if len(parts) < 2 or not all(parts):
        raise SemanticError(f"a function is named as 'module.function', not as {target!r}")
    return _code(target, resources)


def written_code(name: str, text: str, attribute: str, resources: Sequence[str]) -> Code:
    """The code of a function in a module that exists only as this text."""
    source = ModuleSource(f"<function {name}>", text.encode())
    return replace(named_code(f"{_INLINE}.{attribute}", resources), sources={_INLINE: source})


def code_at(target: str, home: str | None) -> Code:
    """The code of `module.function`, from the folder or archive `home`, or else the Python path."""
    code = named_code(target, ())
    return replace(code, folder=home) if home else code


def pickled_code(
    name: str, value: object, resources: Sequence[str], functions: Sequence[object] = ()
) -> Code:
    """The code of a live function, or of a value that holds `functions`, as it is now."""
    import cloudpickle

    from warre.udfs.python.pickling import pickled

    homes = {sys.modules.get(getattr(each, "__module__", "")) for each in functions or [value]}
    modules = [m for m in homes if m and _is_users(m.__name__, getattr(m, "__file__", None))]
    # Pickle by value. A worker that imported the module anew would miss the program's changes to
    # its globals.
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        with suppress(TypeError, pickle.PicklingError):  # the module may hold a lock, for example
            return _code(pickled(value), resources)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    try:
        return _code(pickled(value), resources)
    except (TypeError, pickle.PicklingError) as error:
        raise SemanticError(
            f"function {name} cannot be sent to a worker process: {error}. "
            "Create that object inside the function, or at the top of a module that it imports"
        ) from None


def _code(target: str | bytes, resources: Sequence[str]) -> Code:
    return Code(target, os.getcwd(), tuple(resources), tuple(sys.path))


def _is_users(module: str, path: str | None) -> bool:
    """Whether a module is one that the user may be editing, as opposed to a library."""
    if path is None or module.partition(".")[0] == "warre":
        return False
    is_standard = Path(path).is_relative_to(sysconfig.get_path("stdlib"))
    return not is_standard and _INSTALL_FOLDERS.isdisjoint(Path(path).parts)


class Importer(MetaPathFinder):
    """Gives one function its own copies of the user's modules, inside a `with` block.

    So two versions of a module can live in one worker. It changes the imports and the working
    folder of the whole process, so only workers may use it.
    """

    def __init__(self, code: Code) -> None:
        self._code = code
        self._sources = dict(code.sources)
        self._modules: dict[str, ModuleType] = {}

    def __enter__(self) -> None:
        code = self._code
        archives = [path for path in code.resources if path.endswith(ARCHIVES)]
        beside_resources = map(os.path.dirname, code.resources)
        sys.path[:] = [*archives, code.folder, *code.python_path, *beside_resources]
        with suppress(OSError):  # the sources are in memory, so the folder need not exist
            os.chdir(code.folder)
        sys.modules.update(self._modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self._modules = {n: sys.modules.pop(n) for n in self._sources if n in sys.modules}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._sources:
            found = PathFinder.find_spec(name, path or [*self._added_folders(name), *sys.path])
            loader = found and found.loader
            if not (isinstance(loader, SourceFileLoader) and _is_users(name, loader.path)):
                return found
            self._sources[name] = ModuleSource(loader.path, Path(loader.path).read_bytes())
        source = self._sources[name]
        return spec_from_file_location(name, source.path, loader=_SourceLoader(name, source))

    def _added_folders(self, module: str) -> list[str]:
        added = map(Path, self._code.resources)
        return [str(path.parent) for path in added if path.name in (module, f"{module}.py")]

    def load(self) -> Any:
        target = self._code.target
        if isinstance(target, bytes):
            importlib.invalidate_caches()
            return pickle.loads(target)
        return import_target(target)

    def read_later_imports(self) -> None:
        """Keep the text of the modules that are only imported once a function runs."""
        scanned: set[str] = set()
        while unscanned := self._sources.keys() - scanned:
            scanned |= unscanned
            for module in unscanned:
                for name in _imports_in(module, self._sources[module]):
                    self._find_without_running(name)

    def _find_without_running(self, module: str) -> None:
        parts, path = module.split("."), None
        for count in range(1, len(parts) + 1):
            name = ".".join(parts[:count])
            is_library = name in sys.modules and name not in self._sources
            spec = None if is_library else self.find_spec(name, path)
            if not (spec and (path := spec.submodule_search_locations)):
                return

    def code_read(self) -> Code:
        """The code, with the text of each of the user's modules that has been imported so far."""
        return replace(self._code, sources=dict(self._sources))

    def describe(self, name: str, callee: Callee) -> UserFunction:
        """What the planner needs to know, with the sources that loading has read."""
        return callee.kind(
            name,
            tuple(parameter.type.sql for parameter in callee.parameters),
            callee.result.sql,
            self.code_read(),
            optional=len(callee.parameters) - callee.required,
            variadic=callee.variadic,
            any_decimal=frozenset(i for i, p in enumerate(callee.parameters) if p.any_decimal),
            any_type=frozenset(i for i, p in enumerate(callee.parameters) if p.any_type),
            pure=callee.pure,
            help=_docstring(callee.function),
        )


def as_callee(name: str, loaded: Any) -> Callee:
    """The loaded function with its types.

    A pickled one has them already, since its annotations may use names that the worker lacks.
    """
    return loaded if isinstance(loaded, Callee) else read_definition(name, loaded)


def _docstring(function: Any) -> str:
    """The function's docstring. A class or an instance with none uses that of its `__call__`."""
    function = getattr(function, "func", function)  # of a partial
    method = inspect.getattr_static(function, "__call__", None)
    return inspect.cleandoc(
        function.__doc__ or (inspect.isfunction(method) and method.__doc__) or ""
    )


def _imports_in(module: str, source: ModuleSource) -> Iterator[str]:
    """Every module name that the module's import statements could refer to."""
    package = module if Path(source.path).stem == "__init__" else module.rpartition(".")[0]
    with suppress(SyntaxError, ImportError):  # it will be reported if the import ever runs
        for node in ast.walk(ast.parse(source.text)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{origin}.{alias.name}" for alias in node.names)


class _SourceLoader(SourceFileLoader):
    """Compiles the kept text: a cached .pyc can miss an edit made within the same second."""

    def __init__(self, name: str, source: ModuleSource) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, name: str) -> CodeType:
        code = compile(self._text, self.path, "exec", dont_inherit=True)
        lines = decode_source(self._text).splitlines(keepends=True)
        linecache.cache[self.path] = len(self._text), None, lines, self.path  # for tracebacks
        return code


def home_of(target: str) -> str | None:
    """The folder or archive from which a target was imported, unless it is an installed one."""
    top = target.partition(".")[0]
    module = sys.modules[target.rpartition(".")[0]]
    path = getattr(module, "__file__", None)
    if path is None or not _is_users(top, path):
        return None
    depth = module.__name__.count(".") + hasattr(module, "__path__")
    return str(Path(path).absolute().parents[depth])


def import_target(target: str) -> Any:
    importlib.invalidate_caches()
    module_name, _, attribute = target.rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the module is there, and one that it imports is not
        raise _missing_module(target, module_name) from None
    if not hasattr(module, attribute):
        known = [name for name, value in vars(module).items() if callable(value)]
        error_text = unknown_name("Python function", attribute, known).message
        raise SemanticError(f"{getattr(module, '__file__', None) or module_name}: {error_text}")
    return getattr(module, attribute)


def _missing_module(target: str, module: str) -> Exception:
    if target.count(".") >= 2 and target.rpartition(".")[2][0].isupper():
        return Unsupported(
            f"{target} is a Java class, and Warre runs no Java; "
            "write the function in Python and name it as 'module.function'"
        )
    return SemanticError(
        f"no Python module {module!r} is among the added files, in {os.getcwd()} or on the Python "
        f"path; add it with ADD FILE /path/to/{module.partition('.')[0]}.py"
    )
