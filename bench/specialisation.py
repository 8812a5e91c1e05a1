"""Runs the kernels that have constants with specialisation off, explicit and automatic."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import cases
from compare import line, positive
from job import Job
from measure import Result
from runners import Anywarp, RunError

KERNELS = Path(__file__).resolve().parent / "kernels"
LEARNING_MS = 3000  # of launches: time to grow hot, to compile, and for the trial
WAYS = ["off", "block only", "explicit", "automatic"]


def runners(program: str, caches: Path) -> dict[str, Anywarp]:
    """Each has its own cache, so that only `automatic` has lessons to remember."""
    ways = {way: Anywarp(program, caches / way, specialize=way == "explicit") for way in WAYS}
    for way, runner in ways.items():
        runner.env["ANYWARP_SPECIALIZE"] = "on" if way in ("block only", "automatic") else "off"
    return ways


def measure(program: str, job: Job, rounds: int, repeat: int) -> dict[str, Result]:
    """One long run teaches `automatic`. Then the ways take turns, each in a new process."""
    results = {way: Result() for way in WAYS}
    with tempfile.TemporaryDirectory() as caches:
        ways = runners(program, Path(caches))
        for number in range(rounds):
            for way, runner in list(ways.items()):
                try:
                    if way == "automatic" and number == 0:
                        launch_ms = min(runner.run(job, repeat).launch_ms)
                        runner.run(job, max(200, round(LEARNING_MS / launch_ms)))
                    results[way].rounds_ms.append(median(runner.run(job, repeat).launch_ms))
                except RunError as error:
                    results[way].error = str(error)
                    del ways[way]
    return results


def main() -> int:
    makers = {make.__name__: make for make in cases.CASES}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, metavar="PATH", help="the command to measure")
    add("--only", nargs="+", action="extend", choices=makers, metavar="NAME", help="these cases")
    add("--rounds", type=positive, default=10, metavar="R", help="turns per way (%(default)s)")
    add("--repeat", type=positive, default=5, metavar="N", help="launches per turn (%(default)s)")
    options = parser.parse_args()

    print(line("ms per launch", WAYS, ""))
    speed_ups: dict[str, list[float]] = {way: [] for way in WAYS}
    failed = 0
    for name in options.only or makers:
        with tempfile.TemporaryDirectory() as directory:
            case = makers[name](np.random.default_rng(0))
            job = Job(KERNELS / f"{name}.cl", case, Path(directory))
            if not job.constants():
                continue
            job.save_inputs()
            results = measure(options.anywarp, job, options.rounds, options.repeat)
        times = {way: result.ms for way, result in results.items() if result.ms}
        cells = [f"{times[way]:.2f}" if way in times else "FAILED" for way in WAYS]
        print(line(name, cells, ""), flush=True)
        for way, result in results.items():
            if result.error:
                failed += 1
                print(f"{name}: {way}: {result.error}", file=sys.stderr)
            elif len(times) == len(WAYS):
                speed_ups[way].append(times["off"] / times[way])

    if speed_ups["off"]:
        means = {way: geometric_mean(ratios) for way, ratios in speed_ups.items()}
        print(line("speed-up, geomean", [f"{mean:.2f}" for mean in means.values()], ""))
        print(line("speed-up, worst", [f"{min(it):.2f}" for it in speed_ups.values()], ""))
        print(f"automatic/explicit {means['automatic'] / means['explicit']:.3f} failed {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
