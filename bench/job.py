"""A case written to disk, in the form that `anywarp run` takes."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from case import Arg, Case, Const, Local, Out


@dataclass(frozen=True)
class Job:
    """Runs the kernel that is named like its `source` file, with buffers kept in `directory`."""

    source: Path
    case: Case
    directory: Path

    @property
    def kernel(self) -> str:
        return self.source.stem.removeprefix("twin_")

    def save_inputs(self) -> None:
        for index, arg in enumerate(self.case.args):
            array = arg.initial if isinstance(arg, Out) else arg
            if isinstance(array, np.ndarray):
                np.save(self._input(index), array.ravel())

    def reset_outputs(self) -> None:
        for index, out in self._outputs():
            self._output(index).unlink(missing_ok=True)
            if out.initial is not None:
                shutil.copyfile(self._input(index), self._output(index))

    def arguments(self) -> list[str]:
        return [self._argument(index, arg) for index, arg in self._parameters()]

    def shared_bytes(self) -> int:
        """CUDA and Rust have dynamic shared memory where OpenCL has `__local` parameters."""
        sizes = [arg.size for arg in self.case.args if isinstance(arg, Local)]
        return 0 if self._is_opencl() else sum(sizes)

    def scalar_types(self) -> list[str | None]:
        values = [arg.value if isinstance(arg, Const) else arg for arg in self.case.args]
        return [v.dtype.name if isinstance(v, np.generic) else None for v in values]

    def constants(self) -> list[int]:
        return [at for at, (_, arg) in enumerate(self._parameters()) if isinstance(arg, Const)]

    def fault(self) -> str | None:
        """Says how the last run's outputs are wrong, if they are."""
        for index, out in self._outputs():
            try:
                fault = out.fault(np.load(self._output(index)))
            except (OSError, ValueError, EOFError) as error:
                fault = str(error)
            if fault:
                return f"argument {index}: {fault}"
        return None

    def _is_opencl(self) -> bool:
        return self.source.suffix == ".cl"

    def _parameters(self) -> list[tuple[int, Arg]]:
        numbered = enumerate(self.case.args)
        return [(i, arg) for i, arg in numbered if self._is_opencl() or not isinstance(arg, Local)]

    def _argument(self, index: int, arg: Arg) -> str:
        match arg:
            case np.ndarray():
                return f"in:{self._input(index)}"
            case Out(expected, initial=None):
                return f"out:{self._output(index)}:{expected.dtype.name}:{expected.size}"
            case Out():
                return f"inout:{self._output(index)}"
            case Local(size):
                return f"local:{size}"
            case Const(value):
                return str(value)
            case _:
                return str(arg)

    def _outputs(self) -> list[tuple[int, Out]]:
        return [(index, arg) for index, arg in enumerate(self.case.args) if isinstance(arg, Out)]

    def _input(self, index: int) -> Path:
        return self.directory / f"in{index}.npy"

    def _output(self, index: int) -> Path:
        return self.directory / f"out{index}.npy"
