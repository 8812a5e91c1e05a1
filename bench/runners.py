"""The two ways to run a job: the `anywarp` command, and an OpenCL runtime in a worker process."""

import json
import os
import subprocess
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from job import Job

TIMEOUT_S = 120


class RunError(Exception):
    """The runner failed, or its result is wrong."""


@dataclass(frozen=True)
class Timing:
    open_ms: float  # loading the runtime, where that is not part of `compile_ms`
    compile_ms: float
    first_ms: float
    launch_ms: list[float]


class Runner(ABC):
    def run(self, job: Job, repeat: int, check: bool = True) -> Timing:
        """One launch for the result, then `repeat` timed ones."""
        job.reset_outputs()
        timing = self._launch(job, repeat, check)
        if check and (fault := job.fault()):
            raise RunError(f"wrong result: {fault}")
        return timing

    @abstractmethod
    def _launch(self, job: Job, repeat: int, save: bool) -> Timing: ...


class Anywarp(Runner):
    def __init__(self, program: str, cache: Path, specialize: bool = False) -> None:
        self.program, self.specialize = program, specialize
        self.env = os.environ | {"ANYWARP_CACHE_DIR": str(cache)}
        self.env.pop("ANYWARP_CACHE_URL", None)

    def command(self, job: Job, *options: str) -> list[str]:
        command = [self.program, "run", str(job.source), "--kernel", job.kernel]
        command += ["--grid", ",".join(map(str, job.case.grid))]
        command += ["--block", ",".join(map(str, job.case.block)), "--device", "cpu"]
        if job.shared_bytes():
            command += ["--shared", str(job.shared_bytes())]
        for index in job.constants() if self.specialize else []:
            command += ["--const", str(index)]
        return [*command, *options, "--", *job.arguments()]

    def _launch(self, job: Job, repeat: int, save: bool) -> Timing:
        try:
            done = subprocess.run(
                self.command(job, "--repeat", str(repeat), "--json"),
                env=self.env,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_S,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RunError(str(error)) from error
        if done.returncode != 0:
            raise RunError(f"exit status {done.returncode}: {done.stderr.strip()}")
        try:
            answer = json.loads(done.stdout)
            compile_ms, times = float(answer["compile_ms"]), list(map(float, answer["launch_ms"]))
        except (ValueError, KeyError, TypeError) as error:
            raise RunError(f"bad --json output: {done.stdout!r}") from error
        if len(times) != repeat or min(times) <= 0:
            raise RunError(f"expected {repeat} positive launch times, got {times[:10]}")
        return Timing(0.0, compile_ms, times[0], times)


class Worker(Runner):
    """A peer with one setting. Its process, and the kernels it compiled, last until `close`."""

    def __init__(self, label: str, python: Path, env: dict[str, str]) -> None:
        self.label, self.python, self.env = label, python, env
        self.process: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def _launch(self, job: Job, repeat: int, save: bool) -> Timing:
        request = {
            "source": str(job.source),
            "grid": job.case.grid,
            "block": job.case.block,
            "args": job.arguments(),
            "types": job.scalar_types(),
            "repeat": repeat,
            "save": save,
        }
        answer = self._ask(request)
        if "error" in answer:
            self.close()
            raise RunError(answer["error"])
        return Timing(**answer)

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        process = self.process = self.process or subprocess.Popen(
            [self.python, Path(__file__).with_name("worker.py")],
            env=os.environ | self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert process.stdin and process.stdout
        watchdog = threading.Timer(TIMEOUT_S, process.kill)
        watchdog.start()
        try:
            print(json.dumps(request), file=process.stdin, flush=True)
            answer: dict[str, Any] = json.loads(process.stdout.readline())
            return answer
        except (OSError, ValueError) as error:
            self.close()
            raise RunError("the runtime crashed or timed out") from error
        finally:
            watchdog.cancel()
