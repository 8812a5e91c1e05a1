"""Numbers as the pseudocode sees them: Python's integers for bit patterns, and doubles."""

import math
import struct
from collections.abc import Callable

WORD = 0xFFFF_FFFF


class EmulationError(Exception):
    """The kernel faulted, or used something that is not modelled."""


def ones(width: int) -> int:
    return (1 << width) - 1


def signed(bits: int, width: int) -> int:
    """Read the low `width` bits as two's complement."""
    half = 1 << width - 1
    return (bits + half) % (2 * half) - half


def _codec(
    float_code: str, bits_code: str
) -> tuple[Callable[[int], float], Callable[[float], int]]:
    as_float, as_bits = struct.Struct(float_code), struct.Struct(bits_code)

    def decode(bits: int) -> float:
        value: float = as_float.unpack(as_bits.pack(bits))[0]
        return value

    def encode(value: float) -> int:
        try:
            bits: int = as_bits.unpack(as_float.pack(value))[0]
        except OverflowError:
            return encode(math.copysign(math.inf, value))
        return bits

    return decode, encode


_CODECS = {16: _codec("<e", "<H"), 32: _codec("<f", "<I"), 64: _codec("<d", "<Q")}
FLOAT_OF = {width: decode for width, (decode, _) in _CODECS.items()}
BITS_OF = {width: encode for width, (_, encode) in _CODECS.items()}
