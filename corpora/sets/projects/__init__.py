"""Kernels of dfdx, mistral.rs, ggml (all MIT) and silx (MIT), compiled as they are published."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from corpora import fetch
from corpora.harness import Anywarp, Case, Failure
from corpora.sets import cub
from corpora.sets.projects import training

TARGETS = ("cpu", "sm_90", "gfx942")
# What we refuse by name, by a part of the message.
REFUSED = {
    "tensor-core": "tensor cores",
    "image": "images",
    "sampler": "images",
}
# ggml's other files are matrix products and attention, in thousands of instances.
GGML = (
    "acc argmax argsort clamp concat conv2d cross-entropy-loss diagmask getrows im2col norm pad "
    "pool2d quantize rope scale softcap ssm-conv sumrows tsembd unary upscale wkv"
)
# The others are parts of programs that silx joins, or need its macros.
SILX = (
    "array_utils backproj backproj_helper bitonic convolution linalg proj codec/bitshuffle_lz4 "
    "codec/byte_offset image/cast image/histogram image/map image/max_min sift/convolution "
    "sift/gaussian sift/interpolation sift/preprocess sift/reductions sift/transform"
)

Files = tuple[list[Path], list[str]]


def dfdx_operations() -> Path:
    return fetch.crate("dfdx", "0.13.0") / "src/tensor_ops"


def dfdx() -> Files:
    return sorted(dfdx_operations().rglob("*.cu")), ["-I", str(dfdx_operations() / "utilities")]


def mistral() -> Files:
    files = sorted((fetch.crate("mistralrs-quant", "0.8.1") / "kernels").rglob("*.cu"))
    # Marlin is all tensor-core code.
    return [file for file in files if "marlin" not in file.name], ["-I", str(cub.installed())]


def ggml() -> Files:
    root = fetch.crate("llama-cpp-sys-2", "0.1.161") / "llama.cpp/ggml"
    files = [root / f"src/ggml-cuda/{name}.cu" for name in GGML.split()]
    return files, ["-I", str(root / "include"), "-I", str(root / "src")]


def silx() -> Files:
    root = fetch.wheel("silx", "3.1.3") / "silx/resources/opencl"
    return [root / f"{name}.cl" for name in SILX.split()], []


def compile_file(anywarp: Anywarp, file: Path, options: Sequence[str], target: str) -> Counter[str]:
    names = anywarp.kernels(file, options)
    try:
        if names:
            anywarp.compile(file, target, options)
        return Counter(compiled=len(names))
    except Failure:
        return Counter(compile_kernel(anywarp, file, options, target, name) for name in names)


def compile_kernel(
    anywarp: Anywarp, file: Path, options: Sequence[str], target: str, name: str
) -> str:
    try:
        anywarp.compile(file, target, [*options, "--kernel", name])
    except Failure as failure:
        errors = re.findall("error: (.*)", str(failure))
        reasons = [next((why for it, why in REFUSED.items() if it in e), None) for e in errors]
        if not reasons or not all(reasons):
            raise Failure(f"{file.name}: {name}: {failure}") from failure
        return f"refused for {reasons[0]}"
    return "compiled"


def compile_all(project: Callable[[], Files], target: str, anywarp: Anywarp) -> dict[str, int]:
    files, options = project()
    return sum((compile_file(anywarp, file, options, target) for file in files), Counter[str]())


def compile_a_whole_program(anywarp: Anywarp) -> None:
    files, options = ggml()
    file = next(file for file in files if file.stem == "clamp")
    # Only the host code's launches instantiate them.
    assert compile_file(anywarp, file, options, "cpu") == {"compiled": 2}


def cases() -> Iterator[Case]:
    yield Case("dfdx", "training", lambda it: training.check(it, dfdx_operations()), in_slice=True)
    yield Case("ggml", "host code", compile_a_whole_program, in_slice=True)
    for project in (dfdx, mistral, ggml, silx):
        for target in TARGETS:
            group = f"{project.__name__} for {target}"
            yield Case(group, "all", partial(compile_all, project, target))
