import os
import signal
import subprocess
import sys
import textwrap

import pytest

import anywarp

COMMON = r"""
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
__global__ void wait_for(volatile int *flags) {
    flags[0] = 1;
    while (!flags[1]) {}
}
__global__ void address_of(const void *x, const void **address) { *address = x; }
"""


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ANYWARP_")]:
            patch.delenv(name)
        patch.setenv("ANYWARP_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def hears_ctrl_c():
    """A shell starts a background job with SIGINT ignored, which our scripts would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def common():
    return anywarp.Module(COMMON)


@pytest.fixture
def script(tmp_path):
    """Runs a program that has `anywarp`, `np` and `COMMON`, and gives what it printed."""

    def run(body, **environment):
        start = f"import anywarp, numpy as np\nCOMMON = {COMMON!r}\n"
        path = tmp_path / "script.py"
        path.write_text(start + textwrap.dedent(body))
        done = subprocess.run(
            [sys.executable, "-W", "ignore::DeprecationWarning", path],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout

    return run
