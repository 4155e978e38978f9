"""Imports a soul's folder as a package of its own, so that its tools.py can import the files beside it.

`sys.path` is left alone. Only the package's modules get an `import` that looks in the folder first, so nobody
else sees them, and each load has a new name, so an edit is read while running turns keep the earlier code.
"""

import builtins
import itertools
import sys
import weakref
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

PREFIX = "threadcrew_tools_"
_loads = itertools.count(1)


class SoulPackage:
    """Its modules stay in `sys.modules`, where pydantic and pickle look them up, for as long as this object lives."""

    def __init__(self, soul: str, folder: Path) -> None:
        self._name = f"{PREFIX}{soul}_{next(_loads)}"
        spec = ModuleSpec(self._name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[self._name] = module_from_spec(spec)
        weakref.finalize(self, _unload, self._name)
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)

    def run(self, path: Path) -> ModuleType:
        """Import this file, even if a folder beside it has the same name."""
        loader = _Loader(f"{self._name}.{path.stem}", str(path))
        module = sys.modules[loader.name] = module_from_spec(ModuleSpec(loader.name, loader))
        module.__file__ = str(path)
        loader.exec_module(module)
        return module


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Cached bytecode would hide an edit that is made within a second of the last."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        package = self.name.partition(".")[0]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(_import, package)}
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not (name.startswith(PREFIX) and path):
            return None
        return FileFinder(path[0], (_Loader, [".py"])).find_spec(name)


_FINDER = _Finder()


def _import(
    package: str,
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    # C code, such as that of `strptime`, imports through its caller's `__import__`, and passes an empty list.
    if not level and fromlist != [] and _is_neighbour(package, name.partition(".")[0]):
        return builtins.__import__(name, {"__package__": package}, None, fromlist, 1)
    return builtins.__import__(name, globals, locals, fromlist, level)


def _is_neighbour(package: str, name: str) -> bool:
    """As for a script, a file or a package wins over an installed module, and a folder with no __init__.py loses."""
    if name in ("threadcrew", "__future__", *sys.builtin_module_names) or package not in sys.modules:
        return False
    if not (spec := find_spec(f"{package}.{name}")):
        return False
    return isinstance(spec.loader, _Loader) or (name not in sys.modules and not find_spec(name))


def _unload(package: str) -> None:
    for name in sys.modules.copy():
        if name.partition(".")[0] == package:
            sys.modules.pop(name, None)
