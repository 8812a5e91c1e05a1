"""The wheel's build back end: maturin, with the compiler and the command put in the package.

maturin sees only the extension module, so the platform tag is derived here, from the programs.
"""

import json
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import maturin

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parent / "python/anywarp"
COMMAND, COMPILER = PACKAGE / "anywarp", PACKAGE / "anywarp-compiler"
NOTICES = PACKAGE / "NOTICES"

# Linked in, where the system has their archives, so that the wheel needs none of them.
STATIC_LIBRARIES = ["libstdc++.a", "libz.a", "libzstd.a"]
# Debian's packages of the code that is linked in.
LINKED_PACKAGES = ["llvm-22-dev", "zlib1g-dev", "libzstd-dev"]
# What every manylinux system has, at versions that its glibc's implies.
BASE_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d|ld-linux.*")

Settings = Mapping[str, Any] | None


class UnsupportedOperation(Exception):
    pass


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    try:
        stage()
        arguments = maturin.get_maturin_pep517_args(config_settings)
        settings = {"maturin.build-args": ["--compatibility", platform_tag(), *arguments]}
        name: str = maturin.build_wheel(wheel_directory, settings)
        return name
    finally:
        for path in (COMMAND, COMPILER, NOTICES):
            path.unlink(missing_ok=True)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    stage()
    name: str = maturin.build_editable(wheel_directory, config_settings, metadata_directory)
    return name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> NoReturn:
    raise UnsupportedOperation("anywarp has no sdist; build a wheel from its repository")


def output(*command: str | Path) -> str:
    try:
        return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError:
        raise SystemExit(f"building anywarp needs {command[0]}; see docs/python.md") from None
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"{command[0]} failed with status {error.returncode}") from None


def stage() -> None:
    # The compiler comes first, since it is what fails where LLVM is missing.
    output("strip", "-o", COMPILER, build("anywarp-compiler", COMPILER, *portable_link_flags()))
    output("strip", "-o", COMMAND, build("anywarp-cli", COMMAND))
    notices = [Path("/usr/share/doc", name, "copyright") for name in LINKED_PACKAGES]
    heading = b"anywarp-compiler holds LLVM, clang, lld, zlib and Zstandard.\n"
    NOTICES.write_bytes(b"\n".join([heading, *(it.read_bytes() for it in notices if it.exists())]))


def build(package: str, program: Path, *flags: str) -> str:
    command = ["cargo", "rustc", "--locked", "--release", "-p", package, "--bin", program.name]
    lines = output(*command, "--message-format", "json-render-diagnostics", "--", *flags)
    paths = [json.loads(line).get("executable") for line in lines.splitlines()]
    path: str = [path for path in paths if path][-1]
    return path


def portable_link_flags() -> list[str]:
    """The linker takes an archive from the first directory that has only that."""
    metadata = json.loads(output("cargo", "metadata", "--format-version", "1", "--no-deps"))
    directory = Path(metadata["target_directory"], "wheel-link")
    directory.mkdir(parents=True, exist_ok=True)
    for name in STATIC_LIBRARIES:
        archive = Path(output("cc", f"-print-file-name={name}").strip())
        (directory / name).unlink(missing_ok=True)
        if archive.is_absolute():
            (directory / name).symlink_to(archive)
    shim = directory / "arc4random.o"
    output("cc", "-O", "-c", HERE / "arc4random.c", "-o", shim)
    return ["-L", f"native={directory}", "-C", f"link-arg={shim}"]


def platform_tag() -> str:
    """The oldest glibc that runs the programs; maturin checks that it runs the module too."""
    if platform.libc_ver()[0] != "glibc":
        return "linux"
    needs = output("readelf", "--dynamic", "--version-info", "--wide", COMMAND, COMPILER)
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", needs)
    if not all(BASE_LIBRARIES.fullmatch(library) for library in libraries):
        return "linux"
    return f"manylinux_2_{max(map(int, re.findall(r'GLIBC_2[.]([0-9]+)', needs)))}"
