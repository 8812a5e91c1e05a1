"""What a corpus is made of, and the `anywarp` command as its cases call it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A parameter's value: an array, which the kernel may change; a number; None for a null pointer;
# or text, as on the command line.
Argument = Array | int | float | str | None
Shape = int | tuple[int, ...]

HUNG_AFTER_SECONDS = 900


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Anywarp:
    program: Path
    environment: dict[str, str]

    def call(self, *arguments: str | Path) -> str:
        """Returns standard output, or raises a Failure that holds standard error."""
        done = subprocess.run(
            [self.program, *arguments],
            env=os.environ | self.environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=HUNG_AFTER_SECONDS,
            check=False,
        )
        if done.returncode != 0:
            raise Failure(done.stderr or f"anywarp ended with status {done.returncode}")
        return done.stdout

    def kernels(self, source: Path, options: Sequence[str] = ()) -> list[str]:
        described = json.loads(self.call("inspect", source, "--json", "--brief", *options))
        return [kernel["name"] for kernel in described["kernels"]]

    def compile(self, source: Path, target: str, options: Sequence[str] = ()) -> None:
        """Compiles every kernel, or the one that `options` names, down to the target's binary."""
        with tempfile.TemporaryDirectory() as scratch:
            output = ["--emit", "binary", "-o", f"{scratch}/binary"]
            self.call("compile", source, "--target", target, *output, *options)

    def launch(
        self,
        source: Path,
        kernel: str,
        grid: Shape,
        block: Shape,
        arguments: Sequence[Argument],
        options: Sequence[str] = (),
    ) -> None:
        """Runs a kernel on the CPU. Its arrays are changed in place, unless they are read-only."""
        with tempfile.TemporaryDirectory() as scratch:
            words, results = [], []
            for index, argument in enumerate(arguments):
                if isinstance(argument, np.ndarray):
                    path = Path(scratch, f"{index}.npy")
                    np.save(path, np.ascontiguousarray(argument))
                    words.append(f"{'inout' if argument.flags.writeable else 'in'}:{path}")
                    results += [(argument, path)] if argument.flags.writeable else []
                else:
                    words.append("null" if argument is None else str(argument))
            shape = ["--grid", _extent(grid), "--block", _extent(block)]
            self.call("run", source, "--kernel", kernel, *shape, *options, "--", *words)
            for array, path in results:
                array[...] = np.load(path)


@dataclass(frozen=True)
class Case:
    """`run` raises if the case fails.

    It returns None, which counts as one pass, or counts by outcome, such as
    `{"compiled": 9, "refused: double": 1}`. The report adds up the counts of each `group`.
    """

    group: str
    name: str
    run: Callable[[Anywarp], dict[str, int] | None]
    in_slice: bool = False


def _extent(shape: Shape) -> str:
    return str(shape) if isinstance(shape, int) else ",".join(map(str, shape))
