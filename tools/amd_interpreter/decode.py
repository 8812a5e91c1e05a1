"""Machine code to instructions."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from tinygrad.renderer.amd import decode_inst

from .values import EmulationError

# The decoder does not know buffer_gl0_inv, buffer_gl1_inv and buffer_wbinvl1_vol.
CACHE_INVALIDATES = {("rdna3", 0xE0AC0000), ("rdna3", 0xE0B00000), ("cdna", 0xE0FC0000)}
LONGEST_BYTES = 16
# gfx90a's unfused multiply-adds, which the decoder lacks, have the fields of the fused ones. By the
# lowest bit of the opcode and the bits from there up: the name, and those bits of its twin.
UNFUSED = {
    (25, 0x16): ("V_MAC_F32", 0x3B),
    (16, 0xD116): ("V_MAC_F32", 0xD13B),
    (16, 0xD1C1): ("V_MAD_F32", 0xD1CB),
}


@dataclass(frozen=True)
class Instruction:
    """A register field holds an operand number, as in `wave`."""

    family: str
    name: str
    encoding: str
    size: int
    fields: dict[str, Any] = field(default_factory=dict)
    # By the names d, s0, s1 and s2.
    widths: dict[str, int] = field(default_factory=dict)
    floats: frozenset[str] = frozenset()

    @property
    def is_gfx9(self) -> bool:
        return self.family == "cdna"

    def first(self, *names: str) -> int:
        """Return a field whose name depends on the encoding."""
        return int(next(self.fields[name] for name in names if name in self.fields))


def decode(family: str, code: bytes) -> Instruction:
    """Decode the instruction at the start of `code`."""
    word = int.from_bytes(code[:4], "little")
    if (family, word) in CACHE_INVALIDATES:
        return Instruction(family, "BUFFER_INV", "MUBUF", 8)
    for (shift, opcode), (name, twin) in UNFUSED.items():
        if family == "cdna" and word >> shift == opcode:
            fused = word ^ (opcode ^ twin) << shift
            return replace(decode(family, fused.to_bytes(4, "little") + code[4:]), name=name)
    try:
        inst: Any = decode_inst(code.ljust(LONGEST_BYTES, b"\0"), family)
    except ValueError as error:
        raise EmulationError(str(error)) from error
    raw = {name: getattr(inst, name) for name, _ in inst._fields}
    fields = {name: getattr(value, "offset", value) for name, value in raw.items()}
    name = re.sub("_E(32|64)$", "", inst.op.name) if "op" in fields else "V_DUAL"
    operands = inst.canonical_operands.items()
    floats = frozenset(key for key, spec in operands if spec[0] and "_F" in spec[0].name)
    encoding, widths = type(inst).__name__, inst.canonical_op_bits
    return Instruction(family, name, encoding, inst.size(), fields, widths, floats)
