"""Multiplies two matrices with matmul.cu, and checks every element in exact integer arithmetic.

Needs only Python's standard library.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
from array import array
from pathlib import Path
from statistics import median

SOURCE = Path(__file__).resolve().with_name("matmul.cu")
TILE = 16
SIZE = 512

Matrix = list[list[int]]


def save(path: Path, matrix: Matrix) -> None:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({SIZE}, {SIZE})}}"
    start = b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(0x75).encode() + b"\n"
    path.write_bytes(start + array("f", (value for row in matrix for value in row)).tobytes())


def load(path: Path) -> list[float]:
    data = path.read_bytes()
    return array("f", data[10 + int.from_bytes(data[8:10], "little") :]).tolist()


def product(a: Matrix, b: Matrix) -> list[int]:
    """Each row of `b` is packed into one big integer, so that Python adds whole rows at a time."""
    rows = [int.from_bytes(array("I", row).tobytes(), "little") for row in b]
    sums = (sum(scale * row for scale, row in zip(scales, rows, strict=True)) for scales in a)
    return [value for packed in sums for value in array("I", packed.to_bytes(4 * SIZE, "little"))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anywarp", type=Path, help="the anywarp command")
    anywarp = parser.parse_args().anywarp.resolve()

    # These are small enough for float32 to hold every partial sum exactly.
    a, b = ([random.choices(range(100), k=SIZE) for _ in range(SIZE)] for _ in range(2))
    blocks = SIZE // TILE
    options = ["--kernel", "matmul", "--grid", f"{blocks},{blocks}", "--block", f"{TILE},{TILE}"]
    options += ["--repeat", "10", "--json", "--"]
    options += [str(SIZE), "in:a.npy", "in:b.npy", f"out:c.npy:float32:{SIZE * SIZE}"]
    print(f"$ anywarp run examples/{SOURCE.name} {shlex.join(options)}", flush=True)

    with tempfile.TemporaryDirectory() as directory:
        save(Path(directory, "a.npy"), a)
        save(Path(directory, "b.npy"), b)
        command = [str(anywarp), "run", str(SOURCE), *options]
        done = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            return 1
        actual = load(Path(directory, "c.npy"))

    wrong = sum(ours != exact for ours, exact in zip(actual, product(a, b), strict=True))
    if wrong:
        print(f"WRONG: {wrong:,} of {len(actual):,} elements differ", file=sys.stderr)
        return 1
    report = json.loads(done.stdout)
    launch_ms = median(report["launch_ms"])
    print(f"kernel   a {SIZE} x {SIZE} matrix product in CUDA, {len(actual):,} threads, on the CPU")
    print(f"result   all {len(actual):,} elements equal the exact product")
    print(f"compile  {report['compile_ms']:.1f} ms (cache {report['cache']})")
    print(f"launch   {launch_ms:.2f} ms (median of 10), {2e-6 * SIZE**3 / launch_ms:.1f} GFLOP/s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
