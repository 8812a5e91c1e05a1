"""Starts a kernel as HIP and the hardware do: its arguments, its packet and its first registers."""

import itertools
import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .code_object import CodeObject
from .execute import Program
from .memory import Allocation, GlobalMemory, poisoned
from .values import WORD, EmulationError, ones
from .wave import EXEC, FIRST_VGPR, TTMP, Wave

# The start of a processor's name, with tinygrad's name for its instruction set and its lanes.
FAMILIES = {"gfx11": ("rdna3", 32), "gfx120": ("rdna4", 32)}
FAMILIES |= dict.fromkeys(("gfx90a", "gfx942"), ("cdna", 64))
# No allocation lies here.
ARGUMENTS_ADDRESS, PACKET_ADDRESS = 3 << 48, 4 << 48
# The bits of COMPUTE_PGM_RSRC1 for rounding and denormals, and their value for IEEE 754's defaults.
FLOAT_MODE_BITS, IEEE_FLOAT_MODE = 0xFF << 12, 0xF0 << 12


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: Sequence[int]
    block: Sequence[int]
    shared_bytes: int
    # For a kernel whose stack has no known bound.
    stack_bytes: int
    arguments: bytes


class Module:
    """A code object that has been copied to `load_address` and relocated."""

    def __init__(self, code: CodeObject, load_address: int) -> None:
        known = (value for start, value in FAMILIES.items() if code.processor.startswith(start))
        self._family, self._lanes = next(known, ("", 0))
        if not self._family:
            raise EmulationError(f"{code.processor} is not modelled")
        self._code, self._load_address = code, load_address
        self._program = Program(self._family, load_address)

    def launch(self, launch: Launch, allocations: list[Allocation]) -> None:
        kernel = self._code.kernels[launch.kernel]
        descriptor = self._load_address + self._code.symbols[kernel[".symbol"]]
        shared, stack, entry, rsrc1, rsrc2, properties = struct.unpack(
            "<II8xq24xIIH6x", GlobalMemory(allocations).rest(descriptor, 64)
        )
        if kernel[".wavefront_size"] != self._lanes or rsrc1 & FLOAT_MODE_BITS != IEEE_FLOAT_MODE:
            raise EmulationError("the kernel's wave size or floating-point mode is not modelled")
        if math.prod(launch.block) > kernel[".max_flat_workgroup_size"]:
            raise EmulationError("the block is larger than the kernel allows")
        shared += launch.shared_bytes
        if kernel.get(".uses_dynamic_stack"):
            stack = max(stack, launch.stack_bytes)

        threads = [a * b for a, b in zip(launch.grid, launch.block, strict=True)]
        packet = struct.pack(
            "<2xH3H2x3III2Q16x",
            3,
            *launch.block,
            *threads,
            stack,
            shared,
            descriptor,
            ARGUMENTS_ADDRESS,
        )
        records = (ARGUMENTS_ADDRESS, _arguments(kernel, launch)), (PACKET_ADDRESS, packet)
        memory = GlobalMemory(allocations + [Allocation(at, memoryview(it)) for at, it in records])
        user_registers = _user_registers(properties, stack)
        thread_ids = [x | y << 10 | z << 20 for x, y, z in _indices(launch.block)]
        for block_id in _indices(launch.grid):
            block_memory, waves = poisoned(shared + -shared % 4), []
            for first in range(0, len(thread_ids), self._lanes):
                wave = Wave(self._lanes, descriptor + entry, memory, block_memory, stack)
                wave.scalars[: len(user_registers)] = user_registers
                self._set_ids(wave, rsrc2, block_id, thread_ids[first : first + self._lanes])
                waves.append(wave)
            self._program.run_block(waves)

    def _set_ids(self, wave: Wave, rsrc2: int, block: Sequence[int], threads: list[int]) -> None:
        x, y, z = block
        if self._family == "rdna4":
            wave.scalars[TTMP + 9], wave.scalars[TTMP + 7] = x, y | z << 16
        else:
            enabled = [index for bit, index in enumerate(block, start=7) if rsrc2 >> bit & 1]
            start = rsrc2 >> 1 & 0x1F
            wave.scalars[start : start + len(enabled)] = enabled
        wave.write(FIRST_VGPR, 32, range(len(threads)), threads)
        wave.scalars[EXEC + 1], wave.scalars[EXEC] = divmod(ones(len(threads)), 1 << 32)


def _indices(extent: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Count through three dimensions, x fastest."""
    return ((x, y, z) for z, y, x in itertools.product(*map(range, reversed(extent))))


def _arguments(kernel: dict[str, Any], launch: Launch) -> bytes:
    """Add HIP's hidden arguments. Those that are not named here stay zero."""
    hidden = {"hidden_grid_dims": 3, "hidden_dynamic_lds_size": launch.shared_bytes}
    for axis, blocks, threads in zip("xyz", launch.grid, launch.block, strict=True):
        hidden |= {f"hidden_block_count_{axis}": blocks, f"hidden_group_size_{axis}": threads}
    segment = bytearray(kernel[".kernarg_segment_size"])
    for slot in kernel.get(".args", []):
        kind, size = slot[".value_kind"], slot[".size"]
        place = slice(slot[".offset"], slot[".offset"] + size)
        if kind.startswith("hidden_"):
            segment[place] = hidden.get(kind, 0).to_bytes(size, "little")
        elif place.stop > len(launch.arguments):
            raise EmulationError(f"the launch lacks the argument at offset {place.start}")
        else:
            segment[place] = launch.arguments[place]
    return bytes(segment)


def _user_registers(properties: int, stack_bytes: int) -> list[int]:
    """Each low bit of `properties` asks for one value, of so many words."""
    values = [
        (0, 4),  # private segment buffer
        (PACKET_ADDRESS, 2),
        (0, 2),  # queue
        (ARGUMENTS_ADDRESS, 2),
        (0, 2),  # dispatch id
        (0, 2),  # flat scratch base
        (stack_bytes, 1),
    ]
    wanted = (entry for bit, entry in enumerate(values) if properties >> bit & 1)
    return [value >> 32 * word & WORD for value, words in wanted for word in range(words)]
