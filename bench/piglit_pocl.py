"""PoCL's score on piglit's OpenCL C programs, by piglit's own runner. Needs `peers.sh`."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

PACKAGE = "piglit=0~git20220119-124bca3c9-1"
SETS = ("tests/cl/program/execute", "generated_tests/cl")
# As in our own count.
EXCLUDED = ("image-", "sampler", "amdgcn-callee-saved", "call-clobbers-amdgcn", "program-tester-")


def unpack(folder: Path) -> Path:
    subprocess.run(["apt-get", "-qq", "download", PACKAGE], cwd=folder, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(folder.glob("*.deb")), folder], check=True)
    return next(folder.glob("usr/lib/*/piglit"))


def outcomes(piglit: Path, environment: dict[str, str], test: Path) -> Counter[str]:
    command = [piglit / "bin/cl-program-tester", test]
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    lines = done.stdout.decode(errors="replace").splitlines()
    reports = [json.loads(line[8:]) for line in lines if line.startswith("PIGLIT: ")]
    found = Counter(result for it in reports for result in it.get("subtest", {}).values())
    whole = next((it["result"] for it in reports if "result" in it), "crash")
    # A file that is skipped, or does not build, reports none of its subtests.
    unreported = test.read_bytes().count(b"[test]") - found.total()
    found += Counter({whole: unreported if whole != "pass" else 0})
    if set(found) - {"pass"}:
        print(f"{test.name}: {dict(found)}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path("target/peers"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    libraries = options.peers.resolve() / "pocl/lib"
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        piglit = unpack(Path(scratch))
        environment = os.environ | {
            "OCL_ICD_VENDORS": str(libraries / "libpocl.so.2"),
            "LD_LIBRARY_PATH": f"{piglit / 'lib'}:{libraries}",
            "POCL_CACHE_DIR": f"{scratch}/cache",
        }
        for name in SETS:
            files = [*(piglit / name).rglob("*.cl"), *(piglit / name).rglob("*.program_test")]
            tests = sorted(file for file in files if not file.name.startswith(EXCLUDED))
            counts = pool.map(partial(outcomes, piglit, environment), tests)
            print(f"{name}: {dict(sum(counts, Counter[str]()))}", flush=True)


if __name__ == "__main__":
    main()
