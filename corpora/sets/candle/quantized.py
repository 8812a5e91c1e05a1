"""quantized.cu. A matrix is stored by rows, and a product's result by columns."""

import numpy as np

from corpora.harness import Array
from corpora.sets.candle.blocks import FIELDS, random_blocks
from corpora.sets.candle.kernel import TYPE, Checks, Kernel, cast, expect, wide, zeros

checks = Checks()
FORM = r"(q\d_?[01Kk])"
ROWS, DEPTH = 6, 2048
IDS = np.array([4, 0, 5, 4], np.uint32)

# The rows and columns of the result that one block of mul_mat_* makes.
TILES = {
    **dict.fromkeys(["q4_0", "q4_1", "q2_K", "q4_K", "q5_K"], (128, 64)),
    **dict.fromkeys(["q5_0", "q5_1", "q8_0"], (64, 128)),
    "q3_K": (128, 128),
    "q6_K": (64, 64),
}


def matrix(kernel: Kernel, form: str, rows: int) -> tuple[Array, Array]:
    packed, values = random_blocks(kernel.random, f"{form[:2]}_{form[-1].upper()}", rows * DEPTH)
    return packed, values.reshape(rows, DEPTH)


def expect_product(got: Array, wanted: Array) -> None:
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-5 * np.abs(wanted).max())


def dequantising_threads(form: str) -> int:
    return 64 if form in ("q2_K", "q3_K", "q5_K", "q6_K") else 32


@checks.of(f"dequantize_block_{FORM}_{TYPE}")
def dequantise(kernel: Kernel, form: str, kind: str) -> None:
    packed, values = matrix(kernel, form, 2)
    out = zeros(values.shape, kind)
    if form in ("q5_0", "q5_1"):
        kernel.launch(out.size // 512, 256, packed, out, out.size)
    else:
        count = [] if form.endswith("K") else [out.size // 32]
        kernel.launch(out.size // 256, dequantising_threads(form), packed, out, *count)
    expect(out, values, kind)


@checks.of(f"get_rows_{FORM}")
def get_quantised_rows(kernel: Kernel, form: str) -> None:
    (packed, values), out = matrix(kernel, form, ROWS), zeros((len(IDS), DEPTH), "f32")
    threads = dequantising_threads(form) if form.endswith("K") else 128
    kernel.launch((len(IDS), DEPTH // 256), threads, packed, IDS, out, DEPTH, packed.size // ROWS)
    expect(out, values[IDS], "f32")


@checks.of(f"get_rows_{TYPE}")
def get_rows(kernel: Kernel, kind: str) -> None:
    x, out = kernel.numbers((ROWS, DEPTH), kind), zeros((len(IDS), DEPTH), "f32")
    kernel.launch((len(IDS), 2), 128, x, IDS, out, DEPTH, 0)
    expect(out, wide(x)[IDS], "f32")


@checks.of(f"dequantize_mul_mat_vec_{FORM}(?:_cuda)?")
def times_floats(kernel: Kernel, form: str) -> None:
    (packed, values), y = matrix(kernel, form, ROWS), kernel.numbers(DEPTH, "f32")
    out, rows = zeros(ROWS, "f32"), [] if form == "q5_k" else [ROWS]
    kernel.launch(ROWS, 32, packed, y, out, DEPTH, *rows)
    expect_product(out, values @ wide(y))


@checks.of(rf"mul_mat_vec_{FORM}_q8_1_cuda(\d)")
def times_vectors(kernel: Kernel, form: str, count: str) -> None:
    columns = int(count)
    (left, x), (right, y) = matrix(kernel, form, ROWS), matrix(kernel, "q8_1", columns)
    grid, warps = ROWS if columns == 1 else ROWS // 2, 4 if columns <= 4 else 2
    out = zeros((columns, ROWS), "f32")
    kernel.launch(grid, (32, warps), left, right, out, DEPTH, ROWS, DEPTH, ROWS)
    expect_product(out, y @ x.T)


@checks.of(f"mul_mat_{FORM}")
def times_matrix(kernel: Kernel, form: str) -> None:
    rows, columns = 150, 70
    (left, x), (right, y) = matrix(kernel, form, rows), matrix(kernel, "q8_1", columns)
    grid = -(-rows // TILES[form][0]), -(-columns // TILES[form][1])
    out = zeros((columns, rows), "f32")
    kernel.launch(grid, (32, 4), left, right, out, DEPTH, rows, columns, DEPTH, rows)
    expect_product(out, y @ x.T)


@checks.of(f"indexed_moe_forward_{FORM}_q8_1")
def experts(kernel: Kernel, form: str) -> None:
    rows = 8
    (left, x), (right, y) = matrix(kernel, form, ROWS * rows), matrix(kernel, "q8_1", len(IDS))
    out = zeros((len(IDS), rows), "f32")
    kernel.launch((rows, 2, 2), (32, 4), left, right, IDS, out, rows, DEPTH, 2, 2, DEPTH, 2)
    # candle spaces the experts as if every block held 256 numbers, and q8_0's hold 32.
    spacing = rows // 8 if form == "q8_0" else rows
    wanted = [x[expert * spacing :][:rows] @ y[task] for task, expert in enumerate(IDS)]
    expect_product(out, np.array(wanted))


@checks.of("quantize_q8_1")
def quantise(kernel: Kernel) -> None:
    x, blocks = kernel.numbers((3, 500), "f32"), np.zeros(3 * 16, FIELDS["q8_1"])
    kernel.launch((2, 3), 256, x, blocks.view(np.uint8), 500, 512)
    padded = np.pad(x, [(0, 0), (0, 12)]).reshape(-1, 32)
    scales = np.abs(padded).max(1) / np.float32(127)
    expect(blocks["d"], scales, "f16")
    expect(blocks["sum"], cast(wide(padded).sum(1), "f16"), "f16", 1)
    expect(blocks["low"], np.rint(padded / scales[:, None]), "i32")
