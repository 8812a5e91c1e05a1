"""Tests of a CUDA kernel that need no GPU. Every launch is checked for races and stray accesses.

pytest test_scan.py
"""

import numpy as np
import pytest

import anywarp

# Your own is more likely a file: anywarp.Module(Path("scan.cu"), ...).
SOURCE = r"""
// The running sums of each row, by one block of whole warps.
__global__ void scan(int columns, const int *x, int *sums)
{
    __shared__ int totals[32];
    assert(columns <= blockDim.x);
    int column = threadIdx.x, lane = column % 32, warp = column / 32;
    int at = blockIdx.x * columns + column;
    int sum = column < columns ? x[at] : 0;
    for (int step = 1; step < 32; step *= 2) {
        int before = __shfl_up_sync(~0u, sum, step);
        if (lane >= step)
            sum += before;
    }
    if (lane == 31)
        totals[warp] = sum;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++)
        sum += totals[earlier];
    if (column < columns)
        sums[at] = sum;
}
"""


@pytest.fixture(scope="module")
def scan() -> anywarp.Kernel:
    # With a time limit, a kernel that hangs fails its test and not the whole run.
    return anywarp.Module(SOURCE, check=True, time_limit=10).kernel("scan")


@pytest.mark.parametrize("columns", [1, 31, 32, 33, 200, 256])
def test_sums_match_numpy(scan: anywarp.Kernel, columns: int) -> None:
    x = np.random.default_rng(columns).integers(-99, 100, (3, columns), np.int32)
    sums = np.zeros_like(x)
    scan((3,), (256,), (columns, x, sums))
    np.testing.assert_array_equal(sums, x.cumsum(axis=1))


def test_a_row_wider_than_the_block_fails_the_assertion(scan: anywarp.Kernel) -> None:
    x = np.ones(300, np.int32)
    with pytest.raises(anywarp.KernelFault, match="columns <= blockDim"):
        scan((1,), (256,), (300, x, x.copy()))


def test_a_result_that_is_too_small_is_reported(scan: anywarp.Kernel) -> None:
    with pytest.raises(anywarp.CheckError):
        scan((1,), (256,), (10, np.ones(10, np.int32), np.zeros(9, np.int32)))


def test_it_compiles_for_the_gpu_that_it_will_run_on() -> None:
    assert "shfl.sync.up" in anywarp.compile(SOURCE, "sm_90", emit="asm")
