"""Runs compute-bound kernels on one thread and on several, and prints the speed-up."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import cases
from compare import line, positive
from job import Job
from runners import Anywarp, RunError
from spellings import KERNELS

COMPUTE_BOUND = [cases.nbody, cases.mandelbrot, cases.matmul_tiled]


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
        for make in COMPUTE_BOUND:
            job = Job(KERNELS / f"{make.__name__}.cl", make(np.random.default_rng(0)), directory)
            job.save_inputs()
            try:
                rounds = [
                    [median(runner.run(job, options.repeat).launch_ms) for runner in runners]
                    for _ in range(options.rounds)
                ]
            except RunError as error:
                print(f"{make.__name__}: {error}", file=sys.stderr)
                return 1
            one, several = map(min, zip(*rounds, strict=True))
            print(line(make.__name__, [f"{one:.2f}", f"{several:.2f}"], f"{one / several:.2f}"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
