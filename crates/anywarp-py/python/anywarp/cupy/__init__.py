"""The part of CuPy that surrounds a raw kernel's launch, on NumPy and the CPU.

`import anywarp.cupy as cp` stands for `import cupy as cp`. The rest of CuPy is refused by name.
"""

from typing import TYPE_CHECKING

from numpy import (
    bool_,
    complex64,
    complex128,
    double,
    dtype,
    e,
    finfo,
    float16,
    float32,
    float64,
    iinfo,
    inf,
    int8,
    int16,
    int32,
    int64,
    intc,
    intp,
    nan,
    newaxis,
    pi,
    single,
    uint8,
    uint16,
    uint32,
    uint64,
    uintp,
)

from .._raw import RawKernel, RawModule
from . import cuda
from ._array import (
    arange,
    array,
    asarray,
    ascontiguousarray,
    asnumpy,
    empty,
    empty_like,
    full,
    full_like,
    ndarray,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._refusal import refusal as _refusal

__all__ = [
    "RawKernel",
    "RawModule",
    "arange",
    "array",
    "asarray",
    "ascontiguousarray",
    "asnumpy",
    "bool_",
    "complex64",
    "complex128",
    "cuda",
    "double",
    "dtype",
    "e",
    "empty",
    "empty_like",
    "finfo",
    "float16",
    "float32",
    "float64",
    "full",
    "full_like",
    "iinfo",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "intc",
    "intp",
    "nan",
    "ndarray",
    "newaxis",
    "ones",
    "ones_like",
    "pi",
    "single",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintp",
    "zeros",
    "zeros_like",
]

# A type checker should refuse the rest too.
if not TYPE_CHECKING:
    __getattr__ = _refusal("cupy")
