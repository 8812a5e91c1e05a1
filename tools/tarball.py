"""Builds anywarp, and packs its programs and C library into a tarball; see docs/installing.md."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
C_CRATE = ROOT / "crates/anywarp-c"
PACKAGES = ["--package=anywarp-cli", "--package=anywarp-compiler", "--package=anywarp-c"]
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
# crates/anywarp-c/build.rs gives the library this name.
SONAME = "libanywarp.so.0"
BINARIES = {
    "anywarp": "bin/anywarp",
    "anywarp-compiler": "bin/anywarp-compiler",
    "libanywarp_c.so": f"lib/{SONAME}",
    "libanywarp_c.a": "lib/libanywarp.a",
}
COMPLETIONS = {
    "bash": "bash-completion/completions/anywarp",
    "zsh": "zsh/site-functions/_anywarp",
    "fish": "fish/vendor_completions.d/anywarp.fish",
}
LICENCE_NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def place(prefix: Path, name: str) -> Path:
    """The path of a new file, in a folder that exists."""
    path = prefix / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def add_stripped(source: Path, destination: Path) -> None:
    shutil.copy(source, destination)
    if source.suffix == ".a":
        # rustc embeds bitcode, on which the linker plug-in of another LLVM would fail.
        sections = ["--remove-section=.llvmbc", "--remove-section=.llvmcmd"]
        output(llvm_programs() / "llvm-objcopy", "--strip-debug", *sections, destination)
    else:
        output(llvm_programs() / "llvm-strip", destination)


def add_link(source: Path, destination: Path) -> None:
    # Not a symbolic one: the library looks for the compiler beside its real path.
    destination.hardlink_to(source)


def llvm_programs() -> Path:
    """Where the LLVM that the build uses has its programs."""
    if prefix := os.environ.get("LLVM_SYS_221_PREFIX"):
        return Path(prefix, "bin")
    return Path(output(shutil.which("llvm-config-22") or "llvm-config", "--bindir").strip())


def add_code(prefix: Path, built: Path, add: Callable[[Path, Path], None]) -> None:
    for name, destination in BINARIES.items():
        add(built / name, place(prefix, destination))
    (prefix / "lib/libanywarp.so").symlink_to(SONAME)
    (prefix / "lib/anywarp-compiler").symlink_to("../bin/anywarp-compiler")
    shutil.copy(C_CRATE / "include/anywarp.h", place(prefix, "include/anywarp.h"))
    description = (C_CRATE / "anywarp.pc.in").read_text().replace("@VERSION@", VERSION)
    place(prefix, "lib/pkgconfig/anywarp.pc").write_text(description)
    for shell, name in COMPLETIONS.items():
        script = output(prefix / "bin/anywarp", "completions", shell)
        place(prefix, f"share/{name}").write_text(script)


def add_documents(folder: Path, packages: list[dict[str, Any]], llvm_licence: Path) -> None:
    for name in ("docs", "examples"):
        shutil.copytree(
            ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in ("README.md", "LICENSE-MIT", "LICENSE-APACHE"):
        shutil.copy(ROOT / name, folder)
    shutil.copy(llvm_licence, place(folder, "third-party/LLVM/LICENSE"))
    sysroot = Path(output("rustc", "--print", "sysroot").strip())
    for notice in sysroot.glob("share/doc/rust/COPYRIGHT-library.html"):
        shutil.copy(notice, place(folder, f"third-party/Rust/{notice.name}"))

    tree = output("cargo", "tree", "--locked", *PACKAGES, "--edges=normal", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    index = ["LLVM, clang and lld: Apache-2.0 WITH LLVM-exception\n"]
    index.append("Rust's standard library: MIT OR Apache-2.0\n")
    for package in packages:
        name, version = package["name"], package["version"]
        if package["source"] and (name, f"v{version}") in linked:
            index.append(f"{name} {version}: {package['license']}\n")
            crate = Path(package["manifest_path"]).parent
            for file in crate.rglob("*"):
                if file.is_file() and file.name.lower().startswith(LICENCE_NAMES):
                    copy = f"third-party/{name}-{version}/{file.relative_to(crate)}"
                    shutil.copy(file, place(folder, copy))
    (folder / "third-party/README").write_text("".join(index))


def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", type=Path, metavar="FOLDER", help="default: dist in Cargo's target")
    parser.add_argument("--built", type=Path, metavar="FOLDER", help="pack this build, as it is")
    parser.add_argument(
        "--tree",
        type=Path,
        metavar="FOLDER",
        help="for tests: only lay the code out in this new folder, as hard links",
    )
    parser.add_argument(
        "--llvm-licence",
        type=Path,
        metavar="FILE",
        default="/usr/share/doc/llvm-22-dev/copyright",
        help="default: %(default)s",
    )
    arguments = parser.parse_args()
    if arguments.tree:
        if not arguments.built:
            parser.error("--tree needs --built")
        add_code(arguments.tree.absolute(), arguments.built.absolute(), add_link)
        return
    if not arguments.llvm_licence.is_file():
        parser.error(f"{arguments.llvm_licence} is missing; name LLVM's with --llvm-licence")

    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(
        output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", host)
    )
    target = Path(metadata["target_directory"])
    if not arguments.built:
        output("cargo", "build", "--locked", "--release", *PACKAGES)
    name = f"anywarp-{VERSION}-{platform.machine()}-linux"
    tarball = place(arguments.o or target / "dist", f"{name}.tar.gz")
    with tempfile.TemporaryDirectory(dir=tarball.parent.absolute()) as scratch:
        prefix, packed = Path(scratch, name), Path(scratch, tarball.name)
        add_code(prefix, arguments.built or target / "release", add_stripped)
        add_documents(prefix / "share/doc/anywarp", metadata["packages"], arguments.llvm_licence)
        with tarfile.open(packed, "w:gz", compresslevel=6) as archive:
            archive.add(prefix, name, filter=as_root)
        packed.replace(tarball)
    print(f"{tarball} ({tarball.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from None
