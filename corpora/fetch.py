"""Pinned packages from the registries, each unpacked once into target/corpora."""

import fcntl
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
DOWNLOADS = REPOSITORY / "target" / "corpora"


def crate(name: str, version: str) -> Path:
    """The top folder of a crate. Its dependencies are not fetched."""

    def download(scratch: Path) -> Path:
        # `cargo info` fetches one crate alone, and leaves it in cargo's own cache.
        _run(scratch, "cargo", "info", "--registry", "crates-io", f"{name}@{version}")
        archive = next(_cargo_home().glob(f"registry/cache/*/{name}-{version}.crate"))
        _run(scratch, "tar", "-xzf", archive)
        return scratch / f"{name}-{version}"

    return _once(f"{name}-{version}", download)


def wheel(name: str, version: str, *pip_options: str) -> Path:
    """The contents of a wheel from PyPI. Its dependencies are not fetched."""

    def download(scratch: Path) -> Path:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
        _run(scratch, *pip, *pip_options, f"{name}=={version}")
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as archive:
            archive.extractall(scratch / "contents")
        return scratch / "contents"

    return _once(f"{name}-{version}", download)


def _cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))


def _once(name: str, download: Callable[[Path], Path]) -> Path:
    folder = DOWNLOADS / name
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with (DOWNLOADS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=DOWNLOADS) as scratch:
                # Renaming comes last, so that half a download is never taken for a whole one.
                download(Path(scratch)).rename(folder)
    return folder


def _run(folder: Path, *command: str | Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise OSError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
