"""conv.cu. An image's axes are the batch, the channels, and one or two of space."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpora.harness import Array
from corpora.sets.candle.kernel import TYPE, Checks, Kernel, expect, layout, sizes, wide, zeros

checks = Checks()
BATCH, INPUTS, OUTPUTS, TAPS, STRIDE, PADDING = 2, 3, 4, 3, 2, 1
SPACE = {"1": (41,), "2": (9, 12)}


def windows(x: Array, padding: int) -> Array:
    """Its axes are the image's, and then the taps'."""
    rank = x.ndim - 2
    padded = np.pad(wide(x), [(0, 0)] * 2 + [(padding, padding)] * rank)
    every = sliding_window_view(padded, (TAPS,) * rank, tuple(range(2, x.ndim)))
    return every[(slice(None),) * 2 + (slice(None, None, STRIDE),) * rank]


def overlap(columns: Array) -> Array:
    """The reverse of `windows`, without padding: where windows overlap, they are added."""
    rank = (columns.ndim - 2) // 2
    space = columns.shape[2:-rank]
    out = np.zeros(columns.shape[:2] + tuple((n - 1) * STRIDE + TAPS for n in space))
    for tap in np.ndindex(*(TAPS,) * rank):
        place = [slice(t, t + n * STRIDE, STRIDE) for t, n in zip(tap, space, strict=True)]
        out[:, :, *place] += columns[(..., *tap)]
    return out


@checks.of(f"conv([12])d_{TYPE}")
def convolve(kernel: Kernel, rank: str, kind: str) -> None:
    x = kernel.whole((BATCH, INPUTS, *SPACE[rank]), kind, 2)
    taps = kernel.whole((OUTPUTS, INPUTS) + (TAPS,) * int(rank), kind, 2)
    formula = "bixt,oit->box" if rank == "1" else "biyxst,oist->boyx"
    wanted = np.einsum(formula, windows(x, PADDING), wide(taps))
    out, info = zeros(wanted.shape, kind), sizes(layout(x), layout(taps))
    kernel.each(out.size, x.size, *out.shape[:1:-1], STRIDE, PADDING, 1, info, x, taps, out)
    expect(out, wanted, kind)


@checks.of(f"conv_transpose([12])d_{TYPE}")
def convolve_transposed(kernel: Kernel, rank: str, kind: str) -> None:
    x = kernel.whole((BATCH, INPUTS, *SPACE[rank]), kind, 2)
    taps = kernel.whole((INPUTS, OUTPUTS) + (TAPS,) * int(rank), kind, 2)
    formula = "bix,iot->boxt" if rank == "1" else "biyx,iost->boyxst"
    inside = (slice(PADDING, -PADDING),) * int(rank)
    wanted = overlap(np.einsum(formula, wide(x), wide(taps)))[:, :, *inside]
    out, info = zeros(wanted.shape, kind), sizes(layout(x), layout(taps))
    kernel.each(out.size, x.size, *out.shape[:1:-1], STRIDE, PADDING, 0, 1, info, x, taps, out)
    expect(out, wanted, kind)


@checks.of(f"im2col(1d|)_{TYPE}")
def to_columns(kernel: Kernel, suffix: str, kind: str) -> None:
    rank = 1 if suffix else 2
    x = kernel.numbers((BATCH, INPUTS, *SPACE[str(rank)]), kind)
    wanted = np.moveaxis(windows(x, PADDING), 1, 1 + rank)
    out = zeros(wanted.shape, kind)
    threads, shape = out.size // (TAPS if suffix else 1), out.shape[1 : 1 + rank] + (TAPS,) * rank
    kernel.each(threads, threads, *shape, STRIDE, PADDING, 1, layout(x), x, out)
    expect(out, wanted, kind)


@checks.of(f"col2im1d_{TYPE}")
def from_columns(kernel: Kernel, kind: str) -> None:
    x = kernel.whole((BATCH, 41, OUTPUTS, TAPS), kind)
    wanted = overlap(wide(x).swapaxes(1, 2))
    out = zeros(wanted.shape, kind)
    kernel.each(out.size, out.size, out.shape[2], 41, OUTPUTS, TAPS, STRIDE, x, out)
    expect(out, wanted, kind)


@checks.of(f"(avg|max)_pool2d_{TYPE}")
def pool(kernel: Kernel, name: str, kind: str) -> None:
    x = kernel.whole((BATCH, INPUTS, *SPACE["2"]), kind, 20)
    parts = windows(x, 0)
    # candle multiplies by a float.
    mean = parts.sum((4, 5)).astype(np.float32) * np.float32(1 / TAPS**2)
    wanted = parts.max((4, 5)) if name == "max" else mean
    out = zeros(wanted.shape, kind)
    kernel.each(out.size, x.size, TAPS, TAPS, STRIDE, STRIDE, layout(x), x, out)
    expect(out, wanted, *(("f32", 1) if kind == "f64" else (kind, 0)))


@checks.of(f"upsample_nearest2d_{TYPE}")
def upsample_nearest(kernel: Kernel, kind: str) -> None:
    x = kernel.numbers((BATCH, INPUTS, 9, 12), kind)
    out = zeros((BATCH, INPUTS, 18, 48), kind)
    kernel.each(out.size, 18, 48, 0.5, 0.25, layout(x), x, out)
    expect(out, wide(x).repeat(2, 2).repeat(4, 3), kind)


@checks.of(f"upsample_bilinear2d_{TYPE}")
def upsample_bilinear(kernel: Kernel, kind: str) -> None:
    x = kernel.whole((BATCH, INPUTS, 9, 12), kind, 20)
    out = zeros((BATCH, INPUTS, 18, 48), kind)
    kernel.each(out.size, 48, 18, "false", "true", 2.0, "false", 1.0, layout(x), x, out)

    def weights(old: int, new: int) -> Array:
        places = (np.arange(new) + 0.5) * (old / new) - 0.5
        return np.array([np.interp(places, range(old), unit) for unit in np.eye(old)])

    expect(out, weights(9, 18).T @ wide(x) @ weights(12, 48), kind)
