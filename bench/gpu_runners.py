"""The two sides of the GPU benchmark.

Each launches once for the result, which is checked. It then queues `repeat` + 1 launches on one
stream, each followed by an event, and gives the milliseconds between the events.
"""

import importlib
import json
import subprocess
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from case import Arg, Const, Local, Out
from job import Job
from nvidia_tools import NVRTC_OPTIONS

TIMEOUT_S = 300

# Python may take longer to queue a launch than the GPU takes to run it, which would count against
# NVRTC. So this keeps the GPU busy until the launches are queued.
DELAY = """
extern "C" __global__ void delay(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}
"""
DELAY_CYCLES_PER_LAUNCH = 400_000
# Drivers queue about a thousand commands, and then make the host wait.
MOST_QUEUED_LAUNCHES = 500


class RunError(Exception):
    """The runner failed, or its result is wrong."""


class Runner(Protocol):
    def run(self, job: Job, repeat: int) -> list[float]: ...


class Anywarp:
    def __init__(self, program: Path, device: str, bundles: Path | None) -> None:
        self.program, self.device, self.bundles = program, device, bundles

    def run(self, job: Job, repeat: int) -> list[float]:
        name = job.source.stem
        code = self.bundles / f"{name}.awb" if self.bundles else job.source
        command = [str(self.program), "run", str(code.absolute()), "--kernel", name]
        command += ["--grid", ",".join(map(str, job.case.grid))]
        command += ["--block", ",".join(map(str, job.case.block))]
        command += ["--shared", str(job.shared_bytes()), "--device", self.device]
        command += ["--repeat", str(repeat), "--timer", "device", "--json", "--", *job.arguments()]
        job.reset_outputs()
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise RunError(f"stopped as hung after {TIMEOUT_S} s") from error
        if done.returncode != 0:
            raise RunError(done.stderr.strip())
        if fault := job.fault():
            raise RunError(f"wrong result: {fault}")
        return [float(ms) for ms in json.loads(done.stdout)["launch_ms"]]


class Nvrtc:
    """`cupy.RawModule` with its default options."""

    def __init__(self, index: int) -> None:
        try:
            self.cupy = importlib.import_module("cupy")
            self.cupy.cuda.Device(index).use()
            self.version = self.cupy.cuda.nvrtc.getVersion()
        except Exception as error:  # CuPy raises many kinds for a library that it cannot load
            raise RunError(f"cannot use CuPy: {error}; --no-peer runs without it") from error

    def describe(self) -> str:
        major, minor = self.version
        return f"CuPy {self.cupy.__version__}, NVRTC {major}.{minor}"

    def run(self, job: Job, repeat: int) -> list[float]:
        try:
            with self.cupy.cuda.Stream() as stream:
                return self._run_on(stream, job, repeat)
        except (RuntimeError, MemoryError, self.cupy.cuda.compiler.CompileException) as error:
            raise RunError(str(error)) from error

    def _run_on(self, stream: Any, job: Job, repeat: int) -> list[float]:  # noqa: ANN401
        name, case = job.source.stem, job.case
        code = job.source.read_text("utf-8")
        module = self.cupy.RawModule(code=code, options=NVRTC_OPTIONS, name_expressions=[name])
        kernel = module.get_function(name)
        args = [arg for arg in case.args if not isinstance(arg, Local)]
        values = tuple(self._value(arg) for arg in args)
        shared_bytes = job.shared_bytes()

        kernel(case.grid, case.block, values, shared_mem=shared_bytes)
        for index, (arg, value) in enumerate(zip(args, values, strict=True)):
            if isinstance(arg, Out) and (fault := arg.fault(self.cupy.asnumpy(value))):
                raise RunError(f"wrong result: argument {index}: {fault}")

        events = [self.cupy.cuda.Event() for _ in range(repeat + 1)]
        cycles = np.int64(DELAY_CYCLES_PER_LAUNCH * min(len(events), MOST_QUEUED_LAUNCHES))
        self.cupy.RawKernel(DELAY, "delay")((1,), (1,), (cycles,))
        for event in events:
            kernel(case.grid, case.block, values, shared_mem=shared_bytes)
            stream.record(event)
        stream.synchronize()
        return [self.cupy.cuda.get_elapsed_time(start, end) for start, end in pairwise(events)]

    def _value(self, arg: Arg) -> object:
        """CuPy passes a NumPy scalar with its own type, and an array as its address."""
        if isinstance(arg, Out):
            arg = np.zeros_like(arg.expected) if arg.initial is None else arg.initial
        if isinstance(arg, np.ndarray):
            return self.cupy.asarray(arg.ravel())
        return arg.value if isinstance(arg, Const) else arg
