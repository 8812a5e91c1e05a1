"""A portable JIT for GPU kernels: CUDA, HIP, OpenCL C, Rust and LLVM IR, on the CPU or a GPU.

>>> module = anywarp.Module(source, language="cuda", device="cpu")
>>> module.kernel("saxpy")((blocks,), (256,), (n, anywarp.const(2.0), x, y))
"""

# Importing the package must stay quick, so its modules take `typing` only for a type checker, and
# NumPy only where they make an array.

from ._compile import compile, targets
from ._device import Buffer, Device, Event, Stream, devices
from ._errors import Cancelled, CheckError, CompileError, Error, KernelFault, KernelWarning
from ._module import Function, Kernel, Module
from ._native import VERSION as _VERSION
from ._native import const, local
from ._raw import RawKernel, RawModule
from ._source import Source

__version__ = _VERSION
__all__ = [
    "Buffer",
    "Cancelled",
    "CheckError",
    "CompileError",
    "Device",
    "Error",
    "Event",
    "Function",
    "Kernel",
    "KernelFault",
    "KernelWarning",
    "Module",
    "RawKernel",
    "RawModule",
    "Source",
    "Stream",
    "compile",
    "const",
    "devices",
    "local",
    "targets",
]

# Tracebacks and pickles name them by where users find them.
for _name in set(__all__) - {"const", "local"}:
    globals()[_name].__module__ = __name__
