"""Counts the SASS instructions of anywarp's general images and of NVRTC's code. Needs no GPU.

The same ptxas assembles both. The exit status is 1 if a geometric mean of anywarp / NVRTC is above
1.05, or if anywarp spills where NVRTC does not.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from nvidia_tools import LIBDEVICE, Nvrtc, Sass, assemble, run

KERNELS = Path(__file__).resolve().parent / "kernels"
MOST = 1.05
LIBRARIES = {"no library": "off", "libdevice": str(LIBDEVICE)}

UNARY = (
    "exp exp2 exp10 expm1 log log2 log10 log1p rsqrt cbrt rcbrt sin cos tan sinpi cospi asin acos "
    "atan sinh cosh tanh asinh acosh atanh erf erfc erfcx normcdf erfinv erfcinv normcdfinv tgamma "
    "lgamma"
)
ARGUMENT_COUNTS = {1: UNARY, 2: "pow atan2 hypot rhypot fmod remainder", 4: "norm4d rnorm4d"}


def math_sources() -> dict[str, str]:
    """A kernel for each function that libdevice has too."""
    sources = {}
    for kind, suffix in [("float", "f"), ("double", "")]:
        for count, names in ARGUMENT_COUNTS.items():
            arguments = ", ".join(f"p[threadIdx.x + {32 * at}]" for at in range(count))
            for name in (stem + suffix for stem in names.split()):
                body = f"p[threadIdx.x] = {name}({arguments});"
                sources[name] = f"__global__ void k({kind} *p) {{ {body} }}"
    return sources


def ours(anywarp: str, source: str, sm: int, libdevice: str, directory: Path) -> Sass:
    path, output = directory / "k.cu", directory / "k.ptx"
    path.write_text(source)
    settings = {"ANYWARP_LIBDEVICE": libdevice, "ANYWARP_CACHE_DIR": str(directory / "cache")}
    options = ["--target", f"sm_{sm}", "--emit", "asm", "-o", str(output)]
    run(anywarp, "compile", path, *options, environment={**os.environ, **settings})
    return assemble(output.read_bytes(), sm)


def describe(code: Sass) -> str:
    spills = f" spills {code.spilled_bytes}" if code.spilled_bytes else ""
    return f"{len(code.instructions)} ({code.registers}){spills}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anywarp", metavar="PATH", required=True)
    parser.add_argument("--sm", type=int, default=90)
    parser.add_argument("--math", action="store_true", help="one math function a row; no limit")
    options = parser.parse_args()
    files = {path.stem: path.read_text() for path in sorted(KERNELS.glob("*.cu"))}
    nvrtc, spills = Nvrtc(), []
    ratios: dict[str, list[float]] = {library: [] for library in LIBRARIES}

    print(f"{'instructions (registers)':<24}{'NVRTC':>12}", *(f"{it:>18}" for it in LIBRARIES))
    with tempfile.TemporaryDirectory() as directory:
        for name, source in (math_sources() if options.math else files).items():
            theirs = assemble(nvrtc.ptx(source, options.sm), options.sm)
            cells = []
            for library, setting in LIBRARIES.items():
                code = ours(options.anywarp, source, options.sm, setting, Path(directory))
                ratios[library].append(len(code.instructions) / len(theirs.instructions))
                cells.append(f"{describe(code):>12} {ratios[library][-1]:5.2f}")
                if code.spilled_bytes and not theirs.spilled_bytes:
                    spills.append(f"{name} with {library}")
            print(f"{name:<24}{describe(theirs):>12}", *cells, flush=True)

    means = [geometric_mean(values) for values in ratios.values()]
    print(f"{'geometric mean':<36}", *(f"{mean:18.3f}" for mean in means))
    print("spills where NVRTC has none:", ", ".join(spills) or "none")
    return int(not options.math and (max(means) > MOST or bool(spills)))


if __name__ == "__main__":
    sys.exit(main())
