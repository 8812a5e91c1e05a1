"""Vector arithmetic, in its plain, SDWA, DPP and dual encodings."""

import dataclasses
import itertools
import re
from collections.abc import Callable

from . import lanes as cross_lane
from . import semantics
from .decode import Instruction
from .pseudocode import Modifiers
from .values import WORD, ones, signed
from .wave import (
    EXEC,
    FIRST_VGPR,
    VCC,
    Lanes,
    Reader,
    Step,
    Wave,
    lane_count,
    mapped,
    reader,
    scalar_reader,
    scalar_writer,
)

Writer = Callable[[Wave, Lanes, list[int]], None]
ZEROS = itertools.repeat(0)
OUTPUT_SCALES = (1.0, 2.0, 4.0, 0.5)
# The first bit and the width of each SDWA selection.
SELECTIONS = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))
SIGN_EXTEND, PRESERVE = 1, 2
# gfx9's other 16-bit results clear the upper half of their register.
GFX9_KEEPS_UPPER_HALF = re.compile(r"V_((MAD|FMA|DIV_FIXUP|M..3)_[FIU]|(ADD|SUB)_I)16")


def unread(_wave: Wave, _lanes: Lanes) -> semantics.Column:
    return ZEROS


def prepare(inst: Instruction) -> Step:
    fields, name, size = inst.fields, inst.name, lane_count(inst)
    compares = name.startswith("V_CMP")
    scale = OUTPUT_SCALES[fields.get("omod", 0)]
    modifiers = Modifiers(bool(fields.get("clmp")) and not compares, scale)
    run, named = semantics.vector(inst.family, name.replace("CMPX", "CMP"), modifiers)
    first, second, third = (_source(inst, n) if f"S{n}" in named else unread for n in range(3))
    if "S2" in named and re.search("FMAMK|MADMK", name):
        second, third = unread, _source(inst, 1)
    old, write = (unread, None) if compares else _destination(inst)
    takes_mask = re.search("CNDMASK|_CO_CI_|ADDC_|SUBB", name)
    mask_in = scalar_reader(inst, fields.get("src2", VCC) if takes_mask else VCC, size)
    masks_out = [scalar_writer(inst, operand, size) for operand in _mask_results(inst)]
    choose = cross_lane.written_by_dpp(inst) if "DPP" in inst.encoding else Wave.lanes
    literal = fields.get("literal", 0)

    def step(wave: Wave) -> None:
        lanes = choose(wave)
        sources = first(wave, lanes), second(wave, lanes), third(wave, lanes)
        results, flags = run(lanes, *sources, old(wave, lanes), mask_in(wave), literal)
        if write:
            write(wave, lanes, results)
        flags &= wave.mask(EXEC)
        for write_mask in masks_out:
            write_mask(wave, flags)

    return step


def prepare_scalar(inst: Instruction) -> Step:
    """Prepare gfx12's V_S_ instructions, which read and write scalar registers."""
    modifiers = Modifiers(bool(inst.fields["clmp"]), OUTPUT_SCALES[inst.fields["omod"]])
    run, _ = semantics.vector(inst.family, inst.name, modifiers)
    read, write = _source(inst, 0), scalar_writer(inst, inst.fields["vdst"] % FIRST_VGPR)
    return lambda wave: write(wave, run([0], read(wave, [0]), ZEROS, ZEROS, ZEROS, 0, 0)[0][0])


def prepare_dual(inst: Instruction) -> Step:
    def half(letter: str) -> Step:
        names = {"vdst": f"vdst{letter}", "src0": f"src{letter}0", "vsrc1": f"vsrc{letter}1"}
        fields = {plain: inst.fields[own] for plain, own in names.items()}
        fields["literal"] = inst.fields.get("literal", 0)
        name = inst.fields[f"op{letter}"].name.replace("DUAL_", "")
        return prepare(dataclasses.replace(inst, name=name, encoding="VOP2", fields=fields))

    x, y, target = half("x"), half("y"), inst.fields["vdstx"]

    def step(wave: Wave) -> None:
        before = wave.registers[target]
        x(wave)
        after, wave.registers[target] = wave.registers[target], before
        y(wave)
        wave.registers[target] = after

    return step


def _mask_results(inst: Instruction) -> list[int]:
    fields = inst.fields
    if not inst.name.startswith("V_CMP"):
        return [fields.get("sdst", VCC)] if "sdst" in fields or "_CO_" in inst.name else []
    target = fields["sdst"] if fields.get("sd") else fields.get("vdst", VCC) % FIRST_VGPR
    if "CMPX" not in inst.name:
        return [target]
    return [target, EXEC] if inst.is_gfx9 else [EXEC]


def _half(inst: Instruction, operand: int, width: int, opsel_bit: int) -> tuple[int, int]:
    """Return the operand's register, and the bit at which its value starts."""
    if width != 16:
        return operand, 0
    if "opsel" in inst.fields:
        return operand, 16 * (inst.fields["opsel"] >> opsel_bit & 1)
    names_upper_half = not inst.is_gfx9 and operand >= FIRST_VGPR + 128
    return (operand - 128, 16) if names_upper_half else (operand, 0)


def _source(inst: Instruction, index: int) -> Reader:
    fields, width = inst.fields, inst.widths[f"s{index}"]
    names = [f"vsrc{index}", f"src{index}"]
    operand = inst.first(*names, "vsrc1" if index == 2 else names[0])
    if fields.get(f"s{index}"):
        operand -= FIRST_VGPR
    operand, start = _half(inst, operand, width, index)
    read = reader(inst, operand, width, f"s{index}" in inst.floats)
    if index == 0 and "DPP" in inst.encoding:
        read = cross_lane.read_by_dpp(inst, read)
    if start:
        read = mapped(read, lambda value: value >> start)
    if f"src{index}_sel" in fields:
        low, bits = SELECTIONS[fields[f"src{index}_sel"]]
        extends = fields[f"src{index}_sext"]
        read = mapped(
            read, lambda v: signed(v >> low, bits) & WORD if extends else v >> low & ones(bits)
        )
    clear, flip = (
        (fields.get(f"src{index}_{name}", 0) | fields.get(name, 0) >> index & 1) << width - 1
        for name in ("abs", "neg")
    )
    return mapped(read, lambda value: value & ~clear ^ flip) if clear or flip else read


def _destination(inst: Instruction) -> tuple[Reader, Writer]:
    fields, width = inst.fields, inst.widths["d"]
    register, low = _half(inst, fields["vdst"], width, 3)
    if "dst_sel" in fields:
        (low, bits), rest = SELECTIONS[fields["dst_sel"]], fields["dst_unused"]
        return part_of(register, low, min(bits, width), rest)
    if width == 16:
        keeps = not inst.is_gfx9 or ("opsel" in fields and GFX9_KEEPS_UPPER_HALF.match(inst.name))
        return part_of(register, low, 16, PRESERVE if keeps else 0)
    read = reader(inst, register, width)
    return read, lambda wave, lanes, values: wave.write(register, width, lanes, values)


def part_of(register: int, low: int, bits: int, rest: int) -> tuple[Reader, Writer]:
    """Access some bits of a register. A write clears the others, unless `rest` says more."""

    def read(wave: Wave, lanes: Lanes) -> list[int]:
        return [value >> low for value in wave.column(register, lanes)]

    def write(wave: Wave, lanes: Lanes, values: list[int]) -> None:
        kept = ~(ones(bits) << low) if rest == PRESERVE else 0
        parts = (signed(v, bits) if rest == SIGN_EXTEND else v & ones(bits) for v in values)
        pairs = zip(wave.column(register, lanes), parts, strict=True)
        wave.write(register, 32, lanes, [old & kept | part << low for old, part in pairs])

    return read, write
