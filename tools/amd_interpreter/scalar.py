"""Scalar arithmetic and branches."""

from collections.abc import Callable

from . import semantics
from .decode import Instruction
from .wave import EXEC, VCC, Step, Wave, lane_count, m0, scalar_reader, scalar_writer


def prepare(inst: Instruction) -> Step:
    if inst.name.startswith("S_SET_GPR_IDX_"):
        return _set_indexing(inst)
    fields, size = inst.fields, inst.size
    run, named, assigned = semantics.scalar(inst.family, inst.name)
    constant, literal = fields.get("simm16", 0), fields.get("literal", 0)

    def source(field: str, name: str) -> Callable[[Wave], int]:
        if field not in fields:
            return lambda _: constant
        return scalar_reader(inst, fields[field], inst.widths[name], name in inst.floats)

    old, first, second = source("sdst", "d"), source("ssrc0", "s0"), source("ssrc1", "s1")
    # The manuals differ on which operand they call S0 here.
    if inst.encoding.startswith("SOPK") and ("CMPK" in inst.name or "SIMM16" in named):
        first = old
    write = scalar_writer(inst, fields["sdst"], inst.widths["d"]) if "D0" in assigned else None
    write_mask = scalar_writer(inst, EXEC, lane_count(inst)) if "EXEC" in assigned else None
    jumps = "PC" in assigned

    def step(wave: Wave) -> None:
        mask, vcc, here = wave.mask(EXEC), wave.mask(VCC), wave.pc - size
        operands = first(wave), second(wave), old(wave)
        result, scc, mask, pc = run(
            *operands, wave.scc, mask, vcc, not mask, not vcc, here, constant, literal
        )
        wave.scc = scc & 1
        if write_mask:
            write_mask(wave, mask)
        if write:
            write(wave, result)
        if jumps:
            wave.pc = pc

    return step


def _set_indexing(inst: Instruction) -> Step:
    def turn_off(wave: Wave) -> None:
        wave.indexed_operands = 0

    def turn_on(wave: Wave) -> None:
        wave.scalars[m0(inst)] = scalar_reader(inst, inst.fields["ssrc0"])(wave) & 0xFF
        wave.indexed_operands = inst.fields.get("ssrc1", wave.indexed_operands)

    return turn_off if inst.name.endswith("OFF") else turn_on
