"""Prints the median microseconds of two tiny kernels' launches, in the way that is named.

`Kernel` and `RawKernel` are anywarp's, on NumPy arrays. PyOpenCL has its buffers already, and
either passes the arguments in each `call` or sets them once and only does the `enqueue`.
"""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
from numpy.typing import NDArray

OPENCL = """
kernel void empty() {}
kernel void saxpy(int n, float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}"""
CUDA = """
__global__ void empty() {}
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"""
SIZE, BATCH, BATCHES = 256, 100, 50

Floats = NDArray[np.float32]
Launch = Callable[[], object]
# The two launches, and what reads saxpy's result.
Way = tuple[Launch, Launch, Callable[[], Floats]]


def on_anywarp(way: str, x: Floats, y: Floats) -> Way:
    import anywarp

    raw, module = anywarp.RawModule(code=CUDA), anywarp.Module(OPENCL, "opencl")
    find = raw.get_function if way == "RawKernel" else module.kernel
    empty, saxpy = find("empty"), find("saxpy")
    return (
        lambda: empty((1,), (32,), ()),
        lambda: saxpy((1,), (SIZE,), (SIZE, 2.0, x, y)),
        lambda: y,
    )


def on_pyopencl(way: str, x: Floats, y: Floats) -> Way:
    import pyopencl as cl

    (platform,) = cl.get_platforms()
    context = cl.Context(platform.get_devices(cl.device_type.CPU))
    queue, program = cl.CommandQueue(context), cl.Program(context, OPENCL).build(cache_dir=False)
    empty, saxpy = cl.Kernel(program, "empty"), cl.Kernel(program, "saxpy")
    xs, ys = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=it) for it in (x, y))
    # With the types declared, PyOpenCL generates its fastest code for a call.
    saxpy.set_scalar_arg_dtypes([np.int32, np.float32, None, None])
    saxpy.set_args(SIZE, 2.0, xs, ys)

    def read() -> Floats:
        # Naming both buffers keeps them alive, which a kernel's arguments do not.
        cl.enqueue_copy(queue, x, xs)
        cl.enqueue_copy(queue, y, ys)
        return y

    if way == "call":
        return (
            lambda: (empty(queue, (32,), (32,)), queue.finish()),
            lambda: (saxpy(queue, (SIZE,), (SIZE,), SIZE, 2.0, xs, ys), queue.finish()),
            read,
        )
    return (
        lambda: (cl.enqueue_nd_range_kernel(queue, empty, (32,), (32,)), queue.finish()),
        lambda: (cl.enqueue_nd_range_kernel(queue, saxpy, (SIZE,), (SIZE,)), queue.finish()),
        read,
    )


def microseconds(launch: Launch) -> float:
    times = []
    for _ in range(BATCHES):
        start = time.perf_counter()
        for _ in range(BATCH):
            launch()
        times.append((time.perf_counter() - start) / BATCH)
    return 1e6 * median(times)


def main(way: str) -> None:
    x, y = np.ones(SIZE, np.float32), np.zeros(SIZE, np.float32)
    *launches, read = (on_anywarp if way.endswith("Kernel") else on_pyopencl)(way, x, y)
    times = [microseconds(launch) for launch in launches]
    if not (read() == 2 * BATCH * BATCHES).all():
        sys.exit(f"{way}: saxpy's result is wrong")
    print(*times)


if __name__ == "__main__":
    main(sys.argv[1])
