"""What each arithmetic instruction computes, as a Python function."""

import functools
import importlib
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .pseudocode import Modifiers, Translation
from .values import EmulationError

# For where the manual's text overflows a double, is informal or defines functions of its own. N is
# the width. The three steps of a division are modelled by their joint result.
OVERRIDES = {
    "LDEXP_F": "D0.fN = ldexp(S0.fN, S1.i32)",
    "RNDNE_F": "D0.fN = rint(S0.fN)",
    "FREXP_EXP_I32_F": "D0.i32 = frexp_exp(S0.fN)",
    "TRIG_PREOP_F": "D0.fN = trig_preop(S0.fN, S1[4 : 0])",
    "DIV_SCALE_F": "D0.fN = S0.fN; VCC = 0",
    "DIV_FMAS_F": "D0.fN = fma(S0.fN, S1.fN, S2.fN)",
    "DIV_FIXUP_F": "D0.fN = S2.fN / S1.fN",
    "MAD_F": "tmp.fN = S0.fN * S1.fN; D0.fN = tmp.fN + S2.fN",
    "MAC_F": "tmp.fN = S0.fN * S1.fN; D0.fN = tmp.fN + D0.fN",
    "MAD_LEGACY_U": "D0.u16 = S0.u16 * S1.u16 + S2.u16",
    "PERM_B": "D0.u32 = permute_bytes({ S0.u32, S1.u32 }, S2.u32)",
    **dict.fromkeys(("MIN_F", "MIN_NUM_F"), "D0.fN = fmin(S0.fN, S1.fN)"),
    **dict.fromkeys(("MAX_F", "MAX_NUM_F"), "D0.fN = fmax(S0.fN, S1.fN)"),
    **dict.fromkeys(("BREV_B", "BFREV_B"), "for i in 0 : N - 1 do D0[i] = S0[N - 1 - i] endfor"),
}

SCALAR_INPUTS = "S0", "S1", "D0", "SCC", "EXEC", "VCC", "EXECZ", "VCCZ", "PC", "SIMM16", "SIMM32"
VECTOR_INPUTS = "laneId", "S0", "S1", "S2", "D0", "VCC", "SIMM32"
Column = Iterable[int]


class Scalar(NamedTuple):
    """`run` takes `SCALAR_INPUTS`, and returns D0, SCC, EXEC and PC."""

    run: Callable[..., tuple[int, int, int, int]]
    named: set[str]
    assigned: set[str]


class Vector(NamedTuple):
    """`run` takes `VECTOR_INPUTS`, with a column for each of the first five.

    It returns the column of D0, and the mask of the lanes' carries or comparisons.
    """

    run: Callable[[Column, Column, Column, Column, Column, int, int], tuple[list[int], int]]
    named: set[str]


@functools.cache
def manual(family: str) -> dict[str, str]:
    table = importlib.import_module(f"tinygrad.runtime.autogen.amd.{family}.str_pcode").PCODE
    return {re.sub("_E(32|64)$", "", op.name): text for op, text in table.items()}


def _translate(family: str, name: str, modifiers: Modifiers, inputs: Iterable[str]) -> Translation:
    sized = re.fullmatch(r"[SV]_(\w+_[FBU])(16|32|64)", name)
    if sized and sized[1] in OVERRIDES:
        text = re.sub(r"(?<=f)N|\bN\b", sized[2], OVERRIDES[sized[1]])
    elif name in manual(family):
        text = manual(family)[name]
    else:
        raise EmulationError("it has no pseudocode")
    translation = Translation(text, modifiers)
    if unknown := translation.named - translation.assigned - {*inputs}:
        raise EmulationError(f"{', '.join(sorted(unknown))} is not modelled")
    return translation


def _define(translation: Translation, lines: list[str]) -> Callable[..., Any]:
    exec("\n".join(lines), translation.scope)  # noqa: S102 (the text comes from the pinned wheel)
    run: Callable[..., Any] = translation.scope["run"]
    return run


def _temporaries(translation: Translation, inputs: Iterable[str]) -> list[str]:
    return [f" {name} = 0" for name in sorted(translation.assigned - {*inputs})]


@functools.cache
def scalar(family: str, name: str) -> Scalar:
    body = _translate(family, name, Modifiers(), SCALAR_INPUTS)
    head = [f"def run({', '.join(SCALAR_INPUTS)}):", *_temporaries(body, SCALAR_INPUTS)]
    lines = [*head, *body.lines, " return D0, SCC, EXEC, PC"]
    return Scalar(_define(body, lines), body.named, body.assigned)


@functools.cache
def vector(family: str, name: str, modifiers: Modifiers) -> Vector:
    body = _translate(family, name, modifiers, VECTOR_INPUTS)
    compares = name.startswith("V_CMP")
    flag = "D0 & 1 << laneId" if compares else "D1 << laneId" if "D1" in body.assigned else ""
    lines = [
        "def run(lanes, S0s, S1s, S2s, D0s, VCC, SIMM32):",
        " results, flags = [], 0",
        *_temporaries(body, VECTOR_INPUTS),
        " for laneId, S0, S1, S2, D0 in zip(lanes, S0s, S1s, S2s, D0s):",
        *(" " + line for line in body.lines),
        f"  flags |= {flag}" if flag else "",
        "  results.append(D0)",
        f" return results, {'flags' if flag else 'VCC'}",
    ]
    return Vector(_define(body, lines), body.named)
