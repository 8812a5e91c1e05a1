"""IR that other compilers make of two small kernels: run on the CPU, and compiled for each GPU."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from corpora.fetch import REPOSITORY
from corpora.harness import Anywarp, Argument, Array, Case, Failure

HERE = Path(__file__).parent
# .ci/setup installs these.
PYTHON = REPOSITORY / "target/producers/bin/python"
LDC = REPOSITORY / "target/conda/ldc/bin/ldc2"
GPUS = ("sm_90", "gfx942", "gfx1100", "metal")

# Given a kernel's name and an empty folder, it leaves there one file of IR that has the kernel.
Producer = Callable[[str, Path], None]


def _run(folder: Path, *command: str | Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed: {done.stderr}")


def _clang(version: int, source: str, options: str, _: str, folder: Path) -> None:
    output = ["-c", "-emit-llvm", "-o", "kernels.bc"]
    _run(folder, f"clang-{version}", *options.split(), HERE / source, *output)


def _ldc(level: str, _: str, folder: Path) -> None:
    options = [level, "-c", "-betterC", "-mdcompute-targets=cuda-800", "-output-ll", "-output-o"]
    _run(folder, LDC, *options, "-of=host.o", HERE / "kernels.d")
    (folder / "host.ll").unlink(missing_ok=True)


def _zig(target: str, processor: str, _: str, folder: Path) -> None:
    options = ["-target", target, "-mcpu", processor, "-O", "ReleaseFast", "-fno-emit-bin"]
    options += ["--cache-dir", "cache", "-femit-llvm-bc=kernels.bc"]
    _run(folder, PYTHON, "-m", "ziglang", "build-obj", HERE / "kernels.zig", *options)


def _numba(kernel: str, folder: Path) -> None:
    _run(folder, PYTHON, HERE / "numba_kernels.py", kernel, "kernels.ll")


def _producers() -> Iterator[tuple[str, str, Producer]]:
    cuda = "-x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_80"
    hip = "-x hip -std=c++17 --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx90a"
    dialects = {
        "NVVM": ("kernels.cu", f"{cuda} -Xclang -target-feature -Xclang +ptx70"),
        "AMDGPU": ("kernels.cu", hip),
        "SPIR": ("kernels.cl", "-x cl -cl-std=CL1.2 --target=spir64"),
    }
    # Version 14 writes typed pointers.
    for version in (14, 22):
        for dialect, (source, options) in dialects.items():
            for level in ("-O0", "-O2"):
                producer = partial(_clang, version, source, f"{options} {level} -g")
                yield f"clang {version}", f"{dialect} {level}", producer
    yield from (("LDC", level, partial(_ldc, level)) for level in ("-O0", "-O2"))
    yield "Zig", "NVVM", partial(_zig, "nvptx64-cuda", "sm_90")
    yield "Zig", "AMDGPU", partial(_zig, "amdgcn-amdhsa", "gfx942")
    yield "Numba", "NVVM", _numba


def _as_numba_passes(argument: Argument) -> list[Argument]:
    """An array is its owner, parent, count, item size, data, shape and strides."""
    if not isinstance(argument, np.ndarray):
        return [argument]
    size, step = argument.size, argument.itemsize
    return [None, None, size, step, argument, size, step]


def _check(producer: Producer, anywarp: Anywarp) -> dict[str, int]:
    def launch(kernel: str, *arguments: Argument) -> None:
        if producer is _numba:
            arguments = tuple(part for it in arguments for part in _as_numba_passes(it))
        with tempfile.TemporaryDirectory() as scratch:
            producer(kernel, Path(scratch))
            (ir,) = (it for it in Path(scratch).iterdir() if it.suffix in (".ll", ".bc"))
            (name,) = (name for name in anywarp.kernels(ir) if kernel in name)
            anywarp.launch(ir, name, 3, 64, arguments)
            for target in GPUS:
                anywarp.compile(ir, target, ["--kernel", name])

    x: Array = np.arange(192, dtype=np.float32) ** 2
    y: Array = np.ones(192, np.float32)
    launch("roots", 190, 0.5, x, y)
    np.testing.assert_array_equal(y, [*(1 + np.arange(190) / 2), 1, 1])
    data, total = np.arange(192, dtype=np.int32), np.zeros(1, np.int32)
    launch("reverse", data, total)
    np.testing.assert_array_equal(data, np.arange(192).reshape(3, 64)[:, ::-1].ravel())
    assert total[0] == 64, total
    return {"ran on the CPU and compiled for 4 GPUs": 2}


def cases() -> Iterator[Case]:
    for group, name, producer in _producers():
        yield Case(group, name, partial(_check, producer), in_slice="-O0" not in name)
