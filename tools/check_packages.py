"""Checks that each published crate packs, has its licences, and builds from its package alone."""

import argparse
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# The limit of crates.io.
MOST_BYTES = 10 << 20
FILES = ["LICENSE-MIT", "LICENSE-APACHE", "README.md"]


def problems(package: dict[str, Any], crate: Path) -> list[str]:
    found = [f"no {key}" for key in ("description", "license") if not package[key]]
    if crate.stat().st_size > MOST_BYTES:
        found.append(f"over {MOST_BYTES >> 20} MiB")
    with tarfile.open(crate) as archive:
        for name in FILES:
            member = f"{crate.stem}/{name}"
            file = archive.extractfile(member) if member in archive.getnames() else None
            if not file or file.read() != (ROOT / name).read_bytes():
                found.append(f"no copy of {name}")
    return found


def forget_last_run(published: list[dict[str, Any]], target: Path, selection: list[str]) -> None:
    """Cargo takes a version's contents never to change, and would build against the old ones."""
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for package in published:
        # Only a local registry's folder has no host's name before the dash.
        for unpacked in home.glob(f"registry/src/-*/{package['name']}-{package['version']}"):
            shutil.rmtree(unpacked)
    if target.exists():
        subprocess.run(["cargo", "clean", *selection], cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-build", action="store_true", help="take seconds, and not minutes")
    arguments = parser.parse_args()
    describe = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(describe, cwd=ROOT))
    published = [package for package in metadata["packages"] if package["publish"] != []]

    # Packed together, the crates find each other without being in a registry.
    target = Path(metadata["target_directory"], "packages")
    selection = [f"--target-dir={target}", *(f"--package={it['name']}" for it in published)]
    pack = ["cargo", "package", "--locked", "--allow-dirty", *selection]
    if arguments.no_build:
        pack.append("--no-verify")
    else:
        forget_last_run(published, target, selection)
    subprocess.run(pack, cwd=ROOT, check=True)

    has_failed = False
    for package in published:
        name = f"{package['name']}-{package['version']}.crate"
        crate = target / "package" / name
        found = problems(package, crate)
        has_failed |= bool(found)
        print(f"{name:36}{crate.stat().st_size >> 10:6} KiB  {', '.join(found) or 'ok'}")
    raise SystemExit(has_failed)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from None
