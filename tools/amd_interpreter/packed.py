"""The VOP3P encoding: two operations in one, or operands of mixed precision."""

import operator
import re

from . import semantics, vector
from .decode import Instruction
from .pseudocode import Modifiers
from .values import BITS_OF, FLOAT_OF, WORD, EmulationError, ones, signed
from .wave import FIRST_VGPR, INLINE_FLOATS, LITERAL, Reader, Step, Wave, mapped, reader


def prepare(inst: Instruction) -> Step:
    if "_MIX" in inst.name:
        return _mixed(inst)
    if match := re.fullmatch(r"V_PK_(\w+_[FIUB](16|32))", inst.name):
        return _pair(inst, f"V_{match[1]}", int(match[2]))
    if inst.name == "V_DOT4_I32_IU8":
        return _bytes_dot_product(inst)
    if inst.name.startswith("V_DOT"):
        return vector.prepare(inst)
    raise EmulationError("it is not modelled")


def _high_selection(inst: Instruction) -> int:
    return int(inst.fields["opsel_hi"] | inst.fields["opsel_hi2"] << 2)


def _pair(inst: Instruction, name: str, width: int) -> Step:
    """Run the unpacked instruction on each half."""
    fields, is_move = inst.fields, name == "V_MOV_B32"
    if name not in semantics.manual(inst.family):
        name = re.sub("(ADD|SUB)_", r"\1_NC_", name)
    run, named = semantics.vector(inst.family, name, Modifiers(bool(fields["clmp"])))

    def source(index: int, select: int, negate: int) -> Reader:
        operand = fields[f"src{index}"]
        bits = 32 if 128 <= operand <= LITERAL else 2 * width
        is_half = operand in INLINE_FLOATS and name.endswith("F16")
        whole = reader(inst, operand, 16 if is_half else bits, is_half)
        low, flip = width * (select >> index & 1), (negate >> index & 1) << width - 1
        return mapped(whole, lambda value: value >> low & ones(width) ^ flip)

    choices = (fields["opsel"], fields["neg"]), (_high_selection(inst), fields["neg_hi"])
    halves = [
        [source(n, *choice) if f"S{n}" in named else vector.unread for n in range(3)]
        for choice in choices
    ]
    if is_move:
        halves[1][0] = source(1, fields["opsel"], 0)

    def step(wave: Wave) -> None:
        lanes = wave.lanes()
        lows, highs = (
            run(lanes, a(wave, lanes), b(wave, lanes), c(wave, lanes), vector.ZEROS, 0, 0)[0]
            for a, b, c in halves
        )
        results = [low | high << width for low, high in zip(lows, highs, strict=True)]
        wave.write(fields["vdst"], 2 * width, lanes, results)

    return step


def _mixed(inst: Instruction) -> Step:
    fields = inst.fields
    run, _ = semantics.vector(inst.family, "V_FMA_F32", Modifiers(bool(fields["clmp"])))

    def source(index: int) -> Reader:
        operand, is_half = fields[f"src{index}"], _high_selection(inst) >> index & 1
        read = reader(inst, operand, 16 if is_half else 32, is_float=True)
        if is_half:
            low = (
                16 * (fields["opsel"] >> index & 1) if operand >= FIRST_VGPR or operand < 128 else 0
            )
            read = mapped(read, lambda value: BITS_OF[32](FLOAT_OF[16](value >> low & 0xFFFF)))
        clear, flip = ((fields[name] >> index & 1) << 31 for name in ("neg_hi", "neg"))
        return mapped(read, lambda value: value & ~clear ^ flip)

    a, b, c = map(source, range(3))
    is_narrow = inst.name.endswith("F16")
    low, bits = (16 * ("MIXHI" in inst.name), 16) if is_narrow else (0, 32)
    _, write = vector.part_of(fields["vdst"], low, bits, vector.PRESERVE)

    def step(wave: Wave) -> None:
        lanes = wave.lanes()
        results, _ = run(lanes, a(wave, lanes), b(wave, lanes), c(wave, lanes), vector.ZEROS, 0, 0)
        if is_narrow:
            results = [BITS_OF[16](FLOAT_OF[32](result & WORD)) for result in results]
        write(wave, lanes, results)

    return step


def _bytes_dot_product(inst: Instruction) -> Step:
    """The bits that elsewhere negate an operand here make it signed."""
    a, b, c = (reader(inst, inst.fields[f"src{index}"], 32) for index in range(3))
    signs = inst.fields["neg"]
    if inst.fields["clmp"]:
        raise EmulationError("its clamp is not modelled")

    def parts(word: int, is_signed: int) -> list[int]:
        return [signed(byte, 8) if is_signed else byte for byte in word.to_bytes(4, "little")]

    def step(wave: Wave) -> None:
        lanes = wave.lanes()
        results = [
            sum(map(operator.mul, parts(x, signs & 1), parts(y, signs & 2)), z) & WORD
            for x, y, z in zip(a(wave, lanes), b(wave, lanes), c(wave, lanes), strict=True)
        ]
        wave.write(inst.fields["vdst"], 32, lanes, results)

    return step
