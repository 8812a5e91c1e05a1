"""Times `--check` beside Oclgrind, and measures its memory. Any report counts as a failure."""

import argparse
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import case
import cases
import oclgrind
from compare import positive
from job import Job
from runners import Anywarp, RunError

HERE = Path(__file__).resolve().parent
# Leaves each kernel some seconds of Oclgrind's time.
SHRINK = 64


def buffer_bytes(job: Job) -> int:
    arrays = [it.expected if isinstance(it, case.Out) else it for it in job.case.args]
    return sum(it.nbytes for it in arrays if isinstance(it, np.ndarray))


def prepare(source: Path, made: case.Case, directory: Path) -> Job:
    job = Job(source, made, directory)
    job.save_inputs()
    return job


def peak_bytes(anywarp: Anywarp, job: Job, *options: str) -> int:
    """Of a run that prints nothing, and whose results are right."""
    job.reset_outputs()
    # A child of this process would count this process's own peak.
    command = ["/usr/bin/time", "--format=%M", *anywarp.command(job, *options)]
    done = subprocess.run(command, env=anywarp.env, capture_output=True, text=True, check=False)
    if done.returncode != 0 or not done.stderr.strip().isdigit():
        raise RunError(done.stderr)
    if fault := job.fault():
        raise RunError(f"wrong result: {fault}")
    return int(done.stderr) << 10


def memory_ratio(anywarp: Anywarp, job: Job) -> float:
    """The buffers and what checking adds to the process, over the buffers."""
    # The first run of each starts a compiler, which would count.
    plain, checked = ([peak_bytes(anywarp, job, *it) for _ in range(2)] for it in ([], ["--check"]))
    return 1 + (checked[1] - plain[1]) / buffer_bytes(job)


def times(checker: Anywarp, job: Job, rounds: int) -> tuple[float, float]:
    """The best launch of Oclgrind's and of ours, in milliseconds."""
    with closing(oclgrind.worker(job.directory / "log")) as peer:
        turns = [(peer.run(job, 0).first_ms, checker.run(job, 1).first_ms) for _ in range(rounds)]
    return min(it[0] for it in turns), min(it[1] for it in turns)


def compare(
    anywarp: Anywarp, checker: Anywarp, directory: Path, options: argparse.Namespace
) -> None:
    print(
        f"{'':16}{'Oclgrind ms':>12}{'anywarp ms':>12}{'ratio':>8}{'buffers MB':>12}{'memory':>8}"
    )
    ratios = {}
    for make in cases.CASES:
        name, rng = make.__name__, np.random.default_rng(0)
        if options.only and name not in options.only:
            continue
        source = HERE / "kernels" / f"{name}.cl"
        theirs, ours = times(checker, prepare(source, make(rng, SHRINK), directory), options.rounds)
        ratios[name] = theirs / ours
        whole = prepare(source, make(rng), directory)
        memory = f"{buffer_bytes(whole) / 1e6:12.2f}{memory_ratio(anywarp, whole):8.1f}"
        print(f"{name:16}{theirs:12.0f}{ours:12.1f}{ratios[name]:8.0f}{memory}", flush=True)
    worst = min(ratios, key=ratios.__getitem__)
    print(f"geomean {geometric_mean(ratios.values()):.0f} worst {worst} {ratios[worst]:.0f}")


def check_others(anywarp: Anywarp, directory: Path) -> None:
    """The CUDA spellings and the added kernels."""
    cuda: list[case.Maker] = [*cases.CASES, *cases.CUDA_ONLY_CASES]
    makers = [(HERE, it, "cu") for it in cuda]
    for folder in sorted(HERE.glob("added/*/")):
        makers += [(folder, it, "cl") for it in case.load(folder).values()]
    for folder, make, suffix in makers:
        source = folder / "kernels" / f"{make.__name__}.{suffix}"
        peak_bytes(anywarp, prepare(source, make(np.random.default_rng(0)), directory), "--check")
    print(f"{len(makers)} more kernels are right, and raise no report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, metavar="PATH", help="the command to measure")
    add("--rounds", type=positive, default=3, metavar="R", help="turns for each (%(default)s)")
    add("only", nargs="*", metavar="NAME", help="run only these cases")
    options = parser.parse_args()
    if unknown := set(options.only) - {it.__name__ for it in cases.CASES}:
        parser.error(f"no case {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as temporary:
        anywarp, checker = (Anywarp(options.anywarp, Path(temporary, "cache")) for _ in range(2))
        checker.env["ANYWARP_CHECK"] = "1"
        compare(anywarp, checker, Path(temporary), options)
        if not options.only:
            check_others(anywarp, Path(temporary))


if __name__ == "__main__":
    try:
        main()
    except RunError as error:
        sys.exit(f"error: {error}")
