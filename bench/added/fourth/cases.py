"""Inputs, launch shape and NumPy reference for each kernel in `kernels/`."""

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from case import Case, Out, cover, sizes, uniform


def layer_norm(rng: Generator) -> Case:
    rows, cols = 4096, 768
    x = uniform(rng, -1, 1, rows, cols)
    out = (x - x.mean(1, f64, keepdims=True)) / x.std(1, f64, keepdims=True)
    return Case((rows,), (128,), [*sizes(cols // 4), x, Out(out.astype(f32), atol=1e-5)])


def quantise(rng: Generator) -> Case:
    groups = 100_000
    x = uniform(rng, -1, 1, groups, 32)
    peaks = abs(x).max(1, keepdims=True)
    out = Out(np.rint(x / peaks * 127).astype(np.int8), outliers=1e-4)
    return Case((groups,), (32,), [x, out, Out(peaks)])


def im2col(rng: Generator) -> Case:
    planes, side = 64, 56
    x = uniform(rng, -1, 1, planes, side, side)
    out = sliding_window_view(np.pad(x, ((0, 0), (1, 1), (1, 1))), (1, 3, 3)).copy()
    return cover((out.size,), (256,), [*sizes(planes, side), x, Out(out)]).costing(out.size * 25)


def adam(rng: Generator) -> Case:
    n, step = 1_000_003, 10
    g, means, squares = rng.random((3, n))
    mean = (0.9 * means + 0.1 * g) / (1 - 0.9**step)
    square = (0.999 * squares + 0.001 * g * g) / (1 - 0.999**step)
    out = Out(-0.001 * mean / (np.sqrt(square) + 1e-8), rtol=1e-10)
    return cover((n,), (256,), [i32(n), i32(step), g, means, squares, out])


def wave_3d(rng: Generator) -> Case:
    nx, ny, nz = 250, 200, 100
    now, before = uniform(rng, 0, 1, 2, nz, ny, nx)
    around = sum(np.roll(now, step, axis) for axis in range(3) for step in (-1, 1))
    inner = np.asarray(2 * now - before + 0.1 * (around - 6 * now), f32)[1:-1, 1:-1, 1:-1]
    out = Out(np.pad(inner, 1), atol=1e-5)
    return cover((nx, ny), (32, 4), [*sizes(nx, ny, nz), now, before, out])


def equalise(rng: Generator) -> Case:
    n = 1920 * 1080
    table, pixels = rng.integers(0, 256, 256, u8), rng.integers(0, 256, (n, 4), u8)
    out = Out(np.concatenate([table[pixels[:, :3]], pixels[:, 3:]], 1))
    return cover((n,), (256,), [i32(n), table, pixels, out])


def frontier(rng: Generator) -> Case:
    nodes, level = 500_003, 2
    degrees, levels = rng.integers(2, 11, nodes), rng.integers(-2, 3, nodes, i32)
    starts = np.concatenate(([0], degrees.cumsum())).astype(i32)
    edges = rng.integers(0, nodes, starts[-1], i32)
    reached = np.zeros(nodes, u8)
    reached[edges[np.repeat(levels == level, degrees)]] = 1
    out = Out(reached & (levels < 0))
    return cover((nodes,), (256,), [i32(nodes), i32(level), starts, edges, levels, out])


def fir(rng: Generator) -> Case:
    n, taps = 1 << 21, 48
    weights, x = uniform(rng, -1, 1, taps), uniform(rng, -1, 1, n + 256)
    out = Out(np.correlate(x.astype(f64), weights)[:n].astype(f32), atol=1e-4)
    return cover((n,), (256,), [*sizes(taps), weights, x, out]).costing(n * taps)


def block_match(rng: Generator) -> Case:
    across, down, width = 78, 43, 640
    frame, moved = rng.integers(0, 256, (2, 360, width), u8)
    blocks = frame[: 8 * down, : 8 * across].astype(i32)
    sums = np.zeros((down, 16, across, 16), np.uint32)
    for y, x in np.ndindex(16, 16):
        difference = abs(blocks - moved[y : y + 8 * down, x : x + 8 * across])
        sums[:, y, :, x] = difference.reshape(down, 8, across, 8).sum((1, 3))
    return Case((across, down), (16, 16), [*sizes(width), frame, moved, Out(sums)], sums.size * 96)


def potential(rng: Generator) -> Case:
    side, count = 32, 400
    charges = rng.uniform([0, 0, 0, 0.1], [side, side, side, 1], (count, 4)).astype(f32)
    points = np.indices((side,) * 3).reshape(3, -1).T[:, ::-1]
    out = sum(q / np.linalg.norm(points - np.array(place), axis=1) for *place, q in charges)
    case = cover((side,) * 3, (8, 8, 2), [*sizes(count), charges, Out(np.asarray(out, f32), 1e-4)])
    return case.costing(side**3 * count * 9)


CASES = [
    layer_norm,
    quantise,
    im2col,
    adam,
    wave_3d,
    equalise,
    frontier,
    fir,
    block_match,
    potential,
]
