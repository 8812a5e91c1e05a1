"""Runs the Rust twins beside their CUDA kernels, and compares launch and compile times."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import cases
from compare import line, positive
from runners import Anywarp
from spellings import KERNELS, conclude, measure

TWINS = KERNELS.parents[1] / "crates/anywarp-cli/tests/kernels"


def compile_ms(anywarp: str, sources: dict[str, Path], rounds: int) -> dict[str, float]:
    """A whole process that compiles an edited file for this CPU, after a first use."""
    times: dict[str, list[float]] = {language: [] for language in sources}
    with tempfile.TemporaryDirectory() as directory:
        for edit in range(rounds + 1):
            for language, source in sources.items():
                edited = Path(directory, source.name)
                # A new first line moves every location, so no later step can hit the cache.
                edited.write_text("\n" * edit + source.read_text())
                command = [anywarp, "compile", str(edited), "--target=cpu", "-o", f"{edited}.awb"]
                started = time.perf_counter()
                subprocess.run(["env", f"ANYWARP_CACHE_DIR={directory}", *command], check=True)
                times[language].append(1000 * (time.perf_counter() - started))
    return {language: median(all_ms[1:]) for language, all_ms in times.items()}


def main() -> int:
    makers = {make.__name__: make for make in cases.CASES + cases.CUDA_ONLY_CASES}
    names = [name for name in makers if (TWINS / f"twin_{name}.rs").exists()]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, metavar="PATH", help="the command to measure")
    add("--only", nargs="+", action="extend", choices=names, metavar="NAME", help="these cases")
    add("--rounds", type=positive, default=40, metavar="R", help="turns per spelling (%(default)s)")
    add("--repeat", type=positive, default=5, metavar="N", help="launches per turn (%(default)s)")
    options = parser.parse_args()

    print(
        line("ms", ["CUDA launch", "Rust launch", "ratio", "CUDA compile", "Rust compile"], "ratio")
    )
    ratios: dict[str, float] = {}
    failed = 0
    with tempfile.TemporaryDirectory() as cache:
        anywarp = Anywarp(options.anywarp, Path(cache))
        for name in options.only or names:
            sources = {"CUDA": KERNELS / f"{name}.cu", "Rust": TWINS / f"twin_{name}.rs"}
            results = measure(anywarp, makers[name], sources, options.rounds, options.repeat)
            if any(result.error for result in results.values()):
                failed += 1
                print(f"{name}: {[result.error for result in results.values()]}", file=sys.stderr)
                continue
            # A round's two turns are neighbours in time, so their ratio has the least noise.
            rounds = [result.rounds_ms for result in results.values()]
            ratios[name] = median(rust / cuda for cuda, rust in zip(*rounds, strict=True))
            cuda, rust = map(median, rounds)
            compiles = compile_ms(options.anywarp, sources, 5)
            cells = [f"{value:.2f}" for value in (cuda, rust, ratios[name], *compiles.values())]
            print(line(name, cells, f"{compiles['Rust'] / compiles['CUDA']:.2f}"), flush=True)

    return conclude(ratios, failed)


if __name__ == "__main__":
    sys.exit(main())
