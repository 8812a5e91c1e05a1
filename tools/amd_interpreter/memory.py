"""The memory that a launch may touch. Any other address is a fault."""

import bisect
from typing import NamedTuple

from .values import EmulationError

POISON = 0xDEADBEEF
# The generic addresses of shared and private memory.
SHARED_APERTURE, PRIVATE_APERTURE = 1 << 48, 2 << 48


def poisoned(size: int) -> memoryview:
    """Return memory that nothing has written yet."""
    return memoryview(bytearray(POISON.to_bytes(4, "little") * (size // 4 + 1)))[:size]


class Allocation(NamedTuple):
    address: int
    contents: memoryview


class GlobalMemory:
    def __init__(self, allocations: list[Allocation]) -> None:
        self._allocations = sorted(allocations, key=lambda allocation: allocation.address)
        self._starts = [allocation.address for allocation in self._allocations]

    def rest(self, address: int, most: int) -> memoryview:
        """Return up to `most` bytes at `address`, and none outside its allocation."""
        index = bisect.bisect(self._starts, address) - 1
        if index < 0:
            return memoryview(b"")
        start, contents = self._allocations[index]
        return contents[address - start : address - start + most]


def out_of_bounds(address: int, size: int) -> EmulationError:
    return EmulationError(f"invalid memory access of {size} bytes at {address:#x}")
