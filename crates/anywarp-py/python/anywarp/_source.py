"""Source code with its options."""

from __future__ import annotations

import os

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypeAlias, TypedDict, Unpack

    FilePath: TypeAlias = str | os.PathLike[str]
    Code: TypeAlias = str | bytes | os.PathLike[str]

    class SourceOptions(TypedDict, total=False):
        path: FilePath | None
        options: str | Iterable[str]
        defines: Mapping[str, object]
        include_directories: Iterable[FilePath]
        name_expressions: Iterable[str]
        link: Iterable[Source | os.PathLike[str]]
        fast_math: bool
        debug: bool
        host: bool


class Source:
    """Code and its options. A `str` or `bytes` is the code itself, and a `pathlib.Path` its file.

    `language` is cuda, hip, opencl, rust, llvm-ir, c or c++; bytes may also be a bundle, or an
    image that another compiler built. The default is the file's extension, or else cuda.
    """

    def __init__(
        self,
        code: Code,
        language: str | None = None,
        *,
        path: FilePath | None = None,
        options: str | Iterable[str] = (),
        defines: Mapping[str, object] | None = None,
        include_directories: Iterable[FilePath] = (),
        name_expressions: Iterable[str] = (),
        link: Iterable[Source | os.PathLike[str]] = (),
        fast_math: bool = False,
        debug: bool = False,
        host: bool = False,
    ) -> None:
        self._code: bytes | None
        if isinstance(code, os.PathLike):
            if path is not None:
                raise TypeError("path names code that is in memory, but this is a file")
            self._code, path = None, code
        elif isinstance(code, str):
            self._code = code.encode(errors="surrogateescape")
        elif isinstance(code, bytes | bytearray | memoryview):
            self._code = bytes(code)
        else:
            raise TypeError(f"the source is a str, bytes or a path, not {type(code).__name__}")
        self._language = language
        # Another process may build it again, from another working directory.
        self._path = None if path is None else _absolute(path)
        self._libraries = [_library(library) for library in _several("link", link)]
        self._settings = {
            "options": options if isinstance(options, str) else _texts("options", options),
            "defines": [(name, _macro(value)) for name, value in (defines or {}).items()],
            "include_directories": [
                _absolute(it) for it in _several("include_directories", include_directories)
            ],
            "name_expressions": _texts("name_expressions", name_expressions),
            "fast_math": bool(fast_math),
            "debug": bool(debug),
            "host": bool(host),
        }
        self._read()

    def _read(self) -> None:
        settings = self._settings | {"link": [library._native for library in self._libraries]}
        self._native: _native.Source = _native.Source(
            self._code, self._language, self._path, settings
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._read()


def as_source(
    source: Source | Code, language: str | None, **options: Unpack[SourceOptions]
) -> Source:
    if not isinstance(source, Source):
        if isinstance(source, str) and "\n" not in source and _names_a_file(source):
            raise ValueError(f"a str is source code; to read the file, pass Path({source!r})")
        return Source(source, language, **options)
    if language is not None or options:
        raise TypeError("a Source has its language and options already")
    return source


def _names_a_file(text: str) -> bool:
    return "(" not in text and os.path.isfile(text)


def _absolute(path: FilePath) -> str:
    # Not `abspath`, which reads `link/..` differently from the system.
    return os.fspath(path) if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _several(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str | bytes | os.PathLike | Source):
        raise TypeError(f"{name} is a list, not one {type(values).__name__}")
    return list(values)


def _texts(name: str, values: Iterable[str]) -> list[str]:
    texts = _several(name, values)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"each of {name} is a str, not {text!r}")
    return texts


def _library(library: Source | os.PathLike[str]) -> Source:
    if not isinstance(library, Source | os.PathLike):
        raise TypeError(f"a library is a Source or a Path, not {type(library).__name__}")
    return library if isinstance(library, Source) else Source(library)


def _macro(value: object) -> str:
    """`None` is a plain `-D NAME`, and C has no `True`."""
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)
