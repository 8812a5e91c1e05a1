"""Loads, stores and atomics."""

import operator
import re
from collections.abc import Callable
from typing import Any

from . import functions, vector
from .decode import Instruction
from .memory import PRIVATE_APERTURE, SHARED_APERTURE, out_of_bounds
from .values import BITS_OF, FLOAT_OF, WORD, EmulationError, ones, signed
from .wave import (
    FIRST_AGPR,
    FIRST_VGPR,
    RDNA_NULL,
    Lanes,
    Reader,
    Step,
    Wave,
    reader,
    scalar_reader,
    scalar_writer,
)

SPACES = "(S|DS|GLOBAL|FLAT|SCRATCH|BUFFER)"
TRANSFER = re.compile(rf"{SPACES}_(LOAD|READ|STORE|WRITE)(2|_2ADDR)?(ST64|_STRIDE64)?_([A-Z]+\d*)")
ATOMIC = re.compile(
    r"(DS|GLOBAL|FLAT)_(?:ATOMIC_)?([A-Z]+)(?:_NUM)?(_RTN)?(?:_([UIBF])(32|64))?(_X2)?"
)
GFX9_TYPES = {"UBYTE": "U8", "SBYTE": "I8", "BYTE": "B8", "USHORT": "U16", "SSHORT": "I16"}
GFX9_TYPES |= {"SHORT": "B16", "DWORD": "B32"} | {f"DWORDX{n}": f"B{32 * n}" for n in range(2, 17)}
GFX9_NO_BASE = 127
ATOMIC_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "INC": lambda old, limit: 0 if old >= limit else old + 1,
    "DEC": lambda old, limit: limit if old == 0 or old > limit else old - 1,
    **dict.fromkeys(("MIN", "UMIN", "SMIN"), functions.minimum),
    **dict.fromkeys(("MAX", "UMAX", "SMAX"), functions.maximum),
    **dict.fromkeys(("SWAP", "WRXCHG", "STOREXCHG"), lambda _, new: new),
}


def prepare(inst: Instruction) -> Step:
    if match := TRANSFER.fullmatch(re.sub("_D16(_HI)?", "", inst.name)):
        space, verb, paired, strided, suffix = match.groups()
        suffix = GFX9_TYPES.get(suffix, suffix)
        width, is_signed = int(suffix[1:]), suffix[0] == "I"
        if space == "S":
            return _scalar_load(inst, width, is_signed)
        stride = width // 8 * (64 if strided else 1)
        offsets = [inst.fields[f"offset{n}"] * stride for n in (0, 1)] if paired else [None]
        addresses = [_addresses(inst, offset) for offset in offsets]
        if verb in ("LOAD", "READ"):
            return _load(inst, addresses, width, is_signed)
        return _store(inst, addresses, width)
    if match := ATOMIC.fullmatch(inst.name):
        return _atomic(inst, match)
    raise EmulationError("it is not modelled")


def _data(inst: Instruction, *names: str) -> int:
    return inst.first(*names) + (FIRST_AGPR - FIRST_VGPR if inst.fields.get("acc") else 0)


def _addresses(inst: Instruction, shared_offset: int | None = None) -> Reader:
    """Return the generic address of each lane's access."""
    fields, encoding = inst.fields, inst.encoding
    # The operand 128 is the constant zero.
    base, index, aperture, scale = 128, inst.first("vaddr", "addr"), 0, 1
    if encoding == "DS":
        offset = fields["offset0"] + 256 * fields["offset1"]
        offset, aperture = offset if shared_offset is None else shared_offset, SHARED_APERTURE
    elif encoding == "MUBUF":
        # Only the stack, whose scalar offsets count the bytes of a whole wave.
        if fields["idxen"] or fields["srsrc"] != 0:
            raise EmulationError("buffers other than the stack are not modelled")
        base, offset, aperture, scale = fields["soffset"], fields["offset"], PRIVATE_APERTURE, 64
        index = index if fields["offen"] else 128
    else:
        offset = (
            signed(fields["ioffset"], 24) if "ioffset" in fields else signed(fields["offset"], 13)
        )
        if "FLAT" not in encoding and fields["saddr"] != (
            GFX9_NO_BASE if inst.is_gfx9 else RDNA_NULL
        ):
            base = fields["saddr"]
        if "SCRATCH" in encoding:
            index, aperture = index if fields["sve"] else 128, PRIVATE_APERTURE
    read_base = scalar_reader(inst, base, 32 if aperture else 64)
    read_index = reader(inst, index, 32 if aperture or base != 128 else 64)
    wrap = WORD if aperture else ones(64)

    def addresses(wave: Wave, lanes: Lanes) -> list[int]:
        start = read_base(wave) // scale + offset
        return [aperture | start + index & wrap for index in read_index(wave, lanes)]

    return addresses


def _scalar_load(inst: Instruction, width: int, is_signed: bool) -> Step:
    fields, size = inst.fields, width // 8
    offset = signed(fields["ioffset"], 24) if "ioffset" in fields else signed(fields["offset"], 21)
    extra = fields["soffset"] if fields.get("soffset_en", 1) else 128
    if not fields.get("imm", 1):
        offset, extra = 0, offset
    read_base, read_extra = scalar_reader(inst, fields["sbase"], 64), scalar_reader(inst, extra)
    write = scalar_writer(inst, fields["sdata"], width)

    def step(wave: Wave) -> None:
        address = read_base(wave) + read_extra(wave) + offset & ones(64) & -min(size, 4)
        # LLVM rounds these loads up to the next size that exists, and ignores the excess.
        if not (place := wave.memory.rest(address, size)):
            raise out_of_bounds(address, size)
        write(wave, int.from_bytes(place, "little", signed=is_signed))

    return step


def _load(inst: Instruction, addresses: list[Reader], width: int, is_signed: bool) -> Step:
    target, size = _data(inst, "vdst", "vdata"), width // 8
    _, write_half = vector.part_of(target, 16 * ("D16_HI" in inst.name), 16, vector.PRESERVE)
    is_half = "D16" in inst.name

    def step(wave: Wave) -> None:
        lanes, locate = wave.lanes(), wave.locate
        for part, places in enumerate([read(wave, lanes) for read in addresses]):
            values = [
                int.from_bytes(locate(address, size, lane), "little", signed=is_signed)
                for lane, address in zip(lanes, places, strict=True)
            ]
            if is_half:
                write_half(wave, lanes, values)
            else:
                wave.write(target + part * width // 32, width, lanes, values)

    return step


def _store(inst: Instruction, addresses: list[Reader], width: int) -> Step:
    names = ("data", "vdata", "vsrc", "data0"), ("data1",)
    sources = [reader(inst, _data(inst, *names[part]), width) for part in range(len(addresses))]
    size, low, mask = width // 8, 16 * ("D16_HI" in inst.name), ones(width)

    def step(wave: Wave) -> None:
        lanes, locate = wave.lanes(), wave.locate
        for places, values in zip(addresses, sources, strict=True):
            for lane, address, value in zip(
                lanes, places(wave, lanes), values(wave, lanes), strict=True
            ):
                locate(address, size, lane)[:] = (value >> low & mask).to_bytes(size, "little")

    return step


def _update(verb: str, kind: str, width: int) -> Callable[[int, int, int], int]:
    """Return the new value as a function of the old one and two operands."""
    if verb in ("CMPSWAP", "CMPSTORE"):
        return lambda old, new, expected: new if old == expected else old
    if verb == "CMPST":
        return lambda old, expected, new: new if old == expected else old
    if verb not in ATOMIC_OPERATIONS:
        raise EmulationError("it is not modelled")
    operation = ATOMIC_OPERATIONS[verb]
    if kind == "F":
        return lambda old, new, _: BITS_OF[width](operation(*map(FLOAT_OF[width], (old, new))))
    if kind == "I" or verb in ("SMIN", "SMAX"):
        return lambda old, new, _: operation(signed(old, width), signed(new, width)) & ones(width)
    return lambda old, new, _: operation(old, new) & ones(width)


def _atomic(inst: Instruction, match: re.Match[str]) -> Step:
    fields, (space, verb, returning, kind, digits, doubled) = inst.fields, match.groups()
    width = int(digits or (64 if doubled else 32))
    update, addresses, size = _update(verb, kind, width), _addresses(inst), width // 8
    data = _data(inst, "data", "vsrc", "data0")
    more = _data(inst, "data1") if space == "DS" else data + width // 32
    first, second = reader(inst, data, width), reader(inst, more, width)
    returns = returning or fields.get("glc") or fields.get("sc0") or fields.get("th", 0) & 1

    def step(wave: Wave) -> None:
        lanes, olds = wave.lanes(), []
        columns = (read(wave, lanes) for read in (addresses, first, second))
        for lane, address, a, b in zip(lanes, *columns, strict=True):
            if address % size or address >> 32 == PRIVATE_APERTURE >> 32 and width == 64:
                raise EmulationError(f"the hardware has no atomic at {address:#x}")
            place = wave.locate(address, size, lane)
            olds.append(int.from_bytes(place, "little"))
            place[:] = update(olds[-1], a, b).to_bytes(size, "little")
        if returns:
            wave.write(_data(inst, "vdst"), width, lanes, olds)

    return step
