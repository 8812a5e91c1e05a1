"""Compiles and runs a usual job and one ten times its size, and prints how time and memory grow.

Time is that of the CPU, in the command and its compiler together, with an empty cache. Memory is
the peak of the larger of the two. The status is 1 if either grows more than twelvefold.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

MOST_GROWTH = 12

# Each is one step of a kernel, in which N is its number. A usual kernel has about 100 lines.
STEPS = {
    "arithmetic": (100, "x = x * y + N.5f; y -= x * 0.25f;"),
    "loads and stores": (100, "out[i + N * n] = x += in[i + N * n];"),
    "math": (30, "x = sinf(x + N) * expf(y); y = sqrtf(x * x + y);"),
    "barriers": (30, "s[t] = x; __syncthreads(); x += s[(t + N) % 64]; __syncthreads();"),
    "shuffles": (100, "x += __shfl_xor_sync(~0u, x * N, N % 32);"),
    "uniform loops": (30, "for (int j = 0; j < n; j++) x = x * in[j] + N;"),
    "divergent loops": (30, "for (int j = 0; j < t % 4 + n; j++) x = x * in[j] + N;"),
    "divergent branches": (30, "if (x > in[N]) out[i] = x *= y; else y += in[i] * N;"),
    "else if": (30, "if (t + n == N) out[i + N] = x *= in[N]; else"),
    "cases": (100, "case N: x = x * N + in[i + N]; break;"),
}


def kernel(name: str, step: str, count: int) -> str:
    steps = "\n".join(step.replace("N", str(number)) for number in range(count))
    body = f"switch (t + n) {{ {steps} }}" if step.startswith("case") else f"{steps};"
    return f"""__global__ void {name}(int n, const float *in, float *out) {{
        __shared__ float s[64];
        int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
        float x = in[i], y = t;
        {body}
        out[i] = x + y;
    }}\n"""


def launch(blocks: int) -> list[str]:
    floats = f"float32:{64 * blocks + 4096}"
    shape = ["--grid", str(blocks), "--block", "64"]
    return ["run", "k.cu", "--kernel", "k", *shape, "--", "2", f"zeros:{floats}", f"out:o:{floats}"]


# A job's source and arguments, for a factor.
Job = Callable[[int], tuple[str, list[str]]]


def longer(usual: int, step: str) -> Job:
    return lambda factor: (kernel("k", step, usual * factor), launch(1))


def more_kernels(factor: int) -> tuple[str, list[str]]:
    """A bundle has a job for each kernel, as a program that launches them all does."""
    step = STEPS["arithmetic"][1]
    source = "".join(kernel(f"k{number}", step, 20) for number in range(30 * factor))
    return source, ["compile", "k.cu", "--target", "cpu", "-o", "k.awb"]


JOBS: dict[str, Job] = {
    **{f"length: {name}": longer(*step) for name, step in STEPS.items()},
    "kernels": more_kernels,
    "grid": lambda factor: (kernel("k", STEPS["math"][1], 10), launch(65536 * factor)),
}


def measure(anywarp: Path, source: str, arguments: list[str]) -> tuple[float, float]:
    """Milliseconds and MiB."""
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        Path("k.cu").write_text(source)
        settings = {"ANYWARP_CACHE_DIR": "cache", "ANYWARP_CACHE_URL": ""}
        process = os.posix_spawn(anywarp, [str(anywarp), *arguments], os.environ | settings)
        _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"anywarp {' '.join(arguments)} failed")
    return 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, type=Path, metavar="PATH", help="the command to measure")
    add("--rounds", type=int, default=3, metavar="R", help="of which the best counts (%(default)s)")
    add("only", nargs="*", metavar="WORD", help="run only the jobs whose names hold one of these")
    options = parser.parse_args()
    anywarp, worst = options.anywarp.resolve(), 0.0

    print(f"{'':28}{'ms':>8}{'at 10x':>8}{'ratio':>7}{'MiB':>8}{'at 10x':>8}{'ratio':>7}")
    for name, job in JOBS.items():
        if options.only and not any(word in name for word in options.only):
            continue
        rounds = [[measure(anywarp, *job(by)) for by in (1, 10)] for _ in range(options.rounds)]
        line = f"{name:28}"
        for quantity in range(2):
            usual, large = (min(pair[size][quantity] for pair in rounds) for size in range(2))
            line += f"{usual:8.0f}{large:8.0f}{large / usual:7.1f}"
            worst = max(worst, large / usual)
        print(line, flush=True)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
