"""Inputs, launch shape and NumPy reference for each kernel in `kernels/`."""

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint32 as u32
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from case import MATH_FUNCTION, Arg, Case, Const, Local, Out, cover, sizes, uniform


def rms_norm(rng: Generator) -> Case:
    rows, cols = 1024, 4096
    x, weights = uniform(rng, -1, 1, rows, cols), uniform(rng, 0.5, 2, cols)
    out = x / np.sqrt((x.astype(f64) ** 2).mean(1, keepdims=True) + 1e-5) * weights
    args: list[Arg] = [*sizes(cols), f32(1e-5), x, weights, Out(out.astype(f32), rtol=1e-5)]
    return Case((rows,), (256,), args)


def rotary(rng: Generator) -> Case:
    tokens, heads, pairs, base = 512, 32, 64, 10000.0
    x = uniform(rng, -1, 1, tokens, heads, 2 * pairs)
    angles = np.arange(tokens)[:, None, None] * base ** (-np.arange(pairs) / pairs)
    turned = (x.view(np.complex64) * np.exp(1j * angles)).astype(np.complex64).view(f32)
    args: list[Arg] = [*sizes(tokens, heads, pairs), f32(base), x, Out(turned, atol=1e-3)]
    case = cover((tokens * heads * pairs,), (256,), args)
    return case.costing(tokens * heads * pairs * (10 + 4 * MATH_FUNCTION))


def quantised_matvec(rng: Generator) -> Case:
    rows, cols = 4096, 4096
    scales = uniform(rng, 0, 0.1, rows, cols // 32, 1)
    nibbles = rng.integers(0, 256, (rows, cols // 32, 16), u8)
    weights = scales * (np.concatenate([nibbles & 15, nibbles >> 4], 2) - 8.0)
    x = uniform(rng, -1, 1, cols)
    y = Out((weights.reshape(rows, cols) @ x).astype(f32), atol=1e-3)
    matrix = np.concatenate([scales.view(u8), nibbles], 2)
    case = Case((rows,), (32,), [*sizes(cols), matrix, x, y])
    return case.costing(rows * cols * 3)


def jacobi_3d(rng: Generator) -> Case:
    nx, ny, nz = 200, 150, 100
    u = rng.random((nz, ny, nx))
    padded = np.pad(u, 1, "edge")
    total = sum(np.roll(padded, step, axis) for axis in range(3) for step in (-1, 1))
    out = Out(np.asarray(total)[1:-1, 1:-1, 1:-1] / 6, rtol=1e-12)
    return cover((nx, ny, nz), (8, 8, 4), [*sizes(nx, ny, nz), u, out])


def blend(rng: Generator) -> Case:
    width, height = 1920, 1080
    top, bottom = rng.integers(0, 256, (2, height, width, 4), u8)
    mixed = np.rint(bottom + (top.astype(f64) - bottom) * (top[..., 3:] / 255))
    mixed[..., 3] = np.maximum(top[..., 3], bottom[..., 3])
    out = Out(mixed.astype(u8))
    case = cover((width, height), (16, 16), [*sizes(width, height), top, bottom, out])
    return case.costing(width * height * 20)


def median(rng: Generator) -> Case:
    width, height = 1920, 1080
    image = rng.integers(0, 256, (height, width), u8)
    windows = sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
    out = Out(np.median(windows, (2, 3)).astype(u8))
    case = cover((width, height), (16, 16), [*sizes(width, height), image, out])
    return case.costing(width * height * 60 / 4)


def embedding(rng: Generator) -> Case:
    count, cols, words = 4096, 768, 20000
    rows, table = rng.integers(0, words, count, u32), uniform(rng, -1, 1, words, cols)
    args: list[Arg] = [u32(count), Const(u32(cols)), rows, table, Out(table[rows])]
    return Case((512,), (256,), args, unread_bytes=table.nbytes - table[np.unique(rows)].nbytes)


def broadcast_add(rng: Generator) -> Case:
    shape = (8, 64, 56, 56)
    a, b = uniform(rng, -1, 1, *shape), uniform(rng, -1, 1, 1, 64, 1, 1)
    strides = [np.array(np.broadcast_to(x, shape).strides) // x.itemsize for x in (a, b)]
    layout = np.concatenate([shape, *strides]).astype(np.uint64)
    case = cover((a.size,), (256,), [u32(a.size), *sizes(len(shape)), layout, a, b, Out(a + b)])
    return case.costing(a.size * 2 * len(shape) * 3)


def max_pool(rng: Generator) -> Case:
    planes, side, window, stride = 256, 113, 3, 2
    x = uniform(rng, -1, 1, planes, side, side)
    windows = sliding_window_view(x, (1, window, window))[:, ::stride, ::stride]
    out = windows.max((3, 4, 5))
    return cover((out.size,), (256,), [*sizes(planes, side, window, stride), x, Out(out)])


def bitonic_sort(rng: Generator) -> Case:
    rows, block = 1024, 256
    keys = uniform(rng, -1, 1, rows, block)
    case = Case((rows,), (block,), [keys, Out(np.sort(keys)), Local(4 * block)])
    return case.costing(keys.size * 36)


def backprojection(rng: Generator) -> Case:
    side, angles, bins = 256, 180, 384
    turns = np.linspace(0, np.pi, angles, endpoint=False)
    directions = np.stack([np.cos(turns), np.sin(turns)], 1).astype(f32)
    sinogram = uniform(rng, 0, 1, angles, bins)
    y, x = np.indices((side, side)) - side // 2
    image = sum(
        np.interp(x * c + y * s + bins // 2, np.arange(bins), row)
        for (c, s), row in zip(directions, sinogram, strict=True)
    )
    out = Out(np.asarray(image, f32), rtol=1e-4)
    case = cover((side, side), (16, 16), [*sizes(side, angles, bins), directions, sinogram, out])
    return case.costing(side * side * angles * 12)


def lennard_jones(rng: Generator) -> Case:
    side, count, cutoff = 32, 64, 2.5
    atoms = side**3
    lattice = np.indices((side,) * 3).reshape(3, -1).T
    positions = np.pad(lattice + rng.uniform(-0.1, 0.1, (atoms, 3)), ((0, 0), (0, 1)))
    steps = rng.integers(-2, 3, (count, atoms, 3))
    steps[(steps == 0).all(2)] = 1
    neighbours = ((lattice + steps) % side @ [side * side, side, 1]).astype(i32)
    d = positions - positions[neighbours]
    square = (d * d).sum(2, keepdims=True)
    pull = np.where(square < cutoff**2, 48 * square**-7 - 24 * square**-4, 0)
    forces = Out((d * pull).sum(0), rtol=1e-9, atol=1e-9)
    args: list[Arg] = [*sizes(atoms, count), f64(cutoff), positions, neighbours, forces]
    case = cover((atoms,), (128,), args)
    return case.costing(2 * atoms * count * 16)


def nearest_centre(rng: Generator) -> Case:
    n, clusters, features = 100_003, 12, 16
    points, centres = uniform(rng, 0, 1, n, features), uniform(rng, 0, 1, clusters, features)
    nearest = ((points[:, None].astype(f64) - centres) ** 2).sum(2).argmin(1).astype(i32)
    out = Out(nearest, outliers=1e-4)
    case = cover((n,), (256,), [i32(n), *sizes(clusters, features), points, centres, out])
    return case.costing(n * clusters * features * 2)


def dot_product(rng: Generator) -> Case:
    n, blocks, block = 4_000_003, 128, 256
    a, b = rng.random((2, n))
    sums = np.bincount(np.arange(n) // block % blocks, a * b)
    return Case((blocks,), (block,), [i32(n), a, b, Out(sums, rtol=1e-12), Local(8 * block)])


CASES = [
    rms_norm,
    rotary,
    quantised_matvec,
    jacobi_3d,
    blend,
    median,
    embedding,
    broadcast_add,
    max_pool,
    bitonic_sort,
    backprojection,
    lennard_jones,
    nearest_centre,
    dot_product,
]
