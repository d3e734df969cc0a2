"""Fingerprint a function by its code and configuration, to tell whether its saved answers still hold.

The function is a *judge*: the user's code, which a run asks for the languages of some posts. Its answers may
cost money, so they are saved under this fingerprint and reused until the function changes.

The fingerprint follows everything that the function can reach: its code, defaults, closure, the globals that
it names, the modules that it imports, and the attributes of its object. The user's own code counts by its
content, and an installed library by its version.
"""

import dis
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import partial
from itertools import product
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from tweetlang.runtime.cache import digest

MOST_OBJECTS = 200_000  # A judge that reaches more objects than this is not fingerprinted.

_PLAIN = type(None), bool, int, float, bytes, Enum, re.Pattern, np.generic
# The types of what Python itself puts into a class, for its slots, abstract methods and dataclass options.
_CLASS_MACHINERY = {"getset_descriptor", "member_descriptor", "_abc_data", "_DataclassParams"}
_LIBRARY_FOLDERS = sysconfig.get_path("stdlib"), str(Path(__file__).parents[1])


class _Opaque(Exception):
    """The judge depends on an object whose state cannot be read, such as a model held by C code."""


def identity_of(function: object, source: bytes | None = None) -> str | None:
    """Return a fingerprint that is the same in every process, or None if the judge's state cannot be read.

    `source` is the content of the file that was run to define the function. That file also made the
    function's opaque objects, such as an API client or a loaded model, so it can stand in for them.
    """
    walk = _Walk(has_source=source is not None)
    try:
        parts = [*walk.parts(function)]
        if source is not None:
            parts += walk.parts(compile(source, "", "exec"))
    except (_Opaque, RecursionError, SyntaxError, ValueError):  # The last is for an empty closure cell.
        return None
    return digest(parts, walk.outside_state())


class _Walk:
    """One traversal of the objects that a judge can reach."""

    def __init__(self, has_source: bool) -> None:
        self._has_source, self._opens_to_write, self._visits = has_source, False, 0
        self._seen: dict[int, tuple[int, object]] = {}  # By id: each visited object, after its serial number.
        self._strings: set[str] = set()  # Any of these may name a file or an environment variable.
        self._names: set[str] = set()  # The globals and attributes that the code refers to.
        self._sources: dict[Path, bytes] = {}  # The content of each module of the user's that is imported.
        self._folders = {Path()}  # The working folder, and those that hold the judge's code.

    def parts(self, value: object) -> Iterator[object]:
        """Yield plain values that together describe `value`."""
        if isinstance(value, str | PurePath):
            self._strings.add(str(value))
        if isinstance(value, (str, PurePath, *_PLAIN)):
            yield value
        # Whether two equal constants are one object can differ between processes, so those are visited again.
        elif id(value) in self._seen and not isinstance(value, tuple | frozenset | CodeType):
            yield "seen", self._seen[id(value)][0]
        else:
            self._visits += 1
            self._seen[id(value)] = self._visits, value  # It is kept alive, so that its id is not reused.
            if self._visits > MOST_OBJECTS:
                raise _Opaque
            yield type(value).__qualname__
            for part in self._contents(value):
                yield from self.parts(part)

    def outside_state(self) -> list[object]:
        """Return the judge's own modules, the environment variables that it names, and its files' times.

        A judge that writes files may be logging to them, so its files are then left out.
        """
        state: list[object] = [*self._sources.values()]
        if self._names & {"environ", "getenv"}:
            state += [os.environ.get(name) for name in sorted(self._strings) if name.isidentifier()]
        # Writing is recognised by `open` with a mode for writing, or by a name such as `write_text`.
        if not (self._opens_to_write or any("write" in name for name in self._names)):
            paths = (folder / name for folder in self._folders for name in self._strings)
            files = [path.stat() for path in paths if os.path.isfile(path)]  # noqa: PTH113
            state += sorted({(each.st_size, each.st_mtime_ns) for each in files})
        return state

    def _contents(self, value: object) -> list[object]:
        """Return the objects that determine how `value` behaves, which are then visited in turn."""
        if isinstance(value, CodeType):
            self._names.update(value.co_names)
            has_write_mode = any(mode in value.co_consts for mode in ("a", "ab", "a+", "w"))
            self._opens_to_write |= has_write_mode and "open" in value.co_names
            self._folders.add(Path(value.co_filename).parent)
            self._read_modules(_imported_names(value), Path(value.co_filename).parent)
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, BuiltinFunctionType):
            return [value.__qualname__, value.__self__]
        if isinstance(value, ModuleType):
            self._read_modules([value.__name__], Path())
            return [value.__name__, _library_version(value) or Path(value.__file__ or "").read_bytes()]
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if isinstance(value, Mapping) and value is not os.environ:
            return [*value.items(), *getattr(value, "__dict__", {}).items()]
        if isinstance(value, list | tuple):
            return [*value]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, np.ndarray):
            return [value.tolist() if value.dtype == object else digest(value)]
        return self._instance(value)

    def _read_modules(self, names: Iterable[str], beside: Path) -> None:
        """Keep the source of those of these modules that are the user's, and of all that they import.

        They are looked for on Python's path, and in the folder `beside`, to follow relative imports.
        """
        for name, folder, ending in product(names, [beside, *map(Path, sys.path)], [".py", "/__init__.py"]):
            path = folder.absolute() / (name.replace(".", "/") + ending).lstrip("/")
            if path not in self._sources and not _is_library(str(path)) and path.is_file():
                self._sources[path] = path.read_bytes()
                self._read_modules(_imported_names(compile(self._sources[path], "", "exec")), path.parent)

    def _definition(self, value: FunctionType | type) -> list[object]:
        """Describe a function or a class: a library's by its name and version, the user's by its code."""
        version = _library_version(sys.modules.get(value.__module__))
        if isinstance(value, type):
            # Unwrap static methods, class methods and properties to the functions inside them.
            members = (getattr(one, "__func__", getattr(one, "fget", one)) for one in vars(value).values())
            own = [one for one in members if type(one).__name__ not in _CLASS_MACHINERY]
            return [value.__qualname__, version or [own, value.__bases__]]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        if version:
            return [value.__module__, value.__qualname__, version, closure]
        names = dict.fromkeys(_global_names(value.__code__))
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), closure, used]

    def _instance(self, value: object) -> list[object]:
        """Describe an object of the user's own class by its attributes. Any other object is opaque."""
        version = _library_version(sys.modules.get(type(value).__module__))
        if not version and hasattr(value, "__dict__"):
            return [type(value), vars(value)]
        if wrapped := getattr(value, "__wrapped__", None):  # As with a function under functools.cache.
            return [wrapped]
        if self._has_source or value is os.environ:
            return [version]
        raise _Opaque


def _global_names(code: CodeType) -> Iterator[str]:
    """Yield the names that some code looks up, including those in its comprehensions and inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _imported_names(code: CodeType) -> Iterator[str]:
    """Yield the modules that some code may import at any depth. `from a import b` gives `a` and `a.b`."""
    for each in dis.get_instructions(code):
        if each.opname == "IMPORT_NAME":
            yield (module := each.argval)
        elif each.opname == "IMPORT_FROM":
            yield f"{module}.{each.argval}"
        elif isinstance(each.argval, CodeType):
            yield from _imported_names(each.argval)


def _is_library(path: str) -> bool:
    """Tell whether a file belongs to Python, to tweetlang or to an installed package."""
    return path.startswith(_LIBRARY_FOLDERS) or bool(re.search(r"(site|dist)-packages", path))


def _library_version(module: ModuleType | None) -> str | None:
    """Return the version of a module that is installed or part of Python, and None for the user's own."""
    if module is None or module.__name__ == "__main__":
        return None
    if (path := getattr(module, "__file__", None)) and not _is_library(path):
        return None
    return str(getattr(sys.modules.get(module.__name__.partition(".")[0]), "__version__", "unversioned"))
