"""The functions that the manuals' pseudocode calls without defining them."""

import ctypes
import functools
import math
import re
from collections.abc import Callable
from typing import Any

from .values import BITS_OF, FLOAT_OF, EmulationError, ones, signed

Function = Callable[..., Any]
DOUBLE, SINGLE = ctypes.c_double, ctypes.c_float


def libm(name: str, result: type[Any], *parameters: type[Any]) -> Function:
    """Bind a C math function, which gives infinity or NaN where Python's would raise."""
    return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.CDLL("libm.so.6")))


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def minimum(a: float, b: float) -> float:
    """Ignore a NaN, and put -0 below +0."""
    return b if math.isnan(a) or b < a or (a == b and math.copysign(1, b) < 0) else a


def maximum(a: float, b: float) -> float:
    return b if math.isnan(a) or b > a or (a == b and math.copysign(1, b) > 0) else a


def permute_bytes(data: int, selectors: int) -> int:
    choices = [*data.to_bytes(8, "little"), *(255 * (data >> n & 1) for n in (15, 31, 47, 63)), 0]
    chosen = [choices[n] if n < len(choices) else 255 for n in selectors.to_bytes(4, "little")]
    return int.from_bytes(bytes(chosen), "little")


@functools.cache
def two_over_pi() -> int:
    """Return 2/pi with 1300 fraction bits, by Machin's formula."""
    one = 1 << 1400

    def arccot(x: int) -> int:
        terms = (one // x ** (2 * k + 1) // (2 * k + 1) * (-1) ** k for k in range(310))
        return sum(terms)

    return (one << 1301) // (16 * arccot(5) - 4 * arccot(239))


def trig_preop(x: float, segment: int) -> float:
    """Return the 53-bit piece of 2/pi that double-precision range reduction asks for."""
    exponent = BITS_OF[64](x) >> 52 & 0x7FF
    shift = 53 * segment + max(exponent - 1077, 0)
    piece = two_over_pi() << shift >> 1300 - 53 & ones(53)
    return math.ldexp(piece, -53 - shift + (128 if exponent >= 1968 else 0))


# A name that ends in a width is chosen by its first argument.
FLOAT_RESULTS: dict[str, Function] = {
    **{
        n: libm(n, DOUBLE, DOUBLE) for n in ("floor", "trunc", "rint", "sqrt", "log2", "sin", "cos")
    },
    "pow": libm("pow", DOUBLE, DOUBLE, DOUBLE),
    "ldexp": libm("ldexp", DOUBLE, DOUBLE, ctypes.c_int),
    "fma32": libm("fmaf", SINGLE, SINGLE, SINGLE, SINGLE),
    **dict.fromkeys(("fma16", "fma64"), libm("fma", DOUBLE, DOUBLE, DOUBLE, DOUBLE)),
    "fmin": minimum,
    "fmax": maximum,
    "mantissa": lambda x: math.frexp(x)[0],
    "trig_preop": trig_preop,
}
INTEGER_RESULTS: dict[str, Function] = {
    "exponent16": lambda x: BITS_OF[16](x) >> 10 & 0x1F,
    "exponent32": lambda x: BITS_OF[32](x) >> 23 & 0xFF,
    "exponent64": lambda x: BITS_OF[64](x) >> 52 & 0x7FF,
    "frexp_exp": lambda x: math.frexp(x)[1],
    "sign": lambda x: math.copysign(1, x) < 0,
    "isNAN": math.isnan,
    "isQuietNAN": math.isnan,
    "isSignalNAN": lambda _: False,
    "signext": lambda x: x,
    "signext_from_bit": lambda x, width: signed(x, width) if width else 0,
    "permute_bytes": permute_bytes,
}


def find(name: str, kind: str, width: int) -> tuple[Function, str, int]:
    """Return the function for a first argument of this type, and the type of its result."""
    for known in (name, f"{name}{width}"):
        if known in FLOAT_RESULTS:
            return FLOAT_RESULTS[known], "f", width
        if known in INTEGER_RESULTS:
            return INTEGER_RESULTS[known], "i", 64
    if name == "abs":
        return abs, kind, width
    if match := re.fullmatch(r"v_(min|max)3?(?:_num)?_([fiu])(\d+)", name):
        pick: Function = minimum if match[1] == "min" else maximum
        return lambda *values: functools.reduce(pick, values), match[2], int(match[3])
    if match := re.fullmatch(r"[fiu]\d+_to_([fiu])(\d+)", name):
        return _conversion(match[1], int(match[2])), match[1], int(match[2])
    raise EmulationError(f"the function {name} is not modelled")


def limits(kind: str, width: int) -> tuple[int, int]:
    """Return what clamping keeps a result between."""
    if kind == "f":
        return 0, 1
    return (-(1 << width - 1), ones(width - 1)) if kind == "i" else (0, ones(width))


def _conversion(kind: str, width: int) -> Function:
    if kind == "f":
        return lambda x: FLOAT_OF[width](BITS_OF[width](x))
    low, high = limits(kind, width)
    return lambda x: 0 if math.isnan(x) else int(min(max(x, low), high))
