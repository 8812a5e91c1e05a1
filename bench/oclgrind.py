"""Debian's Oclgrind, with race detection on."""

import sys
from pathlib import Path

from runners import Worker

LIBRARY = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")


def worker(log: Path, **settings: str) -> Worker:
    """It writes its findings to `log`. This Python must have pyopencl."""
    if not LIBRARY.exists():
        sys.exit("Oclgrind is not installed: run `.ci/setup --oclgrind`")
    env = {"OCL_ICD_VENDORS": str(LIBRARY), "OCLGRIND_DATA_RACES": "1", "OCLGRIND_LOG": str(log)}
    return Worker("oclgrind", Path(sys.executable), env | settings)
