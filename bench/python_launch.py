"""Times a launch from Python beside PyOpenCL's, and `import anywarp` beside `import numpy`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from compare import positive
from peers import PEERS, workers

WORKER = Path(__file__).with_name("python_worker.py")
IMPORT = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
KERNELS = ("empty", "saxpy")
Times = dict[str, float]


def numbers(arguments: list[str], env: dict[str, str]) -> list[float]:
    """What a fresh process prints."""
    printed = subprocess.check_output([sys.executable, *arguments], env=os.environ | env, text=True)
    return [float(word) for word in printed.splitlines()[-1].split()]


def launch_times(rounds: int, caches: Path) -> dict[str, Times]:
    """Microseconds in each way to launch, as the best round's median."""
    ours = {"ANYWARP_CACHE_DIR": str(caches / "anywarp")}
    ways = {name: (name, ours) for name in ("Kernel", "RawKernel")}
    for peer in PEERS:
        for worker in workers(peer, caches):
            for way in ("call", "enqueue"):
                ways[f"{peer} {worker.label}, {way}"] = (way, worker.env)
    best = {label: dict.fromkeys(KERNELS, float("inf")) for label in ways}
    for _ in range(rounds):
        for label, (way, env) in ways.items():
            for kernel, time in zip(KERNELS, numbers([str(WORKER), way], env), strict=True):
                best[label][kernel] = min(best[label][kernel], time)
    return best


def import_times(rounds: int) -> Times:
    """Median milliseconds in a fresh process, without its start."""
    times: dict[str, list[float]] = {"anywarp": [], "numpy": []}
    for _ in range(10 * rounds):
        for name, found in times.items():
            found += numbers(["-c", IMPORT.format(name)], {})
    return {name: 1e3 * median(found) for name, found in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", help="the wheel to measure")
    parser.add_argument("--rounds", type=positive, default=3, metavar="R")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        site = os.environ["PYTHONPATH"] = f"{temporary}/site"
        install = ["install", "--quiet", "--root-user-action", "ignore", "--no-deps", "--target"]
        subprocess.run([sys.executable, "-m", "pip", *install, site, options.wheel], check=True)
        launches = launch_times(options.rounds, Path(temporary))
        imports = import_times(options.rounds)

    print(f"{'launch (us)':<28}" + "".join(f"{kernel:>10}" for kernel in KERNELS))
    for label, times in launches.items():
        print(f"{label:<28}" + "".join(f"{time:>10.2f}" for time in times.values()))
    for way in ("call", "enqueue"):
        peers = [times for label, times in launches.items() if label.endswith(way)]
        for ours in ("Kernel", "RawKernel"):
            ratios = [launches[ours][it] / min(peer[it] for peer in peers) for it in KERNELS]
            print(f"{f'{ours} / best {way}':<28}" + "".join(f"{it:>10.2f}" for it in ratios))
    print(
        f"import: anywarp {imports['anywarp']:.1f} ms, numpy {imports['numpy']:.1f} ms, "
        f"ratio {imports['anywarp'] / imports['numpy']:.2f}"
    )


if __name__ == "__main__":
    main()
