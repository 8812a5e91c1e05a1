"""CuPy's `MemoryPointer`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctypes import c_void_p
    from typing import Any
    from weakref import ref

    from numpy import dtype as DType

# By `id`, the arrays whose address the program has asked for. A kernel may find it in a table,
# so a checked launch must know them.
addressed: dict[int, ref[Any]] = {}


class MemoryPointer:
    """The memory of a module's variable or of an array, which it keeps alive.

    As a kernel's argument it is an array of the variable's or the array's elements.
    """

    def __init__(
        self,
        ptr: int,
        size: int,
        dtype: DType[Any],
        owner: object,
        is_read_only: bool,
        is_on_host: bool = True,
    ) -> None:
        self.ptr, self.size = ptr, size
        self._dtype, self._owner = dtype, owner
        self._is_read_only, self._is_on_host = is_read_only, is_on_host

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> MemoryPointer:
        self._check(offset)
        rest = (self._dtype, self._owner, self._is_read_only, self._is_on_host)
        return MemoryPointer(self.ptr + offset, self.size - offset, *rest)

    def copy_from_host(self, mem: int | c_void_p, size: int) -> None:
        """Copies `size` bytes from the address `mem`."""
        if self._is_read_only:
            raise ValueError("the memory is read-only")
        self._copy(self.ptr, mem, size)

    def copy_to_host(self, mem: int | c_void_p, size: int) -> None:
        """Copies `size` bytes to the address `mem`."""
        self._copy(mem, self.ptr, size)

    def _copy(self, to: int | c_void_p, source: int | c_void_p, size: int) -> None:
        import ctypes

        if not self._is_on_host:
            raise NotImplementedError("on a GPU, copy through the __cuda_array_interface__")
        self._check(size)
        ctypes.memmove(to, source, size)

    def _check(self, count: int) -> None:
        if not 0 <= count <= self.size:
            raise ValueError(f"{count} bytes are outside the memory, which has {self.size}")

    def _interface(self, is_on_host: bool) -> dict[str, Any]:
        if is_on_host != self._is_on_host:
            raise AttributeError(f"the memory is on {'a GPU' if is_on_host else 'the host'}")
        return {
            "version": 3,
            "shape": (self.size // max(1, self._dtype.itemsize),),
            "typestr": self._dtype.str,
            "descr": self._dtype.descr,
            "data": (self.ptr, self._is_read_only),
        }

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return self._interface(True)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._interface(False)

    def __reduce__(self) -> str:
        raise TypeError("an address cannot be pickled")

    def __repr__(self) -> str:
        return f"<MemoryPointer to {self.size} bytes at {self.ptr:#x}>"
