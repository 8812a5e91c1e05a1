"""Packs anywarp, its self-test and the GPU benchmark into an archive that needs no compiler."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from gpu import HERE, MAKERS, source

ROOT = HERE.parent
NAME = "anywarp-kit"
LIMIT_BYTES = 30_000_000
TARGETS = [
    *["sm_75", "sm_80", "sm_90", "sm_100", "sm_120"],
    *["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"],
    "x86-64-v3",
]
BENCHMARK_FILES = ["case.py", "cases.py", "gpu.py", "gpu_runners.py", "job.py", "nvidia_tools.py"]


def add_programs(kit: Path, programs: list[Path]) -> None:
    for program in programs:
        subprocess.run(["strip", "-o", kit / program.name, program.absolute()], check=True)


def add_benchmark(bench: Path, anywarp: Path, targets: list[str], names: list[str]) -> None:
    for folder in ("kernels", "bundles"):
        (bench / folder).mkdir(parents=True)
    for file in BENCHMARK_FILES:
        shutil.copy(HERE / file, bench)
    for name in names:
        shutil.copy(source(MAKERS[name]), bench / "kernels")
        block = ",".join(map(str, MAKERS[name](np.random.default_rng(0)).block))
        options = ["--block", block, "--no-ir", "-o", f"bundles/{name}.awb", "--target", *targets]
        subprocess.run([anywarp, "compile", f"kernels/{name}.cu", *options], cwd=bench, check=True)


def fill(kit: Path, options: argparse.Namespace) -> None:
    anywarp = options.anywarp.absolute()
    targets = options.target or TARGETS
    add_programs(kit, [anywarp, *options.program])
    shutil.copy(ROOT / "docs" / "selftest.md", kit / "README.md")
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, kit)
    chosen = [*(f"--target={target}" for target in targets), "--", *options.tests]
    subprocess.run([anywarp, "selftest", "--write-bundles", kit / "selftest", *chosen], check=True)
    add_benchmark(kit / "bench", anywarp, targets, options.only or list(MAKERS))


def pack(kit: Path, output: Path) -> int:
    """Returns the archive's size. An earlier archive stays unless this one is whole."""
    packed = kit.with_suffix(".tar.gz")
    with tarfile.open(packed, "w:gz") as archive:
        archive.add(kit, NAME, filter=without_owner)
    size = packed.stat().st_size
    if size > LIMIT_BYTES:
        raise ValueError(f"the kit has {size:,} bytes, past {LIMIT_BYTES:,}; name fewer targets")
    packed.replace(output)
    return size


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--anywarp", required=True, type=Path, metavar="PATH", help="with its compiler beside it")
    add("--program", action="append", default=[], type=Path, metavar="PATH", help="pack this too")
    add("--target", nargs="+", action="extend", metavar="T", help=f"default: {' '.join(TARGETS)}")
    add("--only", nargs="+", action="extend", choices=MAKERS, metavar="NAME", help="these cases")
    add("--tests", nargs="+", default=[], metavar="PATTERN", help="only these self-tests")
    add("-o", dest="output", required=True, type=Path, metavar="OUT", help="the .tar.gz to write")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(dir=options.output.absolute().parent) as scratch:
            kit = Path(scratch, NAME)
            kit.mkdir()
            fill(kit, options)
            size = pack(kit, options.output)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{options.output}: {size / 1e6:.1f} MB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
