"""CUB's block and warp algorithms, from three releases of NVIDIA's CCCL, against NumPy."""

import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from corpora import fetch
from corpora.harness import Anywarp, Array, Case

COLLECTIVES = Path(__file__).with_name("collectives.cu")
LOOK_BACK = Path(__file__).with_name("look_back.cu")
ITEMS = 4
TYPES = {
    "int": np.int32,
    "float": np.float32,
    "double": np.float64,
    "long long": np.int64,
    "unsigned short": np.uint16,
}
# The release that .ci/tools.txt installs, and two that are fetched.
INSTALLED = "13.0"
FETCHED = {
    "12.9": ("nvidia-cuda-cccl-cu12", "12.9.27", "nvidia/cuda_cccl/include"),
    "13.3": ("nvidia-cuda-cccl", "13.3.5.0.6", "nvidia/cu13/include/cccl"),
}


def installed() -> Path:
    return Path(sysconfig.get_path("purelib"), "nvidia/cu13/include/cccl")


@dataclass(frozen=True)
class Build:
    release: str
    value: str
    columns: int = 64
    rows: int = 1

    def __str__(self) -> str:
        return f"{self.value} {self.columns}x{self.rows}"

    def options(self) -> list[str]:
        if self.release == INSTALLED:
            headers = installed()
        else:
            name, version, folder = FETCHED[self.release]
            headers = fetch.wheel(name, version) / folder
        shape = [f"-DCOLUMNS={self.columns}", f"-DROWS={self.rows}"]
        return ["-I", str(headers), f"-DELEMENT={self.value}", *shape]


def cases() -> Iterator[Case]:
    first = Build(INSTALLED, "int", 128)
    builds = [
        first,
        Build(INSTALLED, "float", 16, 6),
        Build(INSTALLED, "double", 50),
        Build(INSTALLED, "long long", 256),
        Build(INSTALLED, "unsigned short", 32),
        Build(INSTALLED, "int", 20),
        *(Build(release, value, 128) for release in FETCHED for value in ("int", "double")),
    ]
    for build in builds:
        group = f"CCCL {build.release}"
        yield Case(f"{group} on the CPU", str(build), partial(_run_all, build))
        for target in ("sm_90", "gfx942") if build.columns == 128 else ():
            yield Case(f"{group} for {target}", str(build), partial(_compile, build, target))
    yield Case("slice", "reduce and scan", partial(_run_some, first), in_slice=True)
    for release in (INSTALLED, *FETCHED):
        for value in ("int", "long long"):
            run = partial(_look_back, Build(release, value))
            in_slice = (release, value) == (INSTALLED, "long long")
            yield Case(f"CCCL {release} look-back", value, run, in_slice)


def _run_all(build: Build, anywarp: Anywarp) -> dict[str, int]:
    kernels = anywarp.kernels(COLLECTIVES, build.options())
    for kernel in kernels:
        _check(build, kernel, anywarp)
    return {"match NumPy": len(kernels)}


def _run_some(build: Build, anywarp: Anywarp) -> None:
    for kernel in ("reduce_warps", "scan_raking", "warps_32"):
        _check(build, kernel, anywarp)
    anywarp.compile(COLLECTIVES, "sm_90", [*build.options(), "--kernel", "scan_warps"])


def _compile(build: Build, target: str, anywarp: Anywarp) -> dict[str, int]:
    anywarp.compile(COLLECTIVES, target, build.options())
    return {"compiled": len(anywarp.kernels(COLLECTIVES, build.options()))}


def _check(build: Build, kernel: str, anywarp: Anywarp) -> None:
    threads, dtype = build.columns * build.rows, TYPES[build.value]
    # Small whole numbers, so that every order of adding floats is exact.
    values = np.random.default_rng(1).integers(-50, 100, ITEMS * threads)
    values = (abs(values) if np.dtype(dtype).kind == "u" else values).astype(dtype)
    expected = np.concatenate(_expected(kernel, values)).astype(dtype)
    out = np.zeros_like(expected)
    block = (build.columns, build.rows)
    anywarp.launch(COLLECTIVES, kernel, 1, block, [values, out], build.options())
    np.testing.assert_array_equal(out, expected, kernel)


def _expected(kernel: str, values: Array) -> list[Array]:
    """The parts of the kernel's output."""
    threads = len(values) // ITEMS
    own = values[:threads]
    match kernel.split("_"):
        case ["reduce", _]:
            return [np.array([values.sum(), own[:-7].sum(), own.max()])]
        case ["scan", _]:
            odd = np.where(values % 2 == 1, np.arange(len(values)), 0)
            last_odd = values[np.maximum.accumulate(odd)]
            return [values.cumsum(), last_odd, own.cumsum() - own, np.full(threads, own.sum())]
        case ["warps", lanes]:
            warps = own.reshape(-1, threads if lanes == "whole" else int(lanes))
            before = np.maximum.accumulate(np.pad(warps[:, :-1], ((0, 0), (1, 0))), axis=1)
            sums = [_sums_at_heads(rows) for rows in (warps, own.reshape(-1, 4))]
            return [*sums, warps.cumsum(axis=1).ravel(), before.ravel()]
        case ["move", _]:
            return [values, values[:-5], np.zeros(5)]
        case ["exchange"]:
            return [values.reshape(ITEMS, threads).T.ravel()]
        case ["sort", _]:
            return [np.sort(values)]
        case ["differences"]:
            return [values[:1], np.diff(values)]
    raise ValueError(f"nothing is expected of `{kernel}`")


def _sums_at_heads(rows: Array) -> Array:
    sums = np.zeros_like(rows)
    sums[:, 0] = rows.sum(axis=1)
    return sums.ravel()


def _look_back(build: Build, anywarp: Anywarp) -> None:
    tiles, padding = 4096, 32
    values = np.random.default_rng(2).integers(-50, 100, 64 * tiles).astype(TYPES[build.value])
    for workers in ("1", "2"):
        pool = replace(anywarp, environment=anywarp.environment | {"ANYWARP_THREADS": workers})
        words, sums = np.ones(2 * (tiles + padding), np.uint64), values.copy()
        pool.launch(LOOK_BACK, "prepare", tiles // 64, 64, [words, tiles], build.options())
        pool.launch(LOOK_BACK, "scan", tiles, 64, [words, sums], build.options())
        np.testing.assert_array_equal(sums, values.cumsum(), f"with {workers} threads")
