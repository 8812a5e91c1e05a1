"""Our 16-, 8- and 4-bit floats, bit for bit against the host code in NVIDIA's own headers."""

import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpora.harness import Anywarp, Array, Case, Failure

SOURCE = Path(__file__).with_name("results.cu")
RESULTS = 400
COUNT = 1 << 16


def inputs() -> Array:
    """Rows of two 16-bit floats, a float, a double and an integer. Many lie beside a tie."""
    random = np.random.default_rng(1)
    every = np.arange(COUNT, dtype=np.uint64)
    partners = np.where(every % 3 == 0, every ^ (every % 2 << 15), random.permutation(every))
    halves = every.astype(np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        near = np.where(every % 4 < 2, halves.astype(np.float32).view(np.uint32), every << 16)
        steps = random.choice([0, 0, 1, -1, 0x1000, 0x1001, 0xFFF, 0x8000, 0x7FFF], COUNT)
        floats = (near.astype(np.int64) + steps).astype(np.uint32)
        doubles = floats.view(np.float32).astype(np.float64).view(np.int64)
    whole = random.integers(-(2**63), 2**63, COUNT) >> random.integers(0, 64, COUNT)
    columns = (every | partners << 16, floats, doubles + random.integers(-1, 2, COUNT), whole)
    return np.stack([column.astype(np.uint64) for column in columns], axis=1)


def from_nvidia(rows: Array) -> tuple[list[str], Array]:
    headers = Path(sysconfig.get_path("purelib"), "nvidia/cu13/include")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "results")
        subprocess.run(["c++", "-w", "-I", headers, "-xc++", SOURCE, "-o", program], check=True)
        done = subprocess.run([program], input=rows.tobytes(), capture_output=True, check=True)
    results = np.frombuffer(done.stdout, np.uint64).reshape(-1, RESULTS)
    return done.stderr.decode().splitlines(), results


def compare(anywarp: Anywarp) -> dict[str, int]:
    rows = inputs()
    names, expected = from_nvidia(rows)
    actual = np.zeros_like(expected)
    anywarp.launch(SOURCE, "results", COUNT // 64, 64, [rows, actual])
    differences = []
    for column, name in enumerate(names):
        for row in np.flatnonzero(actual[:, column] != expected[:, column])[:1]:
            given = " ".join(f"{word:x}" for word in rows[row])
            ours, theirs = actual[row, column], expected[row, column]
            differences.append(f"{column}: {name} of {given} is {ours:x}, not {theirs:x}")
    if differences:
        raise Failure("\n".join(differences))
    return {f"operations agree on {COUNT} inputs": len(names)}


def cases() -> Iterator[Case]:
    yield Case("NVIDIA's headers", "all", compare, in_slice=True)
