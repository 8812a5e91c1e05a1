"""Numbers, structs and vectors take their parameter's type, or are refused."""

import ctypes
import math
import struct
from fractions import Fraction

import numpy as np
import pytest

import anywarp

TYPES = {
    "bool": np.bool_,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "int": np.int32,
    "unsigned": np.uint32,
    "long": np.int64,
    "unsigned long": np.uint64,
    "__half": np.float16,
    "float": np.float32,
    "double": np.float64,
}
INTEGERS = [name for name, dtype in TYPES.items() if issubclass(dtype, np.integer)]
RECORD = np.dtype([("tag", "i1"), ("weight", "f8"), ("cells", "i2", 2)], align=True)
OTHERS = ["Record", "float3", "complex<float>", "__int128"]


@pytest.fixture(scope="module")
def module():
    return anywarp.Module(
        r"""
        #include <cuda_fp16.h>
        #include <cupy/complex.cuh>
        struct Record { char tag; double weight; short cells[2]; };
        struct Span { float *data; int len; };
        template <class T> __global__ void echo(T value, void *to) { *(T *)to = value; }
        __global__ void last(Span span) { span.data[span.len - 1] = 7; }
        """,
        name_expressions=[f"echo<{name}>" for name in [*TYPES, *OTHERS]],
    )


def echo(module, name, value, dtype=None):
    to = np.zeros(1, dtype or TYPES[name])
    module.kernel(f"echo<{name}>")(1, 1, (value, to))
    return to[0]


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_fits_exactly_its_range(module, name):
    limits = np.iinfo(TYPES[name])
    for value in (limits.min, limits.max, np.int64(5), np.uint8(5), True, np.True_):
        assert echo(module, name, value) == value
    for value in (limits.min - 1, limits.max + 1, 10**5000, -(2**127)):
        with pytest.raises(ValueError, match=r"\(`value`\).*out of the range"):
            echo(module, name, value)
    for value in (2.0, np.float32(2), "2", None, np.zeros(2, int)):
        with pytest.raises(TypeError, match=r"\(`value`\).*it takes an integer"):
            echo(module, name, value)


def test_bool_and_128_bits(module):
    assert [echo(module, "bool", it) for it in (True, np.False_, 1)] == [True, False, True]
    with pytest.raises(ValueError, match="2 is out of the range of bool"):
        echo(module, "bool", 2)
    wide = echo(module, "__int128", -(2**127) + 1, "V16").tobytes()
    assert int.from_bytes(wide, "little", signed=True) == -(2**127) + 1


@pytest.mark.parametrize("name", ["__half", "float", "double"])
def test_a_real_number_is_rounded_once(module, name):
    dtype = TYPES[name]
    # Rounded to float first, the last would be a tie in half.
    for value in (0.1, 3, -0.0, math.inf, np.float32(0.1), np.int8(3), 1 + 2**-11 + 2**-40):
        assert echo(module, name, value).tobytes() == dtype(value).tobytes()
    assert math.isnan(echo(module, name, math.nan))
    assert echo(module, name, Fraction(1, 4)) == 0.25
    for value in (1j, np.complex64(1j), "1", None, np.zeros(2, np.float32)):
        with pytest.raises(TypeError, match=r"\(`value`\)"):
            echo(module, name, value)


@pytest.mark.parametrize(
    ("name", "value"), [("float", 1e39), ("float", 1e-50), ("__half", 65520), ("double", 2**1024)]
)
def test_a_number_that_would_become_infinite_or_zero_is_refused(module, name, value):
    with pytest.raises(ValueError, match=r"\(`value`\).*out of the range"):
        echo(module, name, value)


def test_a_struct_by_value(module):
    class Record(ctypes.Structure):
        _fields_ = (("a", ctypes.c_int8), ("b", ctypes.c_double), ("c", ctypes.c_int16 * 2))

    expected = np.array([(1, 2.5, (3, 4))], RECORD)
    for value in (
        (1, 2.5, [3, 4]),
        {"weight": 2.5, "tag": 1, "cells": np.array([3, 4], np.int16)},
        expected,
        expected[0],
        Record(1, 2.5, (3, 4)),
        struct.pack("bd2h4x", 1, 2.5, 3, 4),
    ):
        assert echo(module, "Record", value, RECORD) == expected[0]
    for value, error, problem in [
        ((1, 2.5), ValueError, "got 2 values; it takes 3"),
        ((1, 2.5, (3, 2**15)), ValueError, "in the field `cells`, in element 1, 32768 is out"),
        ({"tag": 1, "weigth": 2, "cells": (3, 4)}, ValueError, "`weight` is missing"),
        (b"short", ValueError, "got 5 bytes; it takes 24"),
        (expected.astype(RECORD.newbyteorder(">")), ValueError, "byte-swapped"),
        (3, TypeError, "got int"),
    ]:
        with pytest.raises(error, match=rf"\(`value`\).*{problem}"):
            echo(module, "Record", value, RECORD)


def test_vectors_and_complex_numbers(module):
    for value in ((1, 2, 3), np.array([1, 2, 3], np.float32)):
        assert echo(module, "float3", value, "3f4").tolist() == [1, 2, 3]
    with pytest.raises(TypeError, match="got a value of int32"):
        echo(module, "float3", np.array([1, 2, 3], np.int32), "3f4")
    for value in (1 + 2j, np.complex64(1 + 2j), np.complex128(1 + 2j)):
        assert echo(module, "complex<float>", value, np.complex64) == 1 + 2j


def test_a_pointer_in_a_struct_takes_an_array(module):
    x = np.zeros(3, np.float32)
    module.kernel("last")(1, 1, ((x, 3),))
    assert x.tolist() == [0, 0, 7]
    with pytest.raises(TypeError, match=r"`span`.*in the field `data`, got an array of float64"):
        module.kernel("last")(1, 1, ((np.zeros(3), 3),))


@pytest.mark.parametrize(
    ("grid", "block", "args", "error", "problem"),
    [
        (1, 1, (1,), TypeError, r"`saxpy\(int n, .*takes 4 arguments, but got 1"),
        (1, 1, np.zeros(4), TypeError, "args is a tuple"),
        ((1.5,), 1, None, TypeError, "grid takes integers"),
        (-1, 1, None, ValueError, "grid has the size -1"),
        (0, 1, None, ValueError, "at least 1"),
        (1, (1, 1, 1, 1), None, ValueError, "block has 1 to 3 sizes"),
        (1, [64, 32], None, ValueError, "at most 1024 threads"),
    ],
)
def test_a_bad_launch(common, grid, block, args, error, problem):
    with pytest.raises(error, match=problem):
        common.kernel("saxpy")(grid, block, (0, 0, None, None) if args is None else args)
