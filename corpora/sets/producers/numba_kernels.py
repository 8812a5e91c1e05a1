"""Writes the NVVM IR that Numba makes of a kernel. Run it as: PYTHON numba_kernels.py NAME OUT."""

import math
import sys
from pathlib import Path

from numba import cuda, types
from numba.cuda.cudadrv import nvvm
from numba.cuda.cudadrv.devicearray import DeviceNDArray


def roots(n: int, a: float, x: DeviceNDArray, y: DeviceNDArray) -> None:
    i = cuda.grid(1)
    if i < n:
        y[i] += a * math.sqrt(x[i])


def reverse(data: DeviceNDArray, total: DeviceNDArray) -> None:
    tile, t = cuda.shared.array(64, types.int32), cuda.threadIdx.x
    tile[t] = data[cuda.grid(1)]
    cuda.syncthreads()
    data[cuda.grid(1)] = cuda.shfl_xor_sync(0xFFFFFFFF, tile[(63 - t) ^ 1], 1)
    is_first = cuda.blockIdx.x == 0
    votes = cuda.ballot_sync(0xFFFFFFFF, is_first)
    if cuda.any_sync(0xFFFFFFFF, t == 0) and cuda.match_all_sync(0xFFFFFFFF, votes)[1]:
        cuda.atomic.add(total, 0, 2 * (votes >> t & 1))


def main(name: str, out: str) -> None:
    floats, ints = types.float32[::1], types.int32[::1]
    kernels = {
        "roots": (roots, (types.int32, types.float32, floats, floats)),
        "reverse": (reverse, (ints, ints)),
    }

    # Numba shows its IR only to NVVM.
    def keep(modules: list[str], **_: object) -> None:
        (text,) = modules
        Path(out).write_text(text)
        sys.exit(0)

    nvvm.compile_ir = keep
    cuda.compile_ptx(*kernels[name], cc=(9, 0), device=False)
    sys.exit("Numba did not call NVVM")


if __name__ == "__main__":
    main(*sys.argv[1:])
