"""Shows the lines at which anywarp and Oclgrind report each faulty OpenCL kernel of the tests."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

FAULTY = Path(__file__).resolve().parent.parent / "crates/anywarp-cli/tests/checked"
SCALAR_BYTES = {"char": 1, "int": 4, "float": 4, "long": 8}


def simulation(source: Path, run: list[str]) -> str:
    """The input of `oclgrind-kernel` for a one-dimensional launch on zeros."""
    kernel, grid, block = (run[run.index(it) + 1] for it in ("--kernel", "--grid", "--block"))
    lines = [str(source), kernel, f"{int(grid) * int(block)} 1 1", f"{block} 1 1"]
    parameters = source.read_text().split(f" {kernel}(")[1].split(")")[0].split(",")
    for parameter, argument in zip(parameters, run[run.index("--") + 1 :], strict=True):
        scalar, size = next(it for it in SCALAR_BYTES.items() if it[0] in parameter)
        match argument.split(":"):
            case ["zeros", count]:
                lines.append(f"<size={int(count) * size} {scalar} fill=0>")
            case ["local", count]:
                lines.append(f"<size={count}>")
            case _:
                lines.append(f"<size={size}> {argument}")
    return "\n".join(lines) + "\n"


def lines_named(command: list[str | Path], pattern: str, directory: Path) -> str:
    env = os.environ | {"ANYWARP_CACHE_DIR": str(directory)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    found = sorted({int(line) for line in re.findall(pattern, done.stderr)})
    return ", ".join(map(str, found)) or (
        f"status {done.returncode}" if done.returncode else "none"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anywarp", required=True, metavar="PATH")
    anywarp = parser.parse_args().anywarp
    print(f"{'':28}{'anywarp':12}Oclgrind")
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        for source in sorted(set(FAULTY.glob("*.cl")) - set(FAULTY.glob("correct_*"))):
            run = source.read_text().splitlines()[0].removeprefix("// run:").split()
            (directory / "sim").write_text(simulation(source, run))
            ours = lines_named([anywarp, "run", "--check", source, *run], r"\.cl:(\d+)", directory)
            # Its optimiser would remove some of the faults.
            options = ["--data-races", "--uninitialized", "--build-options", "-cl-opt-disable"]
            peer: list[str | Path] = ["oclgrind-kernel", *options, directory / "sim"]
            theirs = lines_named(peer, r"At line (\d+)", directory)
            print(f"{source.name:28}{ours:12}{theirs}")


if __name__ == "__main__":
    main()
