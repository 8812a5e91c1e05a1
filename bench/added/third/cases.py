"""Inputs, launch shape and NumPy reference for each kernel in `kernels/`."""

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint32 as u32
from numpy.random import Generator

from case import MATH_FUNCTION, Arg, Case, Out, cover, sizes, uniform


def matmul_blocked(rng: Generator) -> Case:
    n = 512
    a, b = uniform(rng, -1, 1, 2, n, n)
    c = Out((a.astype(f64) @ b).astype(f32), atol=2e-4)
    return Case((n // 64, n // 64), (16, 16), [*sizes(n), a, b, c], n**3)


def fft(rng: Generator) -> Case:
    rows, points = 1024, 512
    x = uniform(rng, -1, 1, rows, 2 * points)
    twiddles = np.exp(-2j * np.pi * np.arange(points // 2) / points).astype(np.complex64).view(f32)
    out = Out(np.fft.fft(x.view(np.complex64)).astype(np.complex64).view(f32), atol=1e-4)
    return Case((rows,), (points // 2,), [x, twiddles, out], rows * points * np.log2(points) * 4)


def life(rng: Generator) -> Case:
    width, height = 2000, 1500
    cells = rng.integers(0, 2, (height, width), u8)
    alive = sum(np.roll(cells, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    out = Out(np.asarray((alive == 3) | (alive == 4) & (cells == 1), u8))
    return cover((width, height), (16, 16), [*sizes(width, height), cells, out])


def spheres(rng: Generator) -> Case:
    side, count = 512, 64
    balls = rng.uniform([-4, -4, 8, 0.3], [4, 4, 12, 0.8], (count, 4)).astype(f32)
    y, x = np.indices((side, side)).reshape(2, -1) - side // 2
    rays = np.stack([x, y, np.full_like(x, side)], 1) / np.sqrt(x * x + y * y + side**2)[:, None]
    centres, radii = balls[:, :3].astype(f64), balls[:, 3].astype(f64)
    along = rays @ centres.T
    inside = along**2 - (centres**2).sum(1) + radii**2
    depth = np.sqrt(inside.clip(min=0))
    hit = np.where(inside > 0, along - depth, np.inf).argmin(1)
    out = Out((depth[np.arange(hit.size), hit] / radii[hit]).astype(f32), atol=1e-2, outliers=1e-3)
    case = cover((side, side), (16, 16), [*sizes(side, count), balls, out])
    return case.costing(side * side * count * 7)


def chacha(rng: Generator) -> Case:
    n, state = 1 << 17, rng.integers(0, 2**32, 16, u32)
    start = np.tile(state[:, None], n)
    start[12] += np.arange(n, dtype=u32)
    x = start.copy()
    for shift in (0, 1) * 10:
        for column in range(4):
            a, b, c, d = (4 * row + (column + row * shift) % 4 for row in range(4))
            for i, j, k, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                x[i] += x[j]
                x[k] ^= x[i]
                x[k] = x[k] << bits | x[k] >> 32 - bits
    return cover((n,), (128,), [state, Out((x + start).T.copy())]).costing(n * 960)


def dct(rng: Generator) -> Case:
    width, height = 1920, 1080
    basis = np.cos(np.pi / 8 * np.outer(np.arange(8), np.arange(8) + 0.5)).astype(f32)
    image = uniform(rng, 0, 1, height // 8, 8, width // 8, 8)
    out = Out(np.einsum("ui,aibj,vj->aubv", basis, image, basis, optimize=True), atol=1e-4)
    return cover((width, height), (8, 8), [*sizes(width), basis, image, out]).costing(
        image.size * 16
    )


def scatter_add(rng: Generator) -> Case:
    n, count = 1_000_003, 500_000
    buckets, values = rng.integers(0, count, n, i32), rng.integers(-9, 10, n, i32)
    totals = Out(np.bincount(buckets, values, count).astype(i32))
    return cover((n,), (256,), [i32(n), buckets, values, totals])


def attention(rng: Generator) -> Case:
    queries, keys, width = 2048, 512, 32
    q, (k, v) = uniform(rng, -1, 1, queries, width), uniform(rng, -1, 1, 2, keys, width)
    weights = np.exp(q.astype(f64) @ k.T)
    out = Out((weights @ v / weights.sum(1, keepdims=True)).astype(f32), atol=1e-5)
    case = cover((queries,), (64,), [*sizes(keys), q, k, v, out])
    return case.costing(queries * keys * (3 * width + 2 * MATH_FUNCTION))


def particles(rng: Generator) -> Case:
    n, dt = 1_000_003, 0.01
    positions, velocities = uniform(rng, -1, 1, 2, n, 4)
    moved = positions + (velocities * 0.99 + np.array([0, -9.8, 0, 0]) * dt) * dt
    args: list[Arg] = [i32(n), f32(dt), positions, velocities, Out(moved.astype(f32), atol=1e-6)]
    return cover((n,), (256,), args)


def tree_scan(rng: Generator) -> Case:
    blocks, items = 4096, 512
    values = rng.integers(-1000, 1000, (blocks, items), i32)
    return Case((blocks,), (items // 2,), [values, Out(values.cumsum(1, i32) - values)])


def collatz(_: Generator) -> Case:
    n = 100_003
    values, steps = np.arange(1, n + 1), np.zeros(n, i32)
    while (live := values != 1).any():
        values = np.where(live, np.where(values % 2, 3 * values + 1, values // 2), 1)
        steps += live
    return cover((n,), (256,), [i32(n), Out(steps)]).costing(2 * 5 * int(steps.sum()))


def shortest_paths(rng: Generator) -> Case:
    n, k = 2048, 700
    distances = rng.integers(1, 1000, (n, n), i32)
    out = Out(np.minimum(distances, distances[:, k, None] + distances[k]), initial=distances)
    return cover((n, n), (16, 16), [*sizes(n), i32(k), out])


CASES = [
    matmul_blocked,
    fft,
    life,
    spheres,
    chacha,
    dct,
    scatter_add,
    attention,
    particles,
    tree_scan,
    collatz,
    shortest_paths,
]
