"""Runs the waves of one block."""

import enum
import re
from typing import NamedTuple

from . import access, lanes, packed, scalar, vector
from .decode import LONGEST_BYTES, Instruction, decode
from .values import EmulationError
from .wave import Step, Wave

# Waves take turns, so that one may wait for another.
TURN_INSTRUCTIONS = 400
BLOCK_INSTRUCTIONS = 5_000_000

NO_EFFECT = re.compile(
    r"S_(NOP|WAIT|DELAY_ALU|CLAUSE|SENDMSG$|SET_INST_PREFETCH|SETPRIO|SLEEP|BARRIER_SIGNAL$|DCACHE)"
    r"|(BUFFER|GLOBAL)_(INV|WB)|V_NOP"
)


class Stop(enum.Enum):
    TURN = enum.auto()
    BARRIER = enum.auto()
    END = enum.auto()


STOPS = {"S_ENDPGM": Stop.END, "S_BARRIER": Stop.BARRIER, "S_BARRIER_WAIT": Stop.BARRIER}


class Prepared(NamedTuple):
    name: str
    size: int
    step: Step | None
    stop: Stop | None


def _prepare(inst: Instruction) -> Step | None:
    encoding = inst.encoding
    if inst.name in STOPS or NO_EFFECT.match(inst.name):
        return None
    if inst.name in lanes.PREPARERS and not re.search("DPP|SDWA", encoding):
        return lanes.PREPARERS[inst.name](inst)
    if encoding.startswith("SOP"):
        return scalar.prepare(inst)
    if inst.name.startswith("V_S_"):
        return vector.prepare_scalar(inst)
    if encoding.startswith("VOPD"):
        return vector.prepare_dual(inst)
    if encoding.startswith("VOP3P"):
        return packed.prepare(inst)
    if encoding.startswith("VOP"):
        return vector.prepare(inst)
    return access.prepare(inst)


# By instruction set and encoding, since kernels repeat each other's instructions. The length of an
# instruction follows from its start, so no encoding starts with another.
_KNOWN: dict[tuple[str, bytes], Prepared] = {}


class Program:
    """The instructions of a loaded code object, each prepared when it is first reached."""

    def __init__(self, family: str, load_address: int) -> None:
        self._family, self._load_address = family, load_address
        self._by_address: dict[int, Prepared] = {}

    def run_block(self, waves: list[Wave]) -> None:
        running, waiting = waves, list[Wave]()
        for _ in range(BLOCK_INSTRUCTIONS // TURN_INSTRUCTIONS // len(waves) + 1):
            stops = [(wave, self._take_turn(wave)) for wave in running]
            waiting += [wave for wave, stop in stops if stop is Stop.BARRIER]
            running = [wave for wave, stop in stops if stop is Stop.TURN]
            if not running:
                running, waiting = waiting, []
            if not running:
                return
        raise EmulationError("a block ran for too long, and may be in a deadlock")

    def _take_turn(self, wave: Wave) -> Stop:
        known, here, name = self._by_address, wave.pc, ""
        try:
            for _ in range(TURN_INSTRUCTIONS):
                here, name = wave.pc, "the instruction"
                name, size, step, stop = known.get(here) or self._fetch(wave)
                wave.pc = here + size
                if step:
                    step(wave)
                elif stop:
                    return stop
        except EmulationError as error:
            raise EmulationError(f"{name} at {here - self._load_address:#x}: {error}") from error
        return Stop.TURN

    def _fetch(self, wave: Wave) -> Prepared:
        code = bytes(wave.memory.rest(wave.pc, LONGEST_BYTES))
        if not code:
            raise EmulationError("it is outside the code object")
        keys = ((self._family, code[:size]) for size in range(4, LONGEST_BYTES + 1, 4))
        if not (prepared := next(filter(None, map(_KNOWN.get, keys)), None)):
            inst = decode(self._family, code)
            try:
                prepared = Prepared(inst.name, inst.size, _prepare(inst), STOPS.get(inst.name))
            except EmulationError as error:
                raise EmulationError(f"{inst.name}: {error}") from error
            _KNOWN[self._family, code[: inst.size]] = prepared
        self._by_address[wave.pc] = prepared
        return prepared
