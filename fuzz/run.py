#!/usr/bin/env python3
"""Builds the fuzz targets, seeds them and runs each in turn. The status is 1 if any finds a fault.

It needs cargo-fuzz (`cargo install cargo-fuzz`) and `make release`. All that it writes goes to
target/fuzz, where a later run goes on from the inputs that this one kept.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from seeds import ROOT, Seeds

WORK = ROOT / "target/fuzz"
# The longest input of each target. Shorter ones are tried faster.
TARGETS = {
    "bundle": 16384,
    "cache_entry": 16384,
    "protocol": 16384,
    "printf": 256,
    "inline_ptx": 512,
    "arguments": 256,
    "image": 16384,
    "npy": 256,
}
# Sanitizers need a nightly compiler. Overflow checks and debug assertions are on.
BUILD = [
    "--sanitizer=none",
    "--codegen-units=16",
    "--features=engine",
    f"--target-dir={WORK / 'build'}",
]


def seed(targets: list[str], anywarp: Path) -> None:
    (WORK / "bundles").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        seeds = Seeds(anywarp, Path(scratch), WORK / "bundles")
        for target in targets:
            corpus = WORK / "corpus" / target
            corpus.mkdir(parents=True, exist_ok=True)
            for data in getattr(seeds, target)():
                if len(data) <= TARGETS[target]:
                    (corpus / hashlib.sha1(data).hexdigest()).write_bytes(data)


def fuzz(target: str, seconds: int) -> bool:
    """Whether nothing was found."""
    (program,) = WORK.glob(f"build/*/release/{target}")
    log = WORK / f"{target}.log"
    options = [f"-max_total_time={seconds}", f"-max_len={TARGETS[target]}", "-timeout=20"]
    with log.open("w") as output:
        status = subprocess.run(
            [program, WORK / "corpus" / target, f"-artifact_prefix={WORK / target}-", *options],
            env=os.environ | {"FUZZ_BUNDLES": str(WORK / "bundles")},
            stdout=output,
            stderr=output,
            check=False,
        ).returncode
    if status == 0:
        runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", log.read_text(errors="replace"))[0]
        print(f"{target}: {int(runs):,} inputs reached {int(edges):,} edges", flush=True)
    else:
        print(f"{target}: FAILED; see {log}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("--anywarp", type=Path, default=ROOT / "target/release/anywarp")
    arguments = parser.parse_args()
    targets = arguments.targets or list(TARGETS)
    if unknown := set(targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if not arguments.anywarp.is_file():
        parser.error(f"{arguments.anywarp} is missing; `make release` builds it")
    env = os.environ | {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "1"}
    if subprocess.run(
        ["cargo", "fuzz", "build", *BUILD], cwd=ROOT, env=env, check=False
    ).returncode:
        return 1
    seed(targets, arguments.anywarp.resolve())
    failures = [target for target in targets if not fuzz(target, arguments.seconds)]
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
