"""Times a CUDA file of about 100 lines to PTX for sm_90, beside NVRTC. Needs no GPU.

A cold compile is a whole `anywarp compile` process with an empty cache. NVRTC gets a new process
too, but is timed only for loading its library and compiling. Later compiles are of an edited file.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from nvidia_tools import Nvrtc, ToolError, run

KERNELS = Path(__file__).resolve().parent / "kernels"
PARTS = ("black_scholes", "matmul_tiled", "softmax")


def source(edit: int) -> str:
    text = "".join((KERNELS / f"{name}.cu").read_text() for name in PARTS)
    return f"{text}__global__ void edited(int *x) {{ *x = {edit}; }}\n"


def elapsed_ms(start: float) -> float:
    return 1e3 * (time.perf_counter() - start)


def cold_nvrtc() -> float:
    text, start = source(0), time.perf_counter()
    Nvrtc().ptx(text, 90)
    return elapsed_ms(start)


def cold(anywarp: str, directory: Path) -> tuple[float, float]:
    path = directory / "cold.cu"
    path.write_text(source(0))
    environment = {**os.environ, "ANYWARP_CACHE_DIR": tempfile.mkdtemp(dir=directory)}
    options = ["--target", "sm_90", "--emit", "asm", "-o", str(directory / "cold.ptx")]
    start = time.perf_counter()
    run(anywarp, "compile", path, *options, environment=environment)
    ours = elapsed_ms(start)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return ours, pool.apply(cold_nvrtc)


def peak_megabytes_of_child(parent: int) -> float:
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    (child,) = (pid for path in lists for pid in path.read_text().split())
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def later(timer: str, directory: Path, rounds: int) -> tuple[list[tuple[float, float]], float]:
    """The times of each round, and the compiler's peak memory."""
    nvrtc, path, times = Nvrtc(), directory / "edited.cu", []
    environment = {**os.environ, "ANYWARP_CACHE_DIR": tempfile.mkdtemp(dir=directory)}
    pipe = subprocess.PIPE
    with subprocess.Popen([timer], stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        assert process.stdin and process.stdout
        for edit in range(rounds + 1):
            path.write_text(text := source(edit))
            print(path, file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise ToolError(f"{timer} failed")
            start = time.perf_counter()
            nvrtc.ptx(text, 90)
            times.append((float(answer), elapsed_ms(start)))
        return times[1:], peak_megabytes_of_child(process.pid)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anywarp", metavar="PATH", required=True)
    parser.add_argument("--timer", metavar="PATH", required=True, help="the example time_compiles")
    parser.add_argument("--rounds", type=int, default=11, metavar="R")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        first = [cold(options.anywarp, Path(directory)) for _ in range(options.rounds)]
        following, megabytes = later(options.timer, Path(directory), options.rounds)
    print(
        f"{f'ms for {len(source(0).splitlines())} lines':<20}{'anywarp':>9}{'NVRTC':>9}{'ratio':>9}"
    )
    for name, times in (("cold", first), ("later", following)):
        ours, theirs = map(median, zip(*times, strict=True))
        print(f"{name:<20}{ours:9.1f}{theirs:9.1f}{ours / theirs:9.2f}")
    print(f"the compiler's peak resident size is {megabytes:.0f} MB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
