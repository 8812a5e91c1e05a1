"""The least time that this machine's memory, or its arithmetic units, allow a case."""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from case import Case, Out

TRIES = 7
BYTES_PER_TRY = 1 << 30


def buffer_sizes(case: Case) -> tuple[int, int]:
    """The bytes that the buffers hold, and those that must move: an update reads and writes."""
    inputs = sum(arg.nbytes for arg in case.args if isinstance(arg, np.ndarray))
    outputs = [arg for arg in case.args if isinstance(arg, Out)]
    held = inputs + sum(out.expected.nbytes for out in outputs) - case.unread_bytes
    return held, held + sum(out.initial.nbytes for out in outputs if out.initial is not None)


class Machine:
    def __init__(self, directory: Path) -> None:
        """Builds `limits.c` in `directory`."""
        source, library = Path(__file__).with_suffix(".c"), directory / "limits.so"
        options = ["-O3", "-march=native", "-mprefer-vector-width=512", "-shared", "-fPIC"]
        subprocess.run(["clang-22", *options, source, "-o", library], check=True)
        self.library = ctypes.CDLL(str(library))
        self.library.multiply_add.restype = ctypes.c_double
        self.threads = len(os.sched_getaffinity(0))
        self.operations_per_second = self._best_rate(self._multiply_add)

    def bytes_per_second(self, held: int) -> float:
        """With this much data, some of which the caches keep."""
        parts = [np.ones(held // self.threads // 4 + 1024, np.float32) for _ in range(self.threads)]
        passes = max(1, BYTES_PER_TRY // held)

        def read(thread: int) -> float:
            part = parts[thread]
            self.library.read_memory(part.ctypes, ctypes.c_size_t(part.nbytes), passes)
            return float(part.nbytes * passes)

        return self._best_rate(read)

    def limit(self, case: Case) -> tuple[float, str]:
        """In milliseconds, with what sets it."""
        held, moved = buffer_sizes(case)
        memory = 1e3 * moved / self.bytes_per_second(held)
        arithmetic = 1e3 * case.operations / self.operations_per_second
        return max((memory, "memory"), (arithmetic, "arithmetic"))

    def _multiply_add(self, _thread: int) -> float:
        result, steps = np.zeros(16, np.float32), ctypes.c_long(10_000_000)
        return float(self.library.multiply_add(ctypes.c_float(0.5), steps, result.ctypes))

    def _best_rate(self, work: Callable[[int], float]) -> float:
        """`work` runs on every thread at once, and returns how much it did."""
        with ThreadPoolExecutor(self.threads) as pool:

            def rate() -> float:
                start = time.perf_counter()
                return sum(pool.map(work, range(self.threads))) / (time.perf_counter() - start)

            return max(rate() for _ in range(TRIES))
