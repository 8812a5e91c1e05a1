"""Moves between lanes, and between registers that are chosen at run time."""

from collections.abc import Callable

from .decode import Instruction
from .values import EmulationError
from .wave import (
    EXEC,
    FIRST_AGPR,
    FIRST_VGPR,
    Lanes,
    Reader,
    Step,
    Wave,
    lane_count,
    m0,
    reader,
    scalar_reader,
    scalar_writer,
)

ROW = 16
INDEXED_SOURCE, INDEXED_DESTINATION = 1, 8


def _dpp_source(inst: Instruction, lane: int) -> int | None:
    """Return the lane whose first operand `lane` is given, if there is one."""
    if "dpp" not in inst.fields:
        return lane & ~7 | int(inst.fields[f"lane_sel_{lane & 7}"])
    control: int = inst.fields["dpp"]
    row, place, count = lane - lane % ROW, lane % ROW, control % ROW
    if control < 0x100:
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    within_row = {0x100: place + count, 0x110: place - count, 0x120: (place - count) % ROW}
    within_row |= {0x150: count, 0x160: place ^ count}
    if (source := within_row.get(control - count)) is not None:
        return row + source if 0 <= source < ROW else None
    across = {0x130: lane + 1, 0x134: (lane + 1) % 64, 0x138: lane - 1, 0x13C: (lane - 1) % 64}
    across |= {0x140: lane ^ 15, 0x141: lane ^ 7, 0x142: row - 1, 0x143: 31 if lane > 31 else -1}
    if control not in across:
        raise EmulationError(f"the DPP control {control:#x} is not modelled")
    return across[control] if 0 <= across[control] < 64 else None


def _readable(inst: Instruction) -> Callable[[Wave, int], int | None]:
    sources = [_dpp_source(inst, lane) for lane in range(lane_count(inst))]

    def source_of(wave: Wave, lane: int) -> int | None:
        source = sources[lane]
        is_readable = source is not None and (
            inst.fields.get("fi") or wave.mask(EXEC) >> source & 1
        )
        return source if is_readable else None

    return source_of


def written_by_dpp(inst: Instruction) -> Callable[[Wave], Lanes]:
    fields, source_of = inst.fields, _readable(inst)
    rows, banks = fields.get("row_mask", 15), fields.get("bank_mask", 15)
    return lambda wave: [
        lane
        for lane in wave.lanes()
        if rows >> lane // ROW & banks >> lane % ROW // 4 & 1
        and (fields.get("bc", 1) or source_of(wave, lane) is not None)
    ]


def read_by_dpp(inst: Instruction, read: Reader) -> Reader:
    source_of = _readable(inst)

    def moved(wave: Wave, lanes: Lanes) -> list[int]:
        values = read(wave, range(wave.size))
        return [0 if (at := source_of(wave, lane)) is None else values[at] for lane in lanes]

    return moved


def _read_lane(inst: Instruction) -> Step:
    fields = inst.fields
    write = scalar_writer(inst, fields["vdst"] % FIRST_VGPR)
    chosen = None if "FIRST" in inst.name else scalar_reader(inst, fields["src1"])

    def step(wave: Wave) -> None:
        lane = chosen(wave) % wave.size if chosen else next(iter(wave.lanes()), 0)
        write(wave, wave.registers[fields["src0"]][lane])

    return step


def _write_lane(inst: Instruction) -> Step:
    value, lane = (scalar_reader(inst, inst.fields[name]) for name in ("src0", "src1"))
    return lambda wave: wave.write(inst.fields["vdst"], 32, [lane(wave) % wave.size], [value(wave)])


def _gather(target: int, source: int, sources: Callable[[Wave, Lanes], list[int]]) -> Step:
    """A lane that is not running gives zero."""

    def step(wave: Wave) -> None:
        lanes, mask, row = wave.lanes(), wave.mask(EXEC), wave.registers[source]
        values = [row[lane] * (mask >> lane & 1) for lane in sources(wave, lanes)]
        wave.write(target, 32, lanes, values)

    return step


def _addressed_lanes(inst: Instruction) -> Callable[[Wave, Lanes], list[int]]:
    address, offset = inst.fields["addr"], inst.fields["offset0"] + 256 * inst.fields["offset1"]
    return lambda wave, lanes: [
        (at + offset) // 4 % wave.size for at in wave.column(address, lanes)
    ]


def _backward_permute(inst: Instruction) -> Step:
    return _gather(inst.fields["vdst"], inst.fields["data0"], _addressed_lanes(inst))


def _forward_permute(inst: Instruction) -> Step:
    targets = _addressed_lanes(inst)

    def step(wave: Wave) -> None:
        lanes = wave.lanes()
        sent = dict(
            zip(targets(wave, lanes), wave.column(inst.fields["data0"], lanes), strict=True)
        )
        wave.write(inst.fields["vdst"], 32, lanes, [sent.get(lane, 0) for lane in lanes])

    return step


def _swizzle(inst: Instruction) -> Step:
    pattern: int = inst.fields["offset0"] + 256 * inst.fields["offset1"]
    if pattern >= 0xC000:
        raise EmulationError("its rotating and FFT modes are not modelled")

    def source(lane: int) -> int:
        if pattern >> 15:
            return lane & ~3 | pattern >> 2 * (lane & 3) & 3
        return lane & 32 | (lane & pattern | pattern >> 5) & 31 ^ pattern >> 10

    return _gather(inst.fields["vdst"], inst.fields["addr"], lambda _, lanes: [*map(source, lanes)])


def _permute_rows(inst: Instruction) -> Step:
    fields, other_row = inst.fields, ROW * ("X16" in inst.name)
    low, high = (scalar_reader(inst, fields[name]) for name in ("src1", "src2"))
    reads_idle, writes_zero = fields["opsel"] & 1, fields["opsel"] & 2

    def step(wave: Wave) -> None:
        choices, mask, row = (
            low(wave) | high(wave) << 32,
            wave.mask(EXEC),
            wave.registers[fields["src0"]],
        )
        values = {}
        for lane in wave.lanes():
            source = lane & ROW ^ other_row | choices >> 4 * (lane % ROW) & 15
            if reads_idle or mask >> source & 1:
                values[lane] = row[source]
            elif writes_zero:
                values[lane] = 0
        wave.write(fields["vdst"], 32, [*values], [*values.values()])

    return step


def _move(inst: Instruction) -> Step:
    """A copy of one register, where either number may be an accumulator's or have M0 added."""
    name, source, target = inst.name, inst.fields["src0"], inst.fields["vdst"]
    if name.startswith(("V_ACCVGPR_READ", "V_ACCVGPR_MOV")):
        source += FIRST_AGPR - FIRST_VGPR
    if name.startswith(("V_ACCVGPR_WRITE", "V_ACCVGPR_MOV")):
        target += FIRST_AGPR - FIRST_VGPR
    always = {"V_MOVRELS_B32": INDEXED_SOURCE, "V_MOVRELD_B32": INDEXED_DESTINATION}.get(name, 0)
    read = reader(inst, source)

    def step(wave: Wave) -> None:
        lanes, indexed = wave.lanes(), always | wave.indexed_operands
        if not indexed:
            wave.write(target, 32, lanes, read(wave, lanes))
            return
        # Past the last register, the hardware reads the first and writes nothing.
        index = wave.scalars[m0(inst)]
        if indexed & INDEXED_SOURCE:
            values = wave.column(
                source + index if source + index < FIRST_AGPR else FIRST_VGPR, lanes
            )
        else:
            values = read(wave, lanes)
        if (chosen := target + (index if indexed & INDEXED_DESTINATION else 0)) < FIRST_AGPR:
            wave.write(chosen, 32, lanes, values)

    return step


def _swap(inst: Instruction) -> Step:
    first, second = inst.fields["vdst"], inst.fields["src0"]

    def step(wave: Wave) -> None:
        lanes = wave.lanes()
        kept = wave.column(first, lanes)
        wave.write(first, 32, lanes, wave.column(second, lanes))
        wave.write(second, 32, lanes, kept)

    return step


MOVES = "MOV_B32", "MOVRELS_B32", "MOVRELD_B32", "ACCVGPR_READ", "ACCVGPR_WRITE", "ACCVGPR_MOV_B32"
PREPARERS: dict[str, Callable[[Instruction], Step]] = {
    **{f"V_{name}": _move for name in MOVES},
    "V_READLANE_B32": _read_lane,
    "V_READFIRSTLANE_B32": _read_lane,
    "V_WRITELANE_B32": _write_lane,
    "V_PERMLANE16_B32": _permute_rows,
    "V_PERMLANEX16_B32": _permute_rows,
    "V_SWAP_B32": _swap,
    "DS_BPERMUTE_B32": _backward_permute,
    "DS_PERMUTE_B32": _forward_permute,
    "DS_SWIZZLE_B32": _swizzle,
}
