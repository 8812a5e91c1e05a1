"""Times a new variant for sm_90 beside NVRTC's recompilation with the constant as a macro.

Both compilers are warm and stop at PTX. anywarp's time includes the trip to its compiler process
and storing the result in the cache. Needs no GPU.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

from nvidia_tools import Nvrtc, ToolError

KERNELS = Path(__file__).resolve().parent / "kernels"

# The parameter to fold, its first value, and the step to the next. It is `n` in the other kernels.
CONSTANTS = {
    "convolution": ("radius", 1, 1),
    "mandelbrot": ("limit", 256, 32),
    "matmul_naive": ("k", 256, 32),
    "matmul_tiled": ("k", 256, 32),
    "softmax": ("cols", 1024, 128),
    "spmv": ("rows", 65536, 256),
    "stencil": ("width", 1024, 32),
    "transpose": ("width", 1024, 32),
}


def measure(timer: str, nvrtc: Nvrtc, path: Path, rounds: int) -> tuple[float, float]:
    """The median milliseconds of anywarp and of NVRTC, which take turns."""
    name, first, step = CONSTANTS.get(path.stem, ("n", 65536, 256))
    source = re.sub(rf"\bint {name}\b", "int", path.read_text(), count=1)
    ours, theirs = [], []
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            [timer, path, path.stem, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "ANYWARP_CACHE_DIR": cache},
        ) as process,
    ):
        assert process.stdin and process.stdout
        for value in range(first, first + step * (rounds + 1), step):
            print(value, file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise ToolError(f"{timer} failed on {path.name}")
            ours.append(float(answer))
            start = time.perf_counter()
            nvrtc.ptx(f"#define {name} {value}\n{source}", 90)
            theirs.append(1e3 * (time.perf_counter() - start))
    # The first round warms up.
    return median(ours[1:]), median(theirs[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timer", metavar="PATH", required=True, help="the example time_variants")
    parser.add_argument("--rounds", type=int, default=7, metavar="R")
    options = parser.parse_args()
    nvrtc, ratios = Nvrtc(), {}
    print(f"{'ms':<20}{'anywarp':>9}{'NVRTC':>9}{'ratio':>9}")
    for path in sorted(KERNELS.glob("*.cu")):
        ours, theirs = measure(options.timer, nvrtc, path, options.rounds)
        ratios[path.stem] = ours / theirs
        print(f"{path.stem:<20}{ours:9.1f}{theirs:9.1f}{ours / theirs:9.2f}", flush=True)
    worst = max(ratios, key=lambda name: ratios[name])
    print(f"geomean {geometric_mean(ratios.values()):.2f} worst {worst} {ratios[worst]:.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
