"""candle-kernels (MIT or Apache-2.0): every kernel is compiled, run, and compared with NumPy."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from corpora import fetch
from corpora.harness import Anywarp, Case, Failure
from corpora.sets.candle import convolution, elementwise, indexing, quantized, reduction
from corpora.sets.candle.kernel import Kernel

CHECKS = [
    check
    for module in (convolution, elementwise, indexing, quantized, reduction)
    for check in module.checks
]

# Each file's number of kernels, and those of them that CI runs.
FILES = {
    "affine": (10, ["affine_f8_e4m3"]),
    "binary": (96, ["bmul_bf16"]),
    "cast": (58, ["cast_f64_bf16"]),
    "conv": (66, ["conv2d_f16"]),
    "fill": (24, ["fill_bf16"]),
    "indexing": (125, ["ia_u32_f16"]),
    "quantized": (142, ["mul_mat_vec_q3_K_q8_1_cuda2", "quantize_q8_1"]),
    "reduce": (71, ["softmax_f16", "sum_bf16"]),
    "sort": (14, ["asort_desc_f16"]),
    "ternary": (26, ["where_u8_f32"]),
    "unary": (123, ["ugelu_bf16"]),
}

# What Metal cannot express, by a part of the message.
BEYOND_METAL = {
    "double": "arithmetic on double",
    "64-bit atomics": "64-bit atomics",
    "threadgroup memory": "more than 32 KiB of shared memory",
}


def source(file: str) -> Path:
    return fetch.crate("candle-kernels", "0.11.1") / "src" / f"{file}.cu"


def kernels(file: str, anywarp: Anywarp) -> list[str]:
    names = anywarp.kernels(source(file))
    assert len(names) == FILES[file][0], f"{file}.cu has {len(names)} kernels"
    return names


def compile_file(file: str, target: str, anywarp: Anywarp) -> dict[str, int]:
    anywarp.compile(source(file), target)
    return {"compiled": len(kernels(file, anywarp))}


def compile_for_metal(file: str, anywarp: Anywarp) -> dict[str, int]:
    outcomes: Counter[str] = Counter()
    for name in kernels(file, anywarp):
        try:
            anywarp.compile(source(file), "metal", ["--kernel", name])
            outcomes["compiled"] += 1
        except Failure as failure:
            headline = next(line for line in str(failure).splitlines() if "error:" in line)
            reasons = [why for part, why in BEYOND_METAL.items() if part in headline]
            if not reasons:
                raise Failure(f"{name}: {failure}") from failure
            outcomes[f"refused for {reasons[0]}"] += 1
    return outcomes


def run_kernel(file: str, name: str, anywarp: Anywarp) -> None:
    for pattern, check in CHECKS:
        if match := re.fullmatch(pattern, name):
            check(Kernel(anywarp, source(file), name), *match.groups())
            return
    raise Failure("it has no check")


def run_file(file: str, anywarp: Anywarp) -> dict[str, int]:
    names = [name for name in kernels(file, anywarp) if name not in FILES[file][1]]
    failures = []
    for name in names:
        try:
            run_kernel(file, name, anywarp)
        except (Failure, AssertionError) as failure:
            failures.append(f"{name}: {failure}")
    if failures:
        raise Failure("\n".join(failures))
    return {"passed": len(names)}


def cases() -> Iterator[Case]:
    for file, (_, chosen) in FILES.items():
        for name in chosen:
            yield Case("matches NumPy", f"{file}/{name}", partial(run_kernel, file, name), True)
        yield Case("matches NumPy", f"{file}/others", partial(run_file, file))
    for file in FILES:
        for target in ("cpu", "sm_90", "gfx942"):
            yield Case(target, file, partial(compile_file, file, target), file == "affine")
        yield Case("metal", file, partial(compile_for_metal, file), file == "affine")
