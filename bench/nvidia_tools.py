"""NVRTC, ptxas and nvdisasm from NVIDIA's wheels, none of which needs a GPU."""

import ctypes
import re
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

# NVRTC has no math.h.
NVRTC_OPTIONS = ("-DINFINITY=__int_as_float(0x7f800000)",)
TOOLKIT = Path(sysconfig.get_path("purelib")) / "nvidia" / "cu13"
LIBDEVICE = TOOLKIT / "nvvm" / "libdevice" / "libdevice.10.bc"


class ToolError(Exception):
    pass


def run(*command: str | Path, environment: dict[str, str] | None = None) -> str:
    """Returns standard output and standard error together."""
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
        check=False,
    )
    if done.returncode != 0:
        raise ToolError(f"{command[0]} failed:\n{done.stdout}")
    return done.stdout


class Nvrtc:
    def __init__(self) -> None:
        # NVRTC opens this one by its bare name.
        self.builtins = ctypes.CDLL(str(TOOLKIT / "lib" / "libnvrtc-builtins.so.13.0"))
        self.library = ctypes.CDLL(str(TOOLKIT / "lib" / "libnvrtc.so.13"))

    def ptx(self, source: str, sm: int) -> bytes:
        options = [f"--gpu-architecture=compute_{sm}", *NVRTC_OPTIONS]
        array = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
        program = ctypes.c_void_p()
        self.library.nvrtcCreateProgram(
            ctypes.byref(program), source.encode(), b"k.cu", 0, None, None
        )
        try:
            if self.library.nvrtcCompileProgram(program, len(options), array) != 0:
                raise ToolError(f"NVRTC failed:\n{self.output(program, 'ProgramLog').decode()}")
            return self.output(program, "PTX")
        finally:
            self.library.nvrtcDestroyProgram(ctypes.byref(program))

    def output(self, program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        self.library[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self.library[f"nvrtcGet{what}"](program, buffer)
        return buffer.value


@dataclass
class Sass:
    """Of a module that has one kernel."""

    # Its subroutines count; the padding and the idle loop after the code do not.
    instructions: list[str]
    registers: int
    spilled_bytes: int


def assemble(ptx: bytes, sm: int) -> Sass:
    with tempfile.TemporaryDirectory() as directory:
        source, cubin = Path(directory, "k.ptx"), Path(directory, "k.cubin")
        source.write_bytes(ptx)
        log = run(TOOLKIT / "bin" / "ptxas", "-v", f"-arch=sm_{sm}", source, "-o", cubin)
        listing = run(TOOLKIT / "bin" / "nvdisasm", "--print-code", cubin)
    instructions = re.findall(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", listing, re.MULTILINE)
    while instructions[-1] == "NOP":
        instructions.pop()
    spills = re.findall(r"(\d+) bytes spill stores", log)
    (registers,) = re.findall(r"Used (\d+) registers", log)
    return Sass(instructions[:-1], int(registers), sum(map(int, spills)))
