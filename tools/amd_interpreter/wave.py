"""The registers and private memory of one wave, and the reading and writing of operands."""

import functools
from collections.abc import Callable, Sequence

from .decode import Instruction
from .memory import POISON, PRIVATE_APERTURE, SHARED_APERTURE, GlobalMemory, out_of_bounds, poisoned
from .values import BITS_OF, WORD, EmulationError, ones, signed

# Operand numbers. Accumulation registers follow the vector registers.
VCC, TTMP, EXEC, SCC, LITERAL, FIRST_VGPR, FIRST_AGPR = 106, 108, 126, 253, 255, 256, 512
GFX9_M0, RDNA_NULL, RDNA_M0 = 124, 124, 125
INLINE_INTEGERS: dict[int, int] = dict(enumerate([*range(65), *range(-1, -17, -1)], start=128))
INLINE_FLOATS = dict(enumerate([0.5, -0.5, 1, -1, 2, -2, 4, -4, 0.15915494309189532], start=240))
APERTURES = {235: SHARED_APERTURE, 237: PRIVATE_APERTURE}

Lanes = Sequence[int]


@functools.lru_cache(maxsize=1 << 12)
def lanes_of(mask: int) -> Lanes:
    return [lane for lane in range(64) if mask >> lane & 1]


class Wave:
    def __init__(
        self, size: int, pc: int, memory: GlobalMemory, shared: memoryview, stack_bytes: int
    ) -> None:
        self.size, self.pc, self.memory, self.shared = size, pc, memory, shared
        self.scc = 0
        # Rows of `registers` are shared, so they are replaced and never changed.
        self.scalars = [POISON] * 128
        self.registers: list[list[int]] = [[POISON] * size] * (FIRST_AGPR + 256)
        # The bits of `s_set_gpr_idx_on`.
        self.indexed_operands = 0
        self._stacks = functools.cache(lambda _lane: poisoned(stack_bytes))

    def mask(self, operand: int) -> int:
        """Return a register that has a bit for each lane."""
        low = self.scalars[operand]
        return low if self.size == 32 else low | self.scalars[operand + 1] << 32

    def lanes(self) -> Lanes:
        return lanes_of(self.mask(EXEC))

    def column(self, register: int, lanes: Lanes) -> list[int]:
        row = self.registers[register]
        return row if len(lanes) == self.size else [row[lane] for lane in lanes]

    def wide_column(self, register: int, width: int, lanes: Lanes) -> list[int]:
        values = self.column(register, lanes)
        for word in range(1, (width + 31) // 32):
            row, shift = self.registers[register + word], 32 * word
            values = [low | row[lane] << shift for low, lane in zip(values, lanes, strict=True)]
        return values

    def write(self, register: int, width: int, lanes: Lanes, values: list[int]) -> None:
        for word in range((width + 31) // 32):
            shift = 32 * word
            if len(lanes) == self.size:
                row = [value >> shift & WORD for value in values]
            else:
                row = self.registers[register + word][:]
                for lane, value in zip(lanes, values, strict=True):
                    row[lane] = value >> shift & WORD
            self.registers[register + word] = row

    def locate(self, address: int, size: int, lane: int) -> memoryview:
        """Return the bytes at a generic address."""
        offset = address & WORD
        if address - offset == SHARED_APERTURE:
            place = self.shared[offset : offset + size]
        elif address - offset == PRIVATE_APERTURE:
            place = self._stacks(lane)[offset : offset + size]
        else:
            place = self.memory.rest(address, size)
        if len(place) < size:
            raise out_of_bounds(address, size)
        return place


Step = Callable[[Wave], None]
Reader = Callable[[Wave, Lanes], list[int]]


def _constant(inst: Instruction, operand: int, width: int, is_float: bool) -> int:
    if operand == LITERAL:
        literal: int = inst.fields["literal"]
        if width == 64 and is_float:
            return literal << 32
        return signed(literal, 32) & ones(64) if width == 64 and "_I64" in inst.name else literal
    if operand in INLINE_INTEGERS:
        return INLINE_INTEGERS[operand] & ones(max(width, 32))
    if operand in INLINE_FLOATS:
        return BITS_OF[width if is_float or width == 64 else 32](INLINE_FLOATS[operand])
    if operand in APERTURES:
        return APERTURES[operand] & ones(width)
    if operand == RDNA_NULL:
        return 0
    raise EmulationError(f"operand {operand} is not modelled")


def _is_null(inst: Instruction, operand: int) -> bool:
    return operand == RDNA_NULL and not inst.is_gfx9


def scalar_reader(
    inst: Instruction, operand: int, width: int = 32, is_float: bool = False
) -> Callable[[Wave], int]:
    if operand == SCC:
        return lambda wave: wave.scc
    if operand >= 128 or _is_null(inst, operand):
        value = _constant(inst, operand, width, is_float)
        return lambda _: value
    if width <= 32:
        return lambda wave: wave.scalars[operand]
    return lambda wave: wave.scalars[operand] | wave.scalars[operand + 1] << 32


def scalar_writer(inst: Instruction, operand: int, width: int = 32) -> Callable[[Wave, int], None]:
    words = range(0 if _is_null(inst, operand) else (width + 31) // 32)

    def write(wave: Wave, value: int) -> None:
        for word in words:
            wave.scalars[operand + word] = value >> 32 * word & WORD

    return write


def reader(inst: Instruction, operand: int, width: int = 32, is_float: bool = False) -> Reader:
    if operand < FIRST_VGPR:
        read = scalar_reader(inst, operand, width, is_float)
        return lambda wave, lanes: [read(wave)] * len(lanes)
    if width <= 32:
        return lambda wave, lanes: wave.column(operand, lanes)
    return lambda wave, lanes: wave.wide_column(operand, width, lanes)


def mapped(read: Reader, change: Callable[[int], int]) -> Reader:
    return lambda wave, lanes: [*map(change, read(wave, lanes))]


def lane_count(inst: Instruction) -> int:
    return 64 if inst.is_gfx9 else 32


def m0(inst: Instruction) -> int:
    return GFX9_M0 if inst.is_gfx9 else RDNA_M0
