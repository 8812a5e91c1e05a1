"""CuPy's array, as a subclass of NumPy's. It is copied wherever CuPy's would cross to or from the
GPU, so that a program which forgets a copy goes wrong here too."""

import weakref
from collections.abc import Sequence
from typing import Any, Literal, Self, SupportsIndex, TypeAlias

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._pointer import MemoryPointer, addressed
from . import cuda

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Order: TypeAlias = Literal["C", "F", "A", "K"]
Host: TypeAlias = NDArray[Any]

# As CUDA's allocations are, which kernels rely on when they cast to a wider type.
ALIGNMENT = 256


class ndarray(numpy.ndarray[Any, numpy.dtype[Any]]):
    """An array that stands for one on the GPU. NumPy does its arithmetic."""

    def __new__(
        cls,
        shape: Shape,
        dtype: DTypeLike | None = float,
        memptr: MemoryPointer | None = None,
        strides: Sequence[int] | None = None,
        order: Order = "C",
    ) -> Self:
        element = numpy.dtype(dtype).newbyteorder("=")
        if element.hasobject:
            raise ValueError(f"CuPy has no arrays of {element}")
        if memptr is None:
            size = int(numpy.prod(numpy.broadcast_shapes(shape))) * element.itemsize
            memory = numpy.empty(size + ALIGNMENT, numpy.uint8)
            memory = memory[-memory.ctypes.data % ALIGNMENT :][:size]
        else:
            memory = numpy.asarray(memptr).view(numpy.uint8)
        return super().__new__(cls, shape, element, memory, strides=strides, order=order)

    def get(
        self,
        stream: object = None,
        order: Order = "C",
        out: Host | None = None,
        blocking: bool = True,
    ) -> Host:
        """A copy on the host."""
        if out is None:
            return numpy.array(self, order=order)
        _copy(self, out)
        return out

    def set(self, arr: Host, stream: object = None) -> None:
        """Replaces the contents with those of a host array of the same shape and type."""
        _copy(arr, self)

    @property
    def data(self) -> MemoryPointer:  # type: ignore[override]
        address, is_read_only = self.__array_interface__["data"]
        # A view may go at once, while the address is used for as long as its base lives.
        owner = self
        while isinstance(owner.base, ndarray):
            owner = owner.base
        if owner.size and (key := id(owner)) not in addressed:
            addressed[key] = weakref.ref(owner, lambda _: addressed.pop(key, None))
        size = self.nbytes if self.flags.forc else self.itemsize
        return MemoryPointer(address, size, self.dtype, self, is_read_only)

    @property
    def device(self) -> cuda.Device:  # type: ignore[override]
        return cuda.Device()

    def __getitem__(self, key: Any) -> Any:  # noqa: ANN401
        # In CuPy, one element is an array too.
        part = super().__getitem__(key)
        if isinstance(part, numpy.ndarray):
            return part
        return super().__getitem__((*key, ...) if isinstance(key, tuple) else (key, ...))

    # NumPy gives these as scalars, and its other reductions as arrays.
    def argmax(self, *args: Any, **keywords: Any) -> Any:  # noqa: ANN401
        return asarray(super().argmax(*args, **keywords))

    def argmin(self, *args: Any, **keywords: Any) -> Any:  # noqa: ANN401
        return asarray(super().argmin(*args, **keywords))

    def __repr__(self) -> str:
        return repr(numpy.asarray(self))

    def __str__(self) -> str:
        return str(numpy.asarray(self))


def _copy(source: Host, to: Host) -> None:
    if source.dtype != to.dtype:
        raise TypeError(f"cannot copy an array of {source.dtype} to one of {to.dtype}")
    if source.shape != to.shape:
        raise ValueError(f"cannot copy an array of shape {source.shape} to one of {to.shape}")
    numpy.copyto(to, source)


def _order_like(model: Host, order: Order | None) -> Order:
    if order in ("C", "F"):
        return order
    return "F" if model.flags.fnc else "C"


def empty(shape: Shape, dtype: DTypeLike | None = float, order: Order = "C") -> ndarray:
    return ndarray(shape, dtype, order=order)


def full(
    shape: Shape, fill_value: ArrayLike, dtype: DTypeLike | None = None, order: Order = "C"
) -> ndarray:
    result = empty(shape, numpy.asarray(fill_value).dtype if dtype is None else dtype, order)
    result[...] = fill_value
    return result


def zeros(shape: Shape, dtype: DTypeLike | None = float, order: Order = "C") -> ndarray:
    result = empty(shape, dtype, order)
    result.reshape(-1, order="A").view(numpy.uint8).fill(0)
    return result


def ones(shape: Shape, dtype: DTypeLike | None = float, order: Order = "C") -> ndarray:
    return full(shape, 1, numpy.dtype(dtype), order)


def empty_like(
    a: Host,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: Shape | None = None,
) -> ndarray:
    element = a.dtype if dtype is None else dtype
    return empty(a.shape if shape is None else shape, element, _order_like(a, order))


def full_like(
    a: Host,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: Shape | None = None,
) -> ndarray:
    result = empty_like(a, dtype, order, subok, shape)
    result[...] = fill_value
    return result


def zeros_like(
    a: Host,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: Shape | None = None,
) -> ndarray:
    return full_like(a, 0, dtype, order, subok, shape)


def ones_like(
    a: Host,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: None = None,
    shape: Shape | None = None,
) -> ndarray:
    return full_like(a, 1, dtype, order, subok, shape)


def arange(
    start: float, stop: float | None = None, step: float = 1, dtype: DTypeLike | None = None
) -> ndarray:
    first, end = (0, start) if stop is None else (start, stop)
    return array(numpy.arange(first, end, step, dtype=dtype))


def array(
    obj: ArrayLike,
    dtype: DTypeLike | None = None,
    copy: bool | None = True,
    order: Order | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    *,
    blocking: bool = False,
) -> ndarray:
    """Always copies from the host, and from one of these arrays if `copy` or its type asks."""
    converted = numpy.array(obj, dtype, copy=None, order=order or "K", ndmin=ndmin)
    if not copy and isinstance(obj, ndarray) and numpy.may_share_memory(obj, converted):
        return obj if converted.shape == obj.shape else converted.view(ndarray)
    return full_like(converted, converted, order=order or "K")


def asarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    blocking: bool = False,
) -> ndarray:
    return array(a, dtype, False, order)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> ndarray:
    return array(a, dtype, False, "C", ndmin=1)


def asnumpy(
    a: ArrayLike,
    stream: object = None,
    order: Order = "C",
    out: Host | None = None,
    *,
    blocking: bool = True,
) -> Host:
    return a.get(stream, order, out) if isinstance(a, ndarray) else numpy.asarray(a, order=order)
