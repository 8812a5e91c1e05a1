"""Compiling for any target, with no device."""

# The overloads have a stand-in for `typing.overload`, which ruff does not know.
# ruff: noqa: F811

from __future__ import annotations

from . import _native, _output, _process
from ._source import Source, as_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal, Unpack, overload

    from ._source import Code, SourceOptions
else:

    def overload(function: object) -> object:
        return function


@overload
def compile(
    source: Source | Code,
    target: str,
    *,
    emit: Literal["asm", "llvm-ir"],
    kernel: str | None = None,
    language: str | None = None,
    **options: Unpack[SourceOptions],
) -> str: ...


@overload
def compile(
    source: Source | Code,
    target: str | Iterable[str],
    *,
    emit: Literal["bundle", "binary", "air"] = "bundle",
    kernel: str | None = None,
    language: str | None = None,
    **options: Unpack[SourceOptions],
) -> bytes: ...


def compile(
    source: Source | Code,
    target: str | Iterable[str],
    *,
    emit: str = "bundle",
    kernel: str | None = None,
    language: str | None = None,
    **options: Unpack[SourceOptions],
) -> str | bytes:
    """Compiles one kernel, or all, for a target such as `cpu`, `sm_90`, `gfx942` or `metal`.

    `asm` and `llvm-ir` give text, and the others bytes. A bundle may have several targets.
    """
    names = [target] if isinstance(target, str) else list(target)
    native = as_source(source, language, **options)._native
    code, warnings = compiler().compile(native, names, kernel, emit)
    _output.warn(warnings)
    return code.decode(errors="backslashreplace") if emit in ("asm", "llvm-ir") else code


def targets() -> list[str]:
    """The names of all that `compile` can compile for."""
    return _native.targets()


_latest: tuple[object, _native.Compiler] | None = None


def compiler() -> _native.Compiler:
    """One that is kept, with its process, until the environment changes."""
    global _latest
    latest, key = _latest, (_process.current, _process.environment())
    if latest is None or latest[0] != key:
        latest = _latest = (key, _native.Compiler())
    return latest[1]
