"""Runs the corpora's cases, and counts their outcomes."""

import argparse
import importlib
import os
import pkgutil
import sys
import sysconfig
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpora import sets
from corpora.harness import Anywarp, Case, Failure

FAILED = "FAILED"


def outcomes(corpus: str, case: Case, anywarp: Anywarp) -> tuple[dict[str, int], float]:
    start = time.monotonic()
    try:
        counts = case.run(anywarp) or {"passed": 1}
    except Exception as error:  # noqa: BLE001 (one case must not end the others)
        details = error if isinstance(error, Failure | AssertionError) else traceback.format_exc()
        print(f"{FAILED} {corpus}/{case.group}/{case.name}\n{details}\n", flush=True)
        counts = {FAILED: 1}
    return counts, time.monotonic() - start


def run(corpus: str, cases: list[Case], anywarp: Anywarp) -> bool:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    seconds: dict[str, float] = defaultdict(float)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda case: outcomes(corpus, case, anywarp), cases)
        for case, (counts, taken) in zip(cases, results, strict=True):
            totals[case.group].update(counts)
            seconds[case.group] += taken
    for group, total in totals.items():
        summary = "; ".join(f"{count} {outcome}" for outcome, count in total.most_common())
        print(f"{corpus}/{group}: {summary} ({seconds[group]:.0f} s)", flush=True)
    return not any(FAILED in total for total in totals.values())


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(sets.__path__)]
    parser = argparse.ArgumentParser(prog="corpora", description=__doc__)
    parser.add_argument("--anywarp", type=Path, required=True)
    parser.add_argument("--corpus", choices=names, action="append", help="the default is all")
    parser.add_argument("--slice", action="store_true", help="only the cases that CI runs")
    parser.add_argument("pattern", nargs="?", default="", help="a part of GROUP/NAME")
    options = parser.parse_args()

    ptxas = Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "bin", "ptxas")
    passed, count = True, 0
    with tempfile.TemporaryDirectory() as cache:
        environment = {"ANYWARP_CACHE_DIR": cache, "ANYWARP_PTXAS": str(ptxas)}
        anywarp = Anywarp(options.anywarp.resolve(), environment)
        for name in options.corpus or names:
            cases = [
                case
                for case in importlib.import_module(f"corpora.sets.{name}").cases()
                if options.pattern in f"{case.group}/{case.name}"
                and (case.in_slice or not options.slice)
            ]
            count += len(cases)
            passed &= run(name, cases, anywarp)
    if count == 0:
        parser.error("no case matches")
    return 0 if passed else 1


sys.exit(main())
