"""Runs compute-bound kernels on one thread and on several, and prints the speed-up."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

import cases
from case import Case, Out
from compare import line, positive
from job import Job
from runners import Anywarp, RunError
from spellings import KERNELS


def tiny_blocks(directory: Path) -> Job:
    """Its blocks take nanoseconds, so a cache line that workers fought over would show."""
    source = directory / "tiny_blocks.cl"
    source.write_text(
        "__kernel void tiny_blocks(__global volatile int *zero) { if (*zero) *zero = 1; }"
    )
    zero = np.zeros(1, np.int32)
    return Job(source, Case((10_000_000,), (32,), [Out(zero)]), directory)


def jobs(directory: Path) -> Iterator[Job]:
    for make in (cases.nbody, cases.mandelbrot, cases.matmul_tiled):
        yield Job(KERNELS / f"{make.__name__}.cl", make(np.random.default_rng(0)), directory)
    yield tiny_blocks(directory)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, metavar="PATH", help="the command to measure")
    add("--threads", type=positive, default=2, metavar="T", help="to compare (%(default)s)")
    add("--rounds", type=positive, default=10, metavar="R", help="turns for each (%(default)s)")
    add("--repeat", type=positive, default=20, metavar="N", help="launches per turn (%(default)s)")
    options = parser.parse_args()

    print(line("ms per launch", ["1 thread", f"{options.threads} threads"], "ratio"))
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        runners = [Anywarp(options.anywarp, directory / "cache") for _ in range(2)]
        for runner, threads in zip(runners, [1, options.threads], strict=True):
            runner.env["ANYWARP_THREADS"] = str(threads)
        for job in jobs(directory):
            job.save_inputs()
            try:
                rounds = [
                    [median(runner.run(job, options.repeat).launch_ms) for runner in runners]
                    for _ in range(options.rounds)
                ]
            except RunError as error:
                print(f"{job.source.stem}: {error}", file=sys.stderr)
                return 1
            one, several = map(min, zip(*rounds, strict=True))
            print(line(job.source.stem, [f"{one:.2f}", f"{several:.2f}"], f"{one / several:.2f}"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
