"""First inputs for each fuzz target. Where a program writes the format, that program makes them."""

import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "fuzz/kernels"
KERNEL_TESTS = ROOT / "crates/anywarp-cli/tests/kernels"
HARMLESS = ["harmless.cu", "harmless.cl", "harmless.rs"]
# The magic, the tag, the version and the key come before an entry's kind.
ENTRY_KIND_AT = 76

ARGUMENTS = """
a1|a-2.5e3|a0x1p-3|atrue|anull|alocal:64|ain:x.npy|aout:z.npy:int32:8|azeros:float16:4|aiota:9
a[1,2]|auint8:[1,2]|afloat32:2.5|a{1,2,3,4}|a{{{1,{2,3}},{4,{5,6}}},0.5,[1],{7,8}}|a{int8:1,int64:2}
gcount=4|gweights=[1,2,3,4]|gweights=iota:4|gaddress=zeros:2|n1.5|n-inf|n0x1.8p1|n65504|n0b11|nnan
tsm_90a|tgfx90a:xnack+|tx86-64-v3|tmetal|tcpu|o-DA=1|o-arch=sm_80|o--fmad=false|o-cl-std=CL2.0
ufile:///a/b?mode=read-only|uredis://name:word@example.invalid:1/2|us3://bucket/a?region=x&timeout=1
"""
HEADERS = [
    "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }",
    "{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 1, 3), }",
    "{'descr':[('a','>i2',(2,)),('','|V4'),('b',[('c','<f8')])],'fortran_order':True,'shape':(2,2)}",
]
FORMATS = [
    b"c%-+8.3d %#llx %c\ni\x04abcd\ni\x08abcdefgh\ni\x04abcd",
    b"c%*.*f %a %G\ni\x04\x09\0\0\0\ni\x04\x02\0\0\0\nf\x08abcdefgh\nf\x08abcdefgh\nf\x08abcdefgh",
    b"c%v2hlx %.2s %p %%\ni\x04abcdefgh\ns\x01text\ni\x08abcdefgh",
    b"r{u32: >+#08x} {f64:-^*.3e} {{\ns\x01abcd\ns\x01\x09\0\ns\x01abcdefgh",
    b"r{str: =9.2?} {char:*<3} {bool: =}\ns\x01text\ns\x01a\0\0\0\ns\x01\x01",
    b"d%s %.2s %*d %v4hd %% %p %s",
    b"s" + struct.pack("<24xII28xI", 4, 1, 3) + b"\1\0f\x08\0{u8: =9}\1\0x",
    b"\x10\0\0\0s\x01\x02\0\0\0%di\x02\x01\0\0\0\x34\x12",
]


class Seeds:
    """Has one method for each target."""

    def __init__(self, anywarp: Path, scratch: Path, bundles: Path) -> None:
        self.anywarp, self.scratch, self.bundles = anywarp, scratch, bundles
        # It keeps what is said on both sides.
        recorder = scratch / "recorder"
        recorder.write_text('#!/bin/sh\ntee "$0.$$.in" | "$REAL_COMPILER" | tee "$0.$$.out"\n')
        recorder.chmod(0o755)
        self.tools = sorted(ROOT.glob("target/tools/lib/*/site-packages/nvidia/*/bin"))
        self.environment = os.environ | {
            "ANYWARP_CACHE_DIR": str(scratch / "cache"),
            "ANYWARP_CACHE_URL": "",
            "ANYWARP_COMPILER": str(recorder),
            "REAL_COMPILER": str(anywarp.with_name("anywarp-compiler")),
            "PATH": os.pathsep.join([*map(str, self.tools), os.environ["PATH"]]),
        }
        for name in [*HARMLESS, "printer.cu"]:
            code = self.compile(KERNELS / name, "cpu", "bundle", "--no-ir", "--global-offsets")
            (bundles / f"{name}.awb").write_bytes(code)

    def run(self, *command: str | Path, check: bool = True) -> None:
        quiet = None if check else subprocess.DEVNULL
        subprocess.run(command, env=self.environment, cwd=self.scratch, check=check, stderr=quiet)

    def compile(self, source: Path, target: str, emit: str, *options: str) -> bytes:
        out = self.scratch / f"{target}.{emit}"
        arguments: list[str | Path] = [
            source,
            "--target",
            target,
            "--emit",
            emit,
            "-o",
            out,
            *options,
        ]
        self.run(self.anywarp, "compile", *arguments)
        return out.read_bytes()

    def arguments(self) -> Iterator[bytes]:
        yield from (word.encode() for word in re.split(r"[|\n]", ARGUMENTS.strip()))

    def bundle(self) -> Iterator[bytes]:
        for choice, name in enumerate(HARMLESS):
            code = (self.bundles / f"{name}.awb").read_bytes()
            (index_bytes,) = struct.unpack_from("<Q", code, 12)
            yield bytes([choice]) + code[28 : 28 + index_bytes]
        yield (self.bundles / "harmless.cl.awb").read_bytes()

    def cache_entry(self) -> Iterator[bytes]:
        self.make_varied_jobs()
        for path in (self.scratch / "cache").iterdir():
            if (entry := path.read_bytes()).startswith(b"anywarp\0"):
                yield entry[ENTRY_KIND_AT:]

    def image(self) -> Iterator[bytes]:
        source = KERNELS / "harmless.cl"
        yield self.compile(KERNELS / "printer.cu", "cpu", "binary")
        yield self.compile(KERNELS / "harmless.cu", "sm_80", "asm")
        yield self.compile(source, "metal", "binary")
        yield (code := self.compile(source, "gfx1100", "binary"))
        yield b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q8x", 1, 64, len(code), 8) + code
        if not shutil.which("fatbinary", path=self.environment["PATH"]):
            print("no cubins or fatbins: `.ci/setup --test` installs their tools", file=sys.stderr)
            return
        yield self.compile(source, "sm_80", "binary")
        parts = ["--image3=kind=elf,sm=80,file=sm_80.binary"]
        for mode in ["none", "speed", "size"]:
            self.run(
                "fatbinary", "--create=fat", "--compress-all", f"--compress-mode={mode}", *parts
            )
            yield (self.scratch / "fat").read_bytes()

    def inline_ptx(self) -> Iterator[bytes]:
        for source in KERNEL_TESTS.glob("ptx_*.cu"):
            code = self.compile(source, "sm_90", "llvm-ir")
            for text, constraints in re.findall(rb' asm [a-z ]*"(.*?)", "(.*?)"', code):
                plain = re.sub(rb"\\([0-9A-F]{2})", lambda it: bytes([int(it[1], 16)]), text)
                yield re.sub(rb"&|~\{\w+\}", b"", constraints) + b"\n" + plain

    def npy(self) -> Iterator[bytes]:
        yield from map(str.encode, HEADERS)

    def printf(self) -> Iterator[bytes]:
        yield from FORMATS

    def protocol(self) -> Iterator[bytes]:
        self.make_varied_jobs()
        for path in self.scratch.glob("recorder.*"):
            said = path.read_bytes()
            while said:
                end = 8 + int.from_bytes(said[:8], "little")
                yield said[8:end]
                said = said[end:]

    def make_varied_jobs(self) -> None:
        (self.scratch / "part.h").write_text("#pragma once\n")
        (self.scratch / "library.cu").write_text("__device__ int f() { return 1; }")
        (self.scratch / "bad.cu").write_text("not C++")
        main = self.scratch / "main.cu"
        main.write_text('#include "part.h"\n__global__ void k(int n) {}')
        for target in ["cpu", "sm_90a", "gfx942", "metal"]:
            assumed = ["--kernel", "k", "--const", "n=1", "--block", "32"]
            self.compile(main, target, "llvm-ir", "-DA=1", "--link", "library.cu", *assumed)
        self.run(self.anywarp, "inspect", "bad.cu", check=False)
