"""Runs the CUDA kernels on anywarp and on NVRTC through CuPy, checks both, prints time ratios."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import cases
from case import Maker
from gpu_runners import Anywarp, Nvrtc, RunError, Runner
from job import Job

HERE = Path(__file__).resolve().parent
MAKERS = {make.__name__: make for make in cases.CASES + cases.CUDA_ONLY_CASES}


def source(make: Maker) -> Path:
    return HERE / "kernels" / f"{make.__name__}.cu"


def measure(
    runners: dict[str, Runner], make: Maker, rounds: int, repeat: int
) -> dict[str, float | None]:
    """Each runner's best round, or None if it failed. They take turns on the same inputs."""
    rounds_ms: dict[str, list[float]] = {name: [] for name in runners}
    with tempfile.TemporaryDirectory() as directory:
        job = Job(source(make), make(np.random.default_rng(0)), Path(directory))
        job.save_inputs()
        for _ in range(rounds):
            for name in list(rounds_ms):
                try:
                    rounds_ms[name].append(median(runners[name].run(job, repeat)))
                except RunError as error:
                    print(f"{make.__name__}: {name}: {error}", file=sys.stderr)
                    del rounds_ms[name]
    return {name: min(rounds_ms[name]) if name in rounds_ms else None for name in runners}


def row(first: str, cells: list[str]) -> str:
    return f"{first:<20}" + "".join(f"{cell:>12}" for cell in cells)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, type=Path, metavar="PATH", help="the command to measure")
    add("--device", default="cuda", help="as for `anywarp run` (%(default)s)")
    add("--bundles", type=Path, metavar="DIR", help="take anywarp's code from DIR/NAME.awb")
    add("--no-peer", action="store_true", help="run only anywarp, as on devices other than cuda")
    add("--only", nargs="+", action="extend", choices=MAKERS, metavar="NAME", help="these cases")
    add("--rounds", type=positive, default=3, metavar="R", help="turns per side (%(default)s)")
    add("--repeat", type=positive, default=100, metavar="N", help="launches a turn (%(default)s)")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    program = options.anywarp.absolute()
    runners: dict[str, Runner] = {"anywarp": Anywarp(program, options.device, options.bundles)}
    family, _, index = options.device.partition(":")
    try:
        subprocess.run([program, "--version"], check=True)
        subprocess.run([program, "devices"], check=True)
        if family == "cuda" and not options.no_peer:
            runners["NVRTC"] = peer = Nvrtc(int(index or 0))
            print(peer.describe())
    except (OSError, ValueError, RunError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1

    columns = [*runners, "ratio"] if "NVRTC" in runners else [*runners]
    print("\n" + row("ms per launch", columns), flush=True)
    ratios: dict[str, float] = {}
    failed = 0
    for name in options.only or MAKERS:
        times = measure(runners, MAKERS[name], options.rounds, options.repeat)
        failed += sum(ms is None for ms in times.values())
        cells = ["FAILED" if ms is None else f"{ms:.4f}" for ms in times.values()]
        if (ours := times["anywarp"]) and (theirs := times.get("NVRTC")):
            ratios[name] = theirs / ours
            cells.append(f"{ratios[name]:.2f}")
        print(row(name, cells), flush=True)

    if ratios:
        geomean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
        print(f"geomean {geomean:.3f} worst {worst} {ratios[worst]:.3f}", end=" ")
    print(f"failed {failed}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
