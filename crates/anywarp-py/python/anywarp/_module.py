"""Loaded code: modules, their kernels and their host functions."""

from __future__ import annotations

from . import _native, _output, _process
from ._device import Device, Stream, as_device
from ._errors import Error
from ._source import Source, as_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Self, SupportsIndex, TypeAlias, Unpack

    from ._source import Code, SourceOptions

    Extent: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class Module:
    """A source that is loaded on a device, with its own variables. The default device is the CPU.

    `check` and `time_limit` are `Device`'s, and the other keywords `Source`'s. Constructors run
    now, and destructors at `close`, or when the module and its kernels are gone.
    """

    # The process in which `_native` was loaded, until it is closed.
    _loaded_in: object = None
    _is_closed = False
    _has_lent_memory = False
    _warns = True
    _ancestors: tuple[_native.Module, ...] = ()

    def __init__(
        self,
        source: Source | Code,
        language: str | None = None,
        device: Device | str | None = None,
        *,
        check: bool | None = None,
        time_limit: float | None = None,
        **options: Unpack[SourceOptions],
    ) -> None:
        self._source = as_source(source, language, **options)
        self.device = as_device(device, check, time_limit)
        self._program, self._native = self._load()
        self._loaded_in = _process.current
        if self._warns:
            _output.warn(self.warnings)

    @property
    def kernels(self) -> list[str]:
        return self._program.kernels

    @property
    def functions(self) -> list[str]:
        return self._program.functions

    @property
    def globals(self) -> list[str]:
        return self._program.globals

    @property
    def warnings(self) -> list[str]:
        """The compiler's, which are the same whether or not the cache was hit."""
        return self._program.warnings + self._native.warnings

    def kernel(self, name: str) -> Kernel:
        """The kernel with this source name, symbol or name expression."""
        return Kernel(self, name)

    def function(self, name: str) -> Function:
        """The host function with this source name or symbol."""
        return Function(self, name)

    def read_global(self, name: str) -> Any:  # noqa: ANN401
        """A copy of a `__device__` or `__constant__` variable, as a NumPy scalar or array."""
        import numpy

        native = self._here()
        dtype = numpy.dtype(native.global_type(name)[0])
        value = numpy.empty(1, dtype)
        value.reshape(-1).view(numpy.uint8)[:] = memoryview(native.read_global(name))
        return value[0]

    def write_global(self, name: str, value: object) -> None:
        """Replaces a variable's whole value. It takes what a parameter of its type takes."""
        self._here().write_global(name, value)

    def close(self) -> None:
        """Waits for the module's queued launches, runs its destructors and frees its variables."""
        loaded_in, self._loaded_in, self._is_closed = self._loaded_in, None, True
        if loaded_in is _process.current:
            self._native.unload()

    def _load(self) -> tuple[_native.Program, _native.Module]:
        device = self.device._here()
        program = device.compiler().build(self._source._native, device.target)
        return program, _native.Module(device, program)

    def _here(self) -> _native.Module:
        if self._loaded_in is not _process.current:
            with _process.renewing:
                if self._is_closed:
                    raise Error("the module has been closed")
                if self._loaded_in is not _process.current:
                    self._follow_fork()
        return self._native

    def _follow_fork(self) -> None:
        if self._has_lent_memory:
            raise Error(
                "get_global gave out this module's memory before the process forked, and arrays "
                "over it would not reach the kernels; call it in the child only, or use `spawn`"
            )
        _, native = self._load()
        if not native.inherit(self._native):
            raise Error("the module's source has changed since the parent process loaded it")
        # Arrays may hold addresses in the parent's heap.
        self._ancestors = (*self._ancestors, self._native)
        self._native, self._loaded_in = native, _process.current

    def __getstate__(self) -> dict[str, Any]:
        native = self._here()
        # An address would mean nothing in another process.
        plain = [name for name in native.global_symbols if not any(native.global_type(name)[1:])]
        values = {name: native.read_global(name) for name in plain}
        return {"source": self._source, "device": self.device, "values": values}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._source, self.device = state["source"], state["device"]
        self._program, self._native = self._load()
        self._loaded_in = _process.current
        for name, value in state["values"].items():
            self.write_global(name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def __repr__(self) -> str:
        names = ", ".join(self.kernels + self.functions)
        return f"<anywarp.Module on {self.device.name} with {names or 'no kernel'}>"


class Kernel:
    """From `Module.kernel`. It is compiled at its first launch."""

    def __init__(self, module: Module, name: str) -> None:
        self.module, self._key = module, name
        self._find()

    def __call__(
        self,
        grid: Extent,
        block: Extent,
        args: Sequence[object] = (),
        shared_mem: SupportsIndex = 0,
        stream: Stream | None = None,
        *,
        global_offset: Sequence[int] | None = None,
    ) -> None:
        """Runs `grid` blocks of `block` threads, and waits for them unless there is a `stream`."""
        if self._process is not _process.current:
            self._find()
        queue = None if stream is None else _queue(stream)
        self._native.launch(grid, block, args, shared_mem, queue, global_offset)

    def compile(self, block: Extent) -> None:
        """Compiles for blocks of this shape now, so that no launch need wait."""
        if self._process is not _process.current:
            self._find()
        self._native.compile(block)

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def signature(self) -> str:
        """Such as `saxpy(int n, float a, const float *x, float *y)`."""
        return self._native.signature

    @property
    def warnings(self) -> list[str]:
        """The back end's, about the code that has been compiled so far."""
        return self._native.warnings

    def _find(self) -> None:
        self._native = self.module._here().kernel(self._key, self.module._warns)
        self._process = _process.current

    def __reduce__(self) -> tuple[Callable[..., Kernel], tuple[Module, str]]:
        return Kernel, (self.module, self._key)

    def __repr__(self) -> str:
        return f"<anywarp.Kernel {self.signature}>"


def _queue(stream: Stream) -> _native.Stream:
    if not isinstance(stream, Stream):
        raise TypeError(f"stream is an anywarp.Stream, from `module.device.stream`, not {stream!r}")
    return stream._here()


class Function:
    """From `Module.function`: a function of C, C++ or LLVM IR that was compiled for the host."""

    def __init__(self, module: Module, name: str) -> None:
        self.module, self._key = module, name
        self._process: object = None
        self._here()

    def __call__(self, *args: object) -> Any:  # noqa: ANN401
        """Takes what a kernel takes. A pointer that it returns is a `ctypes.c_void_p`."""
        return self._here().call(args)

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def address(self) -> int:
        """Its code, for `ctypes` or `cffi`. It is valid while the module is loaded."""
        return self._here().address

    def _here(self) -> _native.Function:
        if self._process is not _process.current:
            self._native = self.module._here().function(self._key)
            self._process = _process.current
        return self._native

    def __reduce__(self) -> tuple[Callable[..., Function], tuple[Module, str]]:
        return Function, (self.module, self._key)

    def __repr__(self) -> str:
        return f"<anywarp.Function {self._native.signature}>"
