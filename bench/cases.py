"""Inputs, launch shape and NumPy reference for each kernel in `kernels/`.

A case's `shrink` divides its work by about that much.
"""

from collections.abc import Callable
from math import isqrt

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy.random import Generator

from case import MATH_FUNCTION, Arg, Case, Const, Local, Out, cover, uniform


def saxpy(rng: Generator, shrink: int = 1) -> Case:
    n, a = 12_000_003 // shrink, f32(1.5)
    x, y = uniform(rng, -1, 1, 2, n)
    return cover((n,), (256,), [i32(n), a, x, Out(a * x + y, atol=1e-6, initial=y)])


def black_scholes(rng: Generator, shrink: int = 1) -> Case:
    n, rate, sigma = 2_000_003 // shrink, 0.03, 0.25
    inputs = [uniform(rng, 10, 100, n), uniform(rng, 10, 100, n), uniform(rng, 0.25, 5, n)]
    spot, strike, years = (x.astype(f64) for x in inputs)

    def normal_cdf(x: np.ndarray) -> np.ndarray:
        terms = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0]
        tail = 0.39894228 * np.exp(-x * x / 2) * np.polyval(terms, 1 / (1 + 0.2316419 * abs(x)))
        return np.asarray(np.where(x > 0, 1 - tail, tail))

    spread = sigma * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + sigma**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    outputs = [Out(price.astype(f32), atol=1e-4) for price in (call, call - spot + discounted)]
    case = cover((n,), (256,), [i32(n), Const(f32(rate)), Const(f32(sigma)), *inputs, *outputs])
    return case.costing(n * (35 + 4 * MATH_FUNCTION))


def nbody(rng: Generator, shrink: int = 1) -> Case:
    n, block, softening = 4096 // isqrt(shrink), 256, f32(0.01)
    bodies = uniform(rng, 0, 1, n, 4)
    position, mass = bodies[:, :3].astype(f64), bodies[:, 3].astype(f64)
    accel = np.zeros((n, 4), f32)
    for i in range(n):
        d = position - position[i]
        accel[i, :3] = (mass * ((d * d).sum(1) + softening) ** -1.5) @ d
    out = Out(accel, rtol=2e-5, atol=2e-2)
    case = cover((n,), (block,), [Const(i32(n)), softening, bodies, out, Local(16 * block)])
    return case.costing(n * n * 14)


def matmul(rng: Generator, m: int, n: int, k: int) -> Case:
    a, b = uniform(rng, -1, 1, m, k), uniform(rng, -1, 1, k, n)
    c = Out((a.astype(f64) @ b.astype(f64)).astype(f32), atol=2e-4)
    case = cover((n, m), (16, 16), [Const(i32(m)), Const(i32(n)), Const(i32(k)), a, b, c])
    return case.costing(m * n * k)


def matmul_naive(rng: Generator, shrink: int = 1) -> Case:
    return matmul(rng, 500 // isqrt(shrink), 600 // isqrt(shrink), 400)


def matmul_tiled(rng: Generator, shrink: int = 1) -> Case:
    return matmul(rng, 512 // isqrt(shrink), 512 // isqrt(shrink), 512)


def stencil(rng: Generator, shrink: int = 1) -> Case:
    width, height, alpha = 4000, 3000 // shrink, f32(0.2)
    u = uniform(rng, 0, 1, height, width)
    around = u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]
    out = Out(np.pad(u[1:-1, 1:-1] + alpha * (around - 4 * u[1:-1, 1:-1]), 1), atol=1e-6)
    return cover((width, height), (32, 8), [Const(i32(width)), Const(i32(height)), alpha, u, out])


def convolution(rng: Generator, shrink: int = 1) -> Case:
    width, height, radius = 1920, 1080 // shrink, 3
    image = uniform(rng, 0, 1, height, width)
    weights = uniform(rng, -1, 1, 2 * radius + 1, 2 * radius + 1)
    padded = np.pad(image.astype(f64), radius)
    total = sum(w * padded[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(weights))
    sizes = [Const(i32(v)) for v in (width, height, radius)]
    out = Out(np.asarray(total, f32), atol=2e-5)
    case = cover((width, height), (16, 16), [*sizes, image, weights, out])
    return case.costing(image.size * weights.size)


def in_blocks(values: np.ndarray, block: int) -> np.ndarray:
    return np.pad(values, (0, -values.size % block)).reshape(-1, block)


def reduction(rng: Generator, shrink: int = 1) -> Case:
    n, block = 4_000_003 // shrink, 256
    values = uniform(rng, 0, 1, n)
    sums = Out(in_blocks(values, block).sum(1, f64).astype(f32), rtol=1e-6)
    return cover((n,), (block,), [i32(n), values, sums, Local(4 * block)])


def scan(rng: Generator, shrink: int = 1) -> Case:
    n, block = 2_000_003 // shrink, 256
    values = rng.integers(-1000, 1000, n, i32)
    sums = in_blocks(values, block).cumsum(1, i32)
    return cover((n,), (block,), [i32(n), values, Out(sums.ravel()[:n]), Out(sums[:, -1])])


def histogram(rng: Generator, shrink: int = 1) -> Case:
    n = 8_000_003 // shrink
    data = rng.normal(128, 40, n).clip(0, 255).astype(np.uint8)
    counts = np.bincount(data, minlength=256).astype(np.uint32)
    return Case((-(-240 // shrink),), (256,), [i32(n), data, Out(counts)])


def transpose(rng: Generator, shrink: int = 1) -> Case:
    width, height = 4000, 3000 // shrink
    matrix = uniform(rng, 0, 1, height, width)
    sizes = [Const(i32(width)), Const(i32(height))]
    return cover((width, height), (16, 16), [*sizes, matrix, Out(matrix.T.copy())])


def mandelbrot(_: Generator, shrink: int = 1) -> Case:
    width, height, limit = 1024 // isqrt(shrink), 768 // isqrt(shrink), 256
    left, top, step = f32(-2.25), f32(-1.125), f32(3 / width)
    y, x = np.indices((height, width), f32).reshape(2, -1)
    cr, ci = left + x * step, top + y * step
    zr, zi = np.zeros((2, cr.size), f32)
    live, counts = np.arange(cr.size), np.zeros(cr.size, i32)
    for _step in range(limit):
        inside = zr * zr + zi * zi <= 4
        live, zr, zi = live[inside], zr[inside], zi[inside]
        zr, zi = zr * zr - zi * zi + cr[live], 2 * zr * zi + ci[live]
        counts[live] += 1
    args: list[Arg] = [i32(width), i32(height), left, top, step, Const(i32(limit))]
    case = cover((width, height), (16, 16), [*args, Out(counts, outliers=0.003)])
    return case.costing(6 * int(counts.sum()))


def spmv(rng: Generator, shrink: int = 1) -> Case:
    rows = 400_003 // shrink
    lengths = rng.integers(4, 29, rows)
    row_start = np.concatenate(([0], lengths.cumsum())).astype(i32)
    row = np.repeat(np.arange(rows), lengths)
    columns = ((row + rng.integers(-5000, 5000, row.size)) % rows).astype(i32)
    values, x = uniform(rng, -1, 1, row.size), uniform(rng, -1, 1, rows)
    y = Out(np.bincount(row, values.astype(f64) * x[columns]).astype(f32), atol=1e-5)
    return cover((rows,), (128,), [i32(rows), row_start, columns, values, x, y])


def softmax(rng: Generator, shrink: int = 1) -> Case:
    rows, cols = 4096 // shrink, 1000
    x = uniform(rng, -5, 5, rows, cols)
    e = np.exp(x.astype(f64))
    out = Out((e / e.sum(1, keepdims=True)).astype(f32), rtol=5e-6)
    return Case((rows,), (128,), [Const(i32(cols)), x, out])


def shuffle_reduction(rng: Generator) -> Case:
    case = reduction(rng)
    return Case(case.grid, case.block, [arg for arg in case.args if not isinstance(arg, Local)])


def ballot_compaction(rng: Generator) -> Case:
    n, block = 4_000_003, 256
    values = rng.integers(-1000, 1000, n, i32)
    blocks = in_blocks(values, block)
    kept_first = np.argsort(blocks <= 0, axis=1, kind="stable")
    compacted = np.take_along_axis(blocks.clip(min=0), kept_first, axis=1)
    counts = (blocks > 0).sum(1, i32)
    return cover((n,), (block,), [i32(n), values, Out(compacted), Out(counts)])


# OpenCL C 1.2 has no warp operations, so these have only a CUDA spelling.
CUDA_ONLY_CASES = [shuffle_reduction, ballot_compaction]

CASES: list[Callable[..., Case]] = [
    saxpy,
    black_scholes,
    nbody,
    matmul_naive,
    matmul_tiled,
    stencil,
    convolution,
    reduction,
    scan,
    histogram,
    transpose,
    mandelbrot,
    spmv,
    softmax,
]
