"""CuPy's `RawModule` and `RawKernel`. As there, a source is loaded once for each device, at its
first use, and all objects with the same source and options share its variables."""

from __future__ import annotations

import os

from . import _native, _process
from ._device import Buffer, Device, Stream, as_device
from ._errors import CompileError
from ._module import Kernel, Module
from ._pointer import MemoryPointer, addressed
from ._source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, NoReturn, SupportsIndex

    from _typeshed import SupportsWrite

    from ._module import Extent

# What CUDA allows a kernel that has not asked for more.
_DEFAULT_SHARED_BYTES = 48 << 10
_MOST_THREADS = 1024
_COMPILED = (".awb", ".ptx", ".cubin", ".fatbin", ".hsaco", ".metallib")
_DLPACK_GPUS = {2: "cuda", 13: "cuda", 10: "hip"}
_UNKNOWN_ATTRIBUTES = (
    "shared_size_bytes",
    "const_size_bytes",
    "local_size_bytes",
    "num_regs",
    "ptx_version",
    "binary_version",
    "cache_mode_ca",
)


class _QuietModule(Module):
    """CuPy shows the compiler's warnings only to a `log_stream`."""

    _warns = False


_loaded: dict[tuple[object, Device], Module] = {}


class RawModule:
    """CUDA source, or a compiled file, as `cupy.RawModule` takes it.

    With no `device`, a launch runs where its arrays are. `check` and `time_limit` are `Device`'s,
    and `debug` is `Source`'s.
    """

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | os.PathLike[str] | None = None,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Iterable[str] | None = None,
        jitify: bool = False,
        device: Device | str | None = None,
        check: bool | None = None,
        time_limit: float | None = None,
        debug: bool = False,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("give either `code` or `path`")
        if backend not in ("nvrtc", "nvcc"):
            raise ValueError(f"backend is {backend!r}, but must be 'nvrtc' or 'nvcc'")
        if name_expressions is not None and code is None:
            raise ValueError("name_expressions need `code`")
        for name, words in (("options", options), ("name_expressions", name_expressions)):
            if isinstance(words, str):
                raise TypeError(f"{name} is a tuple of str, not one str")
        self.code, self.file_path = code, path
        self.options = tuple(options)
        self.name_expressions = None if name_expressions is None else tuple(name_expressions)
        self.backend, self.jitify = backend, jitify
        self.translate_cucomplex = translate_cucomplex
        self.enable_cooperative_groups = enable_cooperative_groups
        self._device, self._check, self._time_limit, self._debug = device, check, time_limit, debug

    def compile(self, log_stream: SupportsWrite[str] | None = None) -> None:
        """Builds the source now, and writes the compiler's messages to `log_stream`."""
        self._build(log_stream)

    def get_function(self, name: str) -> RawKernel:
        """The kernel with this name or name expression."""
        self._build().max_block_threads(name)
        kernel = RawKernel.__new__(RawKernel)
        kernel._start(self, name)
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        """The memory of a variable, on the module's device, or on the CPU if none was named."""
        import numpy

        module = self._on(None)
        native = module._here()
        spelling, is_const, _ = native.global_type(name)
        dtype, address = numpy.dtype(spelling), native.global_address(name)
        element = dtype
        while element.subdtype:
            element = element.subdtype[0]
        module._has_lent_memory = True
        is_on_host = module.device.name == "cpu"
        return MemoryPointer(address, dtype.itemsize, element, module, is_const, is_on_host)

    def _source(self) -> Source:
        if self.code is None:
            from pathlib import Path

            path = Path(self.file_path or "")
            # As in CuPy, options mean nothing to a file that is compiled already.
            if path.suffix in _COMPILED:
                return Source(path)
            return Source(path, options=list(self.options), debug=self._debug)
        implied = ["-default-device"] if self.backend == "nvrtc" else []
        return Source(
            self.code,
            options=[*implied, *self.options],
            name_expressions=self.name_expressions or (),
            debug=self._debug,
        )

    def _build(self, log_stream: SupportsWrite[str] | None = None) -> _native.Program:
        device = as_device(self._device, self._check, self._time_limit)._here()
        # A compiled file may be for a GPU that only the arrays of a launch will name.
        target = None if self.code is None else device.target
        try:
            program = device.compiler().build(self._source()._native, target)
        except CompileError as error:
            if log_stream is not None:
                log_stream.write(f"{error}\n")
            raise
        if log_stream is not None:
            log_stream.write("".join(f"{warning}\n" for warning in program.warnings))
        return program

    def _on(self, gpu: str | None) -> Module:
        """Loads it on its named device, or else on the GPU that has a launch's arrays."""
        device = as_device(self._device or gpu, self._check, self._time_limit)
        path = self.file_path and os.path.abspath(self.file_path)
        source = (self.code, path, self.options, self.backend, self.name_expressions, self._debug)
        if gpu and self._device is None:
            on_cpu = _loaded.get((source, as_device(None, self._check, self._time_limit)))
            if on_cpu and on_cpu._has_lent_memory:
                raise ValueError(
                    f"the arrays are on {gpu}, but get_global gave the variables of the CPU; "
                    f"make the RawModule with device={gpu!r}"
                )
        key = (source, device)
        # Of two threads that load it at once, both use the first to finish.
        return _loaded.get(key) or _loaded.setdefault(
            key, _QuietModule(self._source(), None, device)
        )


class RawKernel:
    """One kernel of CUDA source, as `cupy.RawKernel` takes it. It is compiled at its first call.

    With no `device`, it runs where its arrays are. `check` and `time_limit` are `Device`'s, and
    `debug` is `Source`'s.
    """

    def __init__(
        self,
        code: str,
        name: str,
        options: Iterable[str] = (),
        backend: str = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
        device: Device | str | None = None,
        check: bool | None = None,
        time_limit: float | None = None,
        debug: bool = False,
    ) -> None:
        module = RawModule(
            code=code,
            options=options,
            backend=backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
            jitify=jitify,
            device=device,
            check=check,
            time_limit=time_limit,
            debug=debug,
        )
        self._start(module, name)

    def _start(self, module: RawModule, name: str) -> None:
        self._module, self.name, self.__name__ = module, name, name
        self.code, self.options, self.backend = module.code, module.options, module.backend
        self.max_dynamic_shared_size_bytes = _DEFAULT_SHARED_BYTES
        self.preferred_shared_memory_carveout = -1
        self._kernels: dict[str | None, Kernel] = {}

    def __call__(
        self,
        grid: Extent,
        block: Extent,
        args: Sequence[object],
        *,
        shared_mem: SupportsIndex = 0,
        stream: object = None,
    ) -> None:
        """Runs the kernel and waits for it, unless `stream` is an `anywarp.Stream`."""
        # As in CuPy, a size of 0 counts as 1.
        if type(grid) is tuple and 0 in grid:
            grid = tuple(size or 1 for size in grid)
        if type(block) is tuple and 0 in block:
            block = tuple(size or 1 for size in block)
        if shared_mem and int(shared_mem) > self.max_dynamic_shared_size_bytes:
            raise ValueError(
                f"shared_mem is {shared_mem}, but `{self.name}` allows "
                f"{self.max_dynamic_shared_size_bytes}; raise its max_dynamic_shared_size_bytes"
            )
        is_plain = self._module._device or _host_types.issuperset(map(type, args))
        gpu = None if is_plain else _gpu_of(args)
        kernel = self._kernels.get(gpu)
        if kernel is None:
            kernel = self._kernels[gpu] = self._module._on(gpu).kernel(self.name)
        if addressed and (native := kernel.module.device._here()).is_checked:
            arrays = [reference() for reference in list(addressed.values())]
            _held = [_native.Exposure(native, it.data) for it in arrays if it is not None]
        if stream is None and kernel._process is _process.current:
            # Going through the kernel's own call would add a third to a small launch.
            return kernel._native.launch(grid, block, args, shared_mem, None, None)
        if stream is None or isinstance(stream, Stream):
            return kernel(grid, block, args, shared_mem, stream)
        device, handle = kernel.module.device, getattr(stream, "ptr", None)
        if not isinstance(handle, int):
            raise TypeError(f"stream is CuPy's or anywarp's, not {stream!r}")
        if device.name == "cpu":
            return kernel(grid, block, args, shared_mem)
        with device.stream(handle) as adopted:
            return kernel(grid, block, args, shared_mem, adopted)

    def compile(self, log_stream: SupportsWrite[str] | None = None) -> None:
        """Builds the source now, and writes the compiler's messages to `log_stream`."""
        self._module._build(log_stream).max_block_threads(self.name)

    @property
    def max_threads_per_block(self) -> int:
        """What its `__launch_bounds__` allow."""
        return self._module._build().max_block_threads(self.name) or _MOST_THREADS

    @property
    def attributes(self) -> dict[str, int]:
        """As in CuPy, one that does not exist is -1."""
        return dict.fromkeys(_UNKNOWN_ATTRIBUTES, -1) | {
            "max_threads_per_block": self.max_threads_per_block,
            "max_dynamic_shared_size_bytes": self.max_dynamic_shared_size_bytes,
            "preferred_shared_memory_carveout": self.preferred_shared_memory_carveout,
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}

    def __repr__(self) -> str:
        return f"<anywarp.RawKernel {self.name}>"


def _refuse(name: str) -> property:
    def refuse(kernel: RawKernel) -> NoReturn:
        raise AttributeError(f"RawKernel.{name} describes NVIDIA's code, and anywarp has none")

    return property(refuse)


for _name in _UNKNOWN_ATTRIBUTES:
    setattr(RawKernel, _name, _refuse(_name))

# Types whose values are never on a GPU. NumPy's join them as they are met.
_host_types: set[type] = {int, float, bool, complex, bytes, tuple, type(None)}


def _gpu_of(args: Sequence[Any]) -> str | None:
    """The GPU of the first array that is on one."""
    for value in args:
        if type(value) in _host_types:
            continue
        if isinstance(value, _native.const):
            value = value.value
        if isinstance(value, Buffer):
            if value.device.name != "cpu":
                return value.device.name
        elif any(base.__module__ == "numpy" for base in type(value).__mro__):
            _host_types.add(type(value))
        elif hasattr(value, "__dlpack_device__"):
            try:
                kind, ordinal = value.__dlpack_device__()
            except (BufferError, ValueError):
                # The launch refuses it, by its parameter's name.
                return None
            if kind in _DLPACK_GPUS:
                return f"{_DLPACK_GPUS[kind]}:{ordinal}"
        elif hasattr(value, "__cuda_array_interface__"):
            # It does not say which. The launch refuses the memory of another.
            return "cuda:0"
    return None
