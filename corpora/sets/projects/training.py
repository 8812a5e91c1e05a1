"""Logistic regression, trained with Adam by dfdx's kernels as dfdx would launch them."""

from pathlib import Path

import numpy as np

from corpora.harness import Anywarp, Argument, Array

SAMPLES, FEATURES, STEPS, RATE = 256, 12, 8, 0.25
BLOCK = 128
# A kernel's first parameter is an empty struct.
NO_SETTINGS = "{}"


def sizes(*numbers: int) -> Array:
    return np.array(numbers, np.uint64)


def on_kernels(anywarp: Anywarp, operations: Path, x: Array, labels: Array) -> Array:
    def launch(file: str, kernel: str, threads: int, *arguments: Argument) -> None:
        options = ["-I", str(operations / "utilities")]
        anywarp.launch(operations / file, kernel, -(-threads // BLOCK), BLOCK, arguments, options)

    def zeros(count: int) -> Array:
        return np.zeros(count, np.float32)

    n, k, total = SAMPLES, FEATURES, SAMPLES * FEATURES
    weights, moments = zeros(k), (zeros(k), zeros(k))
    for step in range(1, STEPS + 1):
        products, logits, d_logits, d_products, d_weights = map(zeros, (total, n, n, total, k))
        # A shape is followed by each operand's strides, and 0 broadcasts.
        settings = (NO_SETTINGS, total, 2, sizes(n, k, k, 1, 0, 1))
        launch("mul/binary_mul.cu", "bmul_fwd_f32", total, *settings, x, weights, products)
        layout = sizes(n, k, k, 1)
        launch(
            "sum_to/sum_to.cu", "sum_to_fwd_f32", total, total, 2, 1, k, layout, products, logits
        )

        settings, mean = (NO_SETTINGS, n, 1, sizes(n, 1, 1)), zeros(n) + 1 / n
        launch("bce/bce.cu", "bce_bwd_lhs_f32", n, *settings, logits, d_logits, 1, labels, mean)
        layout = sizes(n, k, k, 1, 1, 0)
        launch(
            "sum_to/sum_to.cu", "sum_to_bwd_f32", total, total, 2, 1, layout, d_products, d_logits
        )
        settings = (NO_SETTINGS, total, 2, sizes(*[0] * 6, k, n, 1, k, 1, k))
        operands = (x, weights, d_weights, n, d_products)
        launch("mul/binary_mul.cu", "bmul_bwd_rhs_f32", total, *settings, *operands)
        adam = f"{{{RATE},0.9,0.999,1e-8,0,0}}"
        launch("adam/adam.cu", "adam_update_f32", k, adam, k, step, weights, *moments, d_weights)
    return weights


def on_numpy(x: Array, labels: Array) -> Array:
    weights, mean, square = np.zeros((3, FEATURES))
    for step in range(1, STEPS + 1):
        gradient = (1 / (1 + np.exp(-x @ weights)) - labels) @ x / SAMPLES
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        size = np.sqrt(square / (1 - 0.999**step))
        weights = weights - RATE * mean / (1 - 0.9**step) / (size + 1e-8)
    return np.asarray(weights)


def check(anywarp: Anywarp, operations: Path) -> None:
    random = np.random.default_rng(3)
    x = random.normal(size=(SAMPLES, FEATURES)).astype(np.float32)
    labels = (x @ random.normal(size=FEATURES) > 0).astype(np.float32)
    weights = on_kernels(anywarp, operations, x, labels)
    np.testing.assert_allclose(weights, on_numpy(x, labels), atol=1e-3)
    assert np.mean((x @ weights > 0) == labels) > 0.9
