"""What the checks share: candle's types and layouts, and launching one kernel."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike

from corpora.harness import Anywarp, Argument, Array, Shape

DTYPES: dict[str, Any] = {
    "f8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "u8": np.uint8,
    "u32": np.uint32,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}
# A group that matches a type in a kernel's name.
TYPE = f"({'|'.join(DTYPES)})"

Check = TypeVar("Check", bound=Callable[..., None])


class Checks(list[tuple[str, Callable[..., None]]]):
    def of(self, pattern: str) -> Callable[[Check], Check]:
        """The function checks each kernel whose name matches, and is given the pattern's groups."""

        def register(check: Check) -> Check:
            self.append((pattern, check))
            return check

        return register


class Kernel:
    def __init__(self, anywarp: Anywarp, source: Path, name: str) -> None:
        self.anywarp, self.source, self.name = anywarp, source, name
        self.random = np.random.default_rng(zlib.crc32(name.encode()))

    def whole(self, shape: Shape, kind: str, limit: int = 4) -> Array:
        """Whole numbers so small that sums and products of a few are exact in every type."""
        least = 0 if kind.startswith("u") else -limit
        return cast(self.random.integers(least, limit + 1, shape), kind)

    def numbers(self, shape: Shape, kind: str, low: float = -3, high: float = 3) -> Array:
        if is_float(kind):
            return cast(self.random.uniform(low, high, shape), kind)
        return cast(self.random.integers(1, 16, shape), kind)

    def launch(self, grid: Shape, block: Shape, *arguments: Argument, shared: int = 0) -> None:
        """An array of no dimensions is passed by value."""
        words = [_for_anywarp(argument) for argument in arguments]
        options = ["--shared", str(shared)]
        self.anywarp.launch(self.source, self.name, grid, block, words, options)

    def each(self, threads: int, *arguments: Argument) -> None:
        self.launch(-(-threads // 96), 96, *arguments)


def is_float(kind: str) -> bool:
    return "f" in kind


def cast(values: ArrayLike, kind: str) -> Array:
    """As CUDA converts: an 8-bit float saturates."""
    if "e4m3" in kind:
        values = np.clip(np.asarray(values, np.float64), -448, 448)
    return np.asarray(values).astype(DTYPES[kind])


def zeros(shape: Shape, kind: str) -> Array:
    return np.zeros(shape, DTYPES[kind])


def wide(values: Array) -> Array:
    return values.astype(np.float64)


def strides(view: Array) -> list[int]:
    return [stride // view.itemsize for stride in view.strides]


def sizes(*parts: ArrayLike) -> Array:
    return np.concatenate(parts).astype(np.uint64)


def layout(view: Array, *others: Array) -> Array:
    """The shape, and then the strides of each."""
    return sizes(view.shape, *map(strides, (view, *others)))


def expect(got: Array, exact: ArrayLike, kind: str, ulps: float = 0) -> None:
    """`ulps` is relative to the larger of 1 and the result."""
    wanted = wide(cast(exact, kind)).reshape(got.shape)
    step = float(ml_dtypes.finfo(DTYPES[kind]).eps) if is_float(kind) else 0
    np.testing.assert_allclose(wide(got), wanted, rtol=ulps * step, atol=ulps * step)


def _for_anywarp(argument: Argument) -> Argument:
    if not isinstance(argument, np.ndarray):
        return argument
    is_foreign = argument.dtype in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn)
    bits = argument.view(f"u{argument.itemsize}") if is_foreign else argument
    if argument.ndim > 0:
        return bits
    return f"{{{bits}}}" if argument.dtype == ml_dtypes.float8_e4m3fn else str(argument.item())
