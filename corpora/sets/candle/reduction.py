"""reduce.cu."""

import numpy as np

from corpora.sets.candle.kernel import (
    TYPE,
    Checks,
    Kernel,
    cast,
    expect,
    layout,
    sizes,
    wide,
    zeros,
)

checks = Checks()
ROWS, COLUMNS = 6, 203
SHAPE = (ROWS, COLUMNS)


@checks.of(f"fast_(min|max|argmin|argmax|sum|sum_small)_{TYPE}")
def reduce_rows(kernel: Kernel, name: str, kind: str) -> None:
    if "sum" in name:
        x = kernel.whole(SHAPE, kind, 1)
    else:
        x = cast([kernel.random.permutation(COLUMNS) + row for row in range(ROWS)], kind)
    result = "u32" if "arg" in name else kind
    wanted = getattr(np, name.removesuffix("_small"))(wide(x), axis=1)
    transposed = np.ascontiguousarray(x.T)
    for memory, view in (x, x), (transposed, transposed.T):
        out = zeros(ROWS, result)
        grid, count = (1, ROWS) if "small" in name else (ROWS, x.size)
        kernel.launch(grid, 128, count, COLUMNS, 2, layout(view), memory, out)
        expect(out, wanted, result)


@checks.of(f"sum_{TYPE}")
def sum_atomically(kernel: Kernel, kind: str) -> None:
    x, out = kernel.whole(SHAPE, kind, 1), zeros(ROWS, kind)
    kernel.each(x.size, x.size, 2, 1, sizes(layout(x), [COLUMNS, 1]), x, out)
    expect(out, wide(x).sum(1), kind)


@checks.of(f"softmax_{TYPE}")
def softmax(kernel: Kernel, kind: str) -> None:
    x, out = kernel.numbers(SHAPE, kind), zeros(SHAPE, kind)
    kernel.launch(ROWS, (1, 32), x, out, COLUMNS)
    powers = np.exp(wide(x))
    # Scaled, so that the tolerance is small beside the values.
    expect(cast(wide(out) * 256, kind), powers / powers.sum(1, keepdims=True) * 256, kind, 4)


@checks.of(f"(rms|layer)norm_{TYPE}")
def normalise(kernel: Kernel, name: str, kind: str) -> None:
    x, alpha, beta = (kernel.numbers(shape, kind) for shape in (SHAPE, COLUMNS, COLUMNS))
    centred = wide(x) - (wide(x).mean(1, keepdims=True) if name == "layer" else 0)
    scaled = centred / np.sqrt((centred**2).mean(1, keepdims=True) + 1e-3) * wide(alpha)
    shift = [beta] if name == "layer" else []
    for threads in (32, 1024):
        out = zeros(SHAPE, kind)
        kernel.launch(ROWS, threads, x, out, alpha, *shift, COLUMNS, threads, 1e-3)
        # candle computes these in float, even for double.
        result, ulps = ("f32", 8) if kind in ("f32", "f64") else (kind, 1)
        expect(out, scaled + (wide(beta) if shift else 0), result, ulps)


@checks.of(f"rope(|_i|_thd)_{TYPE}")
def rope(kernel: Kernel, form: str, kind: str) -> None:
    heads, times, pairs = 3, 7, 10
    cos, sin = kernel.whole((times, pairs), kind), kernel.whole((times, pairs), kind)
    parts = kernel.whole((2, heads, times, pairs), kind)
    (a, b), c, s = wide(parts), wide(cos), wide(sin)
    turned = np.array([a * c - b * s, a * s + b * c])
    axes, extents = {
        "": ((1, 2, 0, 3), (heads, times * 2 * pairs, 2 * pairs)),
        "_i": ((1, 2, 3, 0), (heads, times * 2 * pairs)),
        "_thd": ((2, 1, 0, 3), (1, times, heads, 2 * pairs)),
    }[form]
    out = zeros(parts.size, kind)
    kernel.each(a.size, parts.transpose(axes).copy(), cos, sin, out, *extents, 0)
    expect(out, turned.transpose(axes), kind)
