"""Runs each kernel's CUDA and OpenCL spellings on anywarp, checks both, prints their time ratio."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import cases
from case import Maker
from compare import line, positive
from job import Job
from measure import Result
from runners import Anywarp, RunError

KERNELS = Path(__file__).resolve().parent / "kernels"
SPELLINGS = {"CUDA": ".cu", "OpenCL": ".cl"}


def measure(
    anywarp: Anywarp, make: Maker, sources: dict[str, Path], rounds: int, repeat: int
) -> dict[str, Result]:
    """The spellings take turns on the same inputs, so that noise falls on both alike."""
    results = {language: Result() for language in sources}
    case = make(np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as directory:
        jobs = {language: Job(path, case, Path(directory)) for language, path in sources.items()}
        jobs["CUDA"].save_inputs()
        for _ in range(rounds):
            for language, job in list(jobs.items()):
                try:
                    results[language].rounds_ms.append(median(anywarp.run(job, repeat).launch_ms))
                except RunError as error:
                    results[language].error = str(error)
                    del jobs[language]
    return results


def conclude(ratios: dict[str, float], failed: int) -> int:
    """Prints the last line, in which a higher ratio is worse, and returns the exit status."""
    geomean = geometric_mean(ratios.values()) if ratios else 0.0
    worst = max(ratios, key=ratios.__getitem__, default="-")
    print(f"geomean {geomean:.3f} worst {worst} {ratios.get(worst, 0.0):.3f} failed {failed}")
    return 1 if failed else 0


def main() -> int:
    makers = {make.__name__: make for make in cases.CASES + cases.CUDA_ONLY_CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, metavar="PATH", help="the command to measure")
    add("--only", nargs="+", action="extend", choices=makers, metavar="NAME", help="these cases")
    add("--rounds", type=positive, default=6, metavar="R", help="turns per spelling (%(default)s)")
    add("--repeat", type=positive, default=5, metavar="N", help="launches per turn (%(default)s)")
    options = parser.parse_args()

    print(line("ms per launch", list(SPELLINGS), "ratio"))
    ratios: dict[str, float] = {}
    failed = 0
    with tempfile.TemporaryDirectory() as cache:
        anywarp = Anywarp(options.anywarp, Path(cache))
        for name in options.only or makers:
            languages = ["CUDA"] if makers[name] in cases.CUDA_ONLY_CASES else list(SPELLINGS)
            sources = {language: KERNELS / (name + SPELLINGS[language]) for language in languages}
            results = measure(anywarp, makers[name], sources, options.rounds, options.repeat)
            times = {language: result.ms for language, result in results.items() if result.ms}
            if times.keys() == SPELLINGS.keys():
                ratios[name] = times["CUDA"] / times["OpenCL"]
            cells = [f"{result.ms:.2f}" if result.ms else "FAILED" for result in results.values()]
            print(line(name, cells, f"{ratios[name]:.2f}" if name in ratios else ""), flush=True)
            for language, result in results.items():
                if result.error:
                    failed += 1
                    print(f"{name}: {language}: {result.error}", file=sys.stderr)

    return conclude(ratios, failed)


if __name__ == "__main__":
    sys.exit(main())
