"""Programs written for CuPy, with one import changed."""

import io

import numpy as np
import pytest

import anywarp
import anywarp.cupy as cp

CODE = r"""
float twice(float x) { return 2 * x; }
__constant__ float table[4];
extern "C" __global__ void look_up(float *y) { y[threadIdx.x] = twice(table[threadIdx.x]) + SHIFT; }
template <class T> __global__ void reverse(T *x, int n) {
    extern __shared__ char memory[];
    T *copy = (T *)memory;
    for (int i = threadIdx.x; i < n; i += blockDim.x) copy[i] = x[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = copy[n - 1 - i];
}
extern "C" __global__ void __launch_bounds__(64) gather(const float **rows, float *y) {
    y[threadIdx.x] = *rows[threadIdx.x];
}
"""


@pytest.fixture
def module():
    options = ("--std=c++17", "-DSHIFT=1")
    return cp.RawModule(code=CODE, options=options, name_expressions=["reverse<double>"])


def test_a_raw_kernel_is_compiled_at_its_first_call():
    code = 'extern "C" __global__ void k(const float *x, float *y, int n) { y[n] = x[n] + ONE; }'
    kernel, broken = cp.RawKernel(code, "k", ("-DONE=1",)), cp.RawKernel(code, "k")
    x, y = cp.arange(4, dtype=cp.float32), np.zeros(4, np.float32)
    with cp.cuda.Stream() as stream:
        kernel((0,), (1,), (x, y, cp.int32(3)), stream=stream)
    cp.cuda.Device().synchronize()
    assert y.tolist() == [0, 0, 0, 4]
    log = io.StringIO()
    with pytest.raises(anywarp.CompileError):
        broken.compile(log_stream=log)
    assert "ONE" in log.getvalue()


def test_get_global_gives_the_variables_own_memory(module):
    table, y = cp.ndarray((4,), cp.float32, module.get_global("table")), cp.empty(4, cp.float32)
    table[...] = cp.asarray([1, 2, 3, 4])
    module.get_function("look_up")((1,), (4,), (y,))
    assert y.get().tolist() == [3, 5, 7, 9]
    host = np.full(2, 10, np.float32)
    (module.get_global("table") + 8).copy_from_host(host.ctypes.data, 8)
    assert table.get().tolist() == [1, 2, 10, 10]
    with pytest.raises(TypeError, match="too small"):
        cp.ndarray((5,), cp.float32, module.get_global("table"))
    with pytest.raises(LookupError, match="table"):
        module.get_global("tabel")


def test_shared_memory_past_48_kib_must_be_asked_for(module):
    kernel, x = module.get_function("reverse<double>"), cp.arange(8192.0)
    with pytest.raises(ValueError, match="max_dynamic_shared_size_bytes"):
        kernel((1,), (64,), (x, x.size), shared_mem=x.nbytes)
    kernel.max_dynamic_shared_size_bytes = x.nbytes
    kernel((1,), (64,), (x, x.size), shared_mem=x.nbytes)
    np.testing.assert_array_equal(cp.asnumpy(x), np.arange(8192)[::-1])


def test_addresses_and_attributes(module):
    kernel, rows = module.get_function("gather"), [cp.full(3, n, cp.float32) for n in (5, 6)]
    y = cp.zeros(2, cp.float32)
    kernel((1,), (2,), (cp.asarray([row.data.ptr for row in rows], cp.uint64), y.data))
    assert (y[0].get(), float(y[1])) == (5, 6)
    assert kernel.attributes["max_threads_per_block"] == 64
    with pytest.raises(AttributeError, match="num_regs"):
        _ = kernel.num_regs
    with pytest.raises(LookupError, match="gather"):
        module.get_function("scatter")


def test_arrays_are_copied_where_cupy_would_copy():
    host = np.arange(6, dtype=">f4").reshape(2, 3)
    x = cp.asarray(host)
    assert (x.dtype, x.data.ptr % 256) == (np.dtype("=f4"), 0)
    assert cp.asarray(x) is x
    assert not np.shares_memory(x, cp.array(x))
    for copy in (x.get(), cp.asnumpy(x)):
        assert type(copy) is np.ndarray
        assert not np.shares_memory(copy, x)
    assert not np.shares_memory(x.get(), cp.asarray(x.get()))
    assert cp.ascontiguousarray(x.T).flags.c_contiguous
    assert cp.zeros_like(x.T).flags.f_contiguous
    assert cp.asarray(x, cp.int8).tolist() == host.tolist()
    assert (cp.ones(2).dtype, cp.zeros(()).shape, cp.zeros((0, 2)).size) == (np.float64, (), 0)
    x.set(np.ones((2, 3), np.float32))
    assert ((x + 1).sum().get(), repr(x[0, 0])) == (12, "array(1., dtype=float32)")
    assert [float(it) for it in x[0]] == [1, 1, 1]
    with pytest.raises(AssertionError, match="Mismatched elements: 6"):
        np.testing.assert_allclose(x, x + 1)


@pytest.mark.parametrize("name", ["fft", "ElementwiseKernel", "cuda.Graph", "cuda.runtime.malloc"])
def test_the_rest_is_refused_by_name(name):
    with pytest.raises(AttributeError, match=f"anywarp has no `cupy.{name}`"):
        value = cp
        for part in name.split("."):
            value = getattr(value, part)


def test_the_runtimes_header_can_be_included():
    source = '#include <cuda_runtime.h>\nextern "C" __global__ void k(int *x) { *x = 3; }'
    cp.RawKernel(source, "k")((1,), (1,), (x := cp.zeros(1, cp.int32),))
    assert x.argmax().get() == 0 and x.get() == 3


def test_a_source_file_gets_its_options(tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void k(int *x) { *x = N; }")
    kernel = cp.RawModule(path=tmp_path / "k.cu", options=("-DN=7",)).get_function("k")
    kernel((1,), (1,), (x := cp.zeros(1, cp.int32),))
    assert x.get() == 7


def test_a_table_of_addresses_is_checked():
    source = (
        "__global__ void k(unsigned long *rows, int at) { ((int *)rows[threadIdx.x])[at] = 5; }"
    )
    kernel, rows = cp.RawKernel(source, "k", check=True), [cp.zeros(3, cp.int32) for _ in "ab"]
    table = cp.array([rows[0].data.ptr, rows[1][1:].data.ptr], cp.uint64)
    kernel((1,), (2,), (table, 1))
    assert [row.tolist() for row in rows] == [[0, 5, 0], [0, 0, 5]]
    with pytest.raises(anywarp.CheckError, match="out-of-bounds"):
        kernel((1,), (2,), (table, 2))
