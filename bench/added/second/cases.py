"""Inputs, launch shape and NumPy reference for each kernel in `kernels/`."""

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint32 as u32
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from case import MATH_FUNCTION, Case, Out, cover, sizes, uniform


def gelu(rng: Generator) -> Case:
    rows, cols = 1024, 3072
    values, bias = uniform(rng, -3, 3, rows, cols), uniform(rng, -1, 1, cols)
    x = values.astype(f64) + bias
    out = 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))
    args = [*sizes(rows * cols, cols), values, bias, Out(out.astype(f32), atol=1e-5)]
    case = Case((1024,), (256,), args)
    return case.costing(rows * cols * (8 + MATH_FUNCTION))


def row_argmax(rng: Generator) -> Case:
    rows, cols = 4096, 1000
    x = uniform(rng, -1, 1, rows, cols)
    return Case((256,), (128,), [*sizes(rows, cols), x, Out(x.argmax(1).astype(i32))])


def sobel(rng: Generator) -> Case:
    width, height = 3840, 2160
    image = rng.integers(0, 64, (height, width), u8)
    p = image.astype(i32)
    across, down = p[:-2] + 2 * p[1:-1] + p[2:], p[:, :-2] + 2 * p[:, 1:-1] + p[:, 2:]
    edges = abs(across[:, 2:] - across[:, :-2]) + abs(down[2:] - down[:-2])
    out = Out(np.pad(edges.clip(max=255), 1).astype(u8))
    return cover((width, height), (16, 16), [*sizes(width, height), image, out])


def rgb_to_grey(rng: Generator) -> Case:
    n = 3840 * 2160
    rgb = rng.integers(0, 256, (n, 3), u8)
    return cover((n,), (256,), [i32(n), rgb, Out((rgb @ [77, 150, 29] >> 8).astype(u8))])


def matvec(rng: Generator) -> Case:
    rows, cols = 2000, 1500
    a, x = rng.random((rows, cols)), rng.random(cols)
    return cover((rows,), (128,), [*sizes(rows, cols), a, x, Out(a @ x, rtol=1e-12)])


def conv_layer(rng: Generator) -> Case:
    side, channels, filters = 58, 32, 64
    x = uniform(rng, -1, 1, channels, side, side)
    weights = uniform(rng, -1, 1, filters, channels, 3, 3)
    windows = sliding_window_view(x.astype(f64), (1, 3, 3))[:, :, :, 0]
    out = Out(np.einsum("cyxij,zcij->zyx", windows, weights).clip(min=0).astype(f32), atol=1e-4)
    args = [*sizes(side, channels), x, weights, out]
    case = cover((side - 2, side - 2, filters), (8, 8, 1), args)
    return case.costing((side - 2) ** 2 * weights.size)


def resize(rng: Generator) -> Case:
    before, after = 700, 1000
    image = uniform(rng, 0, 1, before, before, 4)
    share, whole = np.modf(np.arange(after) * (before - 1) / after)
    at = whole.astype(int)
    rows = image[at] + (image[at + 1] - image[at]) * share[:, None, None]
    out = Out(
        (rows[:, at] + (rows[:, at + 1] - rows[:, at]) * share[:, None]).astype(f32), atol=1e-3
    )
    return cover((after, after), (16, 16), [*sizes(before, after), image, out])


def monte_carlo(rng: Generator) -> Case:
    blocks, block, samples = 256, 128, 500
    seeds = rng.integers(1, 2**32, (blocks, block), u32)
    state, hits = seeds.copy(), np.zeros(blocks, u32)
    for _ in range(samples):
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
        hits += ((state & 0x7FF) ** 2 + (state >> 21) ** 2 < 2048**2).sum(1, u32)
    case = Case((blocks,), (block,), [*sizes(samples), seeds, Out(hits)])
    return case.costing(seeds.size * samples * 9)


def search_sorted(rng: Generator) -> Case:
    n, count = 300_007, 100_000
    values, keys = np.sort(uniform(rng, 0, 1, count)), uniform(rng, 0, 1, n)
    places = Out(np.searchsorted(values, keys).astype(i32))
    case = cover((n,), (256,), [*sizes(n, count), values, keys, places])
    return case.costing(n * np.log2(count) * 6)


def path_finder(rng: Generator) -> Case:
    rows, strips, block = 100, 160, 256
    costs = rng.integers(0, 10, (rows, strips, block), i32)
    totals = costs[0]
    for row in costs[1:]:
        totals = sliding_window_view(np.pad(totals, ((0, 0), (1, 1)), "edge"), (1, 3)).min((2, 3))
        totals += row
    return Case((strips,), (block,), [*sizes(rows, strips * block), costs, Out(totals)])


def blur_tiled(rng: Generator) -> Case:
    width, height = 1920, 1080
    image = uniform(rng, 0, 1, height, width)
    out = Out(sliding_window_view(np.pad(image, 2), (5, 5)).mean((2, 3)), atol=1e-5)
    case = cover((width, height), (16, 16), [*sizes(width, height), image, out])
    return case.costing(image.size * 25)


def fourier_sum(rng: Generator) -> Case:
    n, samples = 4096, 256
    waves, places = rng.uniform(-10, 10, (samples, 2)), rng.uniform(-10, 10, n)
    sums = np.exp(1j * np.outer(places, waves[:, 0])) @ waves[:, 1]
    case = cover((n,), (128,), [*sizes(samples), waves, places, Out(sums.view(f64), atol=1e-9)])
    return case.costing(2 * n * samples * (3 + 2 * MATH_FUNCTION))


CASES = [
    gelu,
    row_argmax,
    sobel,
    rgb_to_grey,
    matvec,
    conv_layer,
    resize,
    monte_carlo,
    search_sorted,
    path_finder,
    blur_tiled,
    fourier_sum,
]
