"""affine.cu, binary.cu, cast.cu, fill.cu, ternary.cu and unary.cu.

Most have a path for contiguous arrays and one for strided ones, so each also runs transposed.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from corpora.harness import Array
from corpora.sets.candle.kernel import (
    TYPE,
    Checks,
    Kernel,
    cast,
    expect,
    is_float,
    layout,
    wide,
    zeros,
)

checks = Checks()
SIDE = 35
SHAPE, COUNT = (SIDE, SIDE), SIDE * SIDE
# Too few threads for the array, so that each takes several elements.
LAUNCH = (2, 96)

erf = np.vectorize(math.erf)


def normcdf(x: Array) -> Array:
    return np.asarray((1 + erf(x / math.sqrt(2))) / 2)


# The function, and the error that candle's formula for it may have.
UNARY: dict[str, tuple[Callable[[Array], Any], float]] = {
    "copy": (np.copy, 0),
    "neg": (np.negative, 0),
    "abs": (np.abs, 0),
    "sqr": (np.square, 0),
    "sqrt": (np.sqrt, 0),
    "recip": (np.reciprocal, 0),
    "ceil": (np.ceil, 0),
    "floor": (np.floor, 0),
    "round": (lambda x: np.trunc(x + np.copysign(0.5, x)), 0),
    "sign": (np.sign, 0),
    "relu": (lambda x: np.maximum(x, 0), 0),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "tanh": (np.tanh, 1),
    "erf": (erf, 1),
    "normcdf": (normcdf, 1),
    "silu": (lambda x: x / (1 + np.exp(-x)), 2),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 2),
    "gelu": (lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))), 2),
    "gelu_erf": (lambda x: x * normcdf(x), 2),
}
ARITHMETIC: dict[str, Callable[[Array, Array], Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
}


def views(array: Array) -> Iterator[Array]:
    yield from (array, array.T)


@checks.of(f"affine_{TYPE}")
def affine(kernel: Kernel, kind: str) -> None:
    x, out = kernel.whole(SHAPE, kind), zeros(SHAPE, kind)
    for view in views(x):
        kernel.launch(*LAUNCH, COUNT, 2, layout(view), x, out, cast(3, kind), cast(2, kind))
        expect(out, wide(view) * 3 + 2, kind)


@checks.of(f"u({'|'.join(UNARY)})_{TYPE}")
def unary(kernel: Kernel, name: str, kind: str) -> None:
    function, ulps = UNARY[name]
    x = kernel.numbers(SHAPE, kind, low=0.1 if name in ("sqrt", "log", "recip") else -3)
    for view in views(x):
        out = zeros(SHAPE, kind)
        kernel.launch(*LAUNCH, COUNT, 2, layout(view), x, out)
        expect(out, function(wide(view)), kind, ulps)


@checks.of(f"u(elu|powf)_{TYPE}")
def unary_with_parameter(kernel: Kernel, name: str, kind: str) -> None:
    x, out = kernel.numbers(SHAPE, kind, low=-3 if name == "elu" else 0.1), zeros(SHAPE, kind)
    for view in views(x):
        kernel.launch(*LAUNCH, COUNT, 2, layout(view), cast(1.5, kind), x, out)
        a = wide(view)
        expect(out, np.where(a > 0, a, 1.5 * np.expm1(a)) if name == "elu" else a**1.5, kind, 2)


@checks.of(f"b?({'|'.join(ARITHMETIC)}|eq|ne|lt|le|gt|ge)_{TYPE}")
def binary(kernel: Kernel, name: str, kind: str) -> None:
    if name in ARITHMETIC:
        x, y = kernel.numbers(SHAPE, kind), kernel.numbers(SHAPE, kind, low=0.1)
        function, result = ARITHMETIC[name], kind
    else:
        x, y = kernel.whole(SHAPE, kind), kernel.whole(SHAPE, kind)
        function, result = getattr(operator, name), "u8"
    for left in views(x):
        for right in views(y):
            out = zeros(SHAPE, result)
            kernel.launch(*LAUNCH, COUNT, 2, layout(left, right), x, y, out)
            exact = function(wide(left), wide(right))
            expect(out, exact if is_float(result) else exact.astype(np.int64), result)


@checks.of(f"cast_{TYPE}_{TYPE}")
def convert(kernel: Kernel, source: str, result: str) -> None:
    x = kernel.numbers(SHAPE, source, low=0 if result.startswith("u") else -200, high=200)
    for view in views(x):
        out = zeros(SHAPE, result)
        kernel.launch(*LAUNCH, COUNT, 2, layout(view), x, out)
        expect(out, wide(view), result)


@checks.of(f"where_{TYPE}_{TYPE}")
def where(kernel: Kernel, index: str, kind: str) -> None:
    tests = kernel.whole(SHAPE, index, 1)
    yes, no, out = kernel.numbers(SHAPE, kind), kernel.numbers(SHAPE, kind), zeros(SHAPE, kind)
    for view in views(yes):
        kernel.launch(*LAUNCH, COUNT, 2, layout(tests, view, no), tests, yes, no, out)
        expect(out, np.where(tests, wide(view), wide(no)), kind)


@checks.of(f"fill_{TYPE}")
def fill(kernel: Kernel, kind: str) -> None:
    out = zeros(COUNT, kind)
    kernel.launch(*LAUNCH, out, cast(5.5, kind), COUNT - 3)
    expect(out, [5.5] * (COUNT - 3) + [0] * 3, kind)


@checks.of(f"const_set_{TYPE}")
def set_constant(kernel: Kernel, kind: str) -> None:
    for step in (1, 2):
        out, wanted = zeros(SHAPE, kind), np.zeros(SHAPE)
        view = wanted[:30, ::step]
        view[...] = 7
        kernel.launch(*LAUNCH, view.size, 2, layout(view), cast(7, kind), out)
        expect(out, wanted, kind)


@checks.of(f"copy2d_{TYPE}")
def copy2d(kernel: Kernel, kind: str) -> None:
    x, out = kernel.numbers(SHAPE, kind), zeros((SIDE, 24), kind)
    kernel.each(SIDE * 21, x, out, SIDE, 21, SIDE, 24)
    expect(out, np.pad(wide(x)[:, :21], [(0, 0), (0, 3)]), kind)
