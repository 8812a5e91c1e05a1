"""Arrays of every library pass without a copy, and bad ones are refused by the parameter's name."""

import array
import ctypes
import sys

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

import anywarp


def floats(count=8):
    return np.arange(count, dtype=np.float32)


def misaligned():
    return np.frombuffer(bytearray(33), np.float32, offset=1)


def read_only(x):
    x.flags.writeable = False
    return x


class OnlyDLPack:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class OldDLPack:
    def __init__(self, x):
        self.x = x

    def __dlpack__(self, stream=None):
        return self.x.__dlpack__()


class OnlyInterface:
    def __init__(self, x):
        self.x, self.__array_interface__ = x, x.__array_interface__


class OnAGpu:
    @property
    def __cuda_array_interface__(self):
        return {"version": 3, "shape": (8,), "typestr": "<f4", "data": (4096, False)}


@pytest.fixture(scope="module")
def module():
    return anywarp.Module(r"""
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void wide(float4 *x) { x->w = x->x + 10; }
        __global__ void pair(float2 *x) { x->y = x->x; }
        __global__ void halves(const __half *a, const __nv_bfloat16 *b, float *sum) {
            *sum = float(*a) + float(*b);
        }
        __global__ void not_const(float *x, const float *y, float *sum) { *sum = *x + __ldg(y); }
        __global__ void cast(const float *x) { *const_cast<float *>(x) = 1; }
        __global__ void hidden(float *x, const float *y, int i) {
            float *both[] = {x, x + 1};
            *both[i] = *y;
        }
    """)


@pytest.mark.parametrize(
    "wrap", [np.asarray, memoryview, torch.from_numpy, OnlyDLPack, OldDLPack, OnlyInterface]
)
def test_the_kernel_writes_the_callers_own_memory(common, wrap):
    x, whole = floats(), np.ones(10, np.float32)
    y = whole[2:].reshape(2, 4)
    before = sys.getrefcount(y)
    common.kernel("saxpy")((1,), (32,), (8, 2, wrap(x), wrap(y)))
    assert whole.tolist() == [1, 1, *(1 + 2 * x)]
    assert sys.getrefcount(y) == before


def test_arrays_of_the_standard_library(common):
    x, y = array.array("f", [1, 2]), (ctypes.c_float * 2)(10, 20)
    common.kernel("saxpy")(1, 32, (2, 1.0, x, y))
    assert list(y) == [11, 22]
    x.append(3)  # It would refuse if its buffer were still exported.


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_jax_arrays_are_read_in_place(common, dtype):
    x, seen = jnp.arange(8, dtype=dtype), np.zeros(1, np.uint64)
    common.kernel("address_of")(1, 1, (x, seen))
    assert seen[0] == x.unsafe_buffer_pointer()
    with pytest.raises(ValueError, match=r"`address`.*read-only"):
        common.kernel("address_of")(1, 1, (None, x))


def test_null_addresses_and_empty_arrays(common):
    kernel, seen = common.kernel("address_of"), np.ones(1, np.uint64)
    for value, address in [(None, 0), (ctypes.c_void_p(4096), 4096), (ctypes.c_void_p(), 0)]:
        kernel(1, 1, (value, seen))
        assert seen[0] == address
    for empty in (floats(0), torch.zeros(0, 3), floats()[0:0:2]):
        common.kernel("saxpy")(1, 32, (0, 1, empty, empty))


BAD = {
    "float64": (lambda: np.zeros(8), TypeError, "got an array of float64; it takes .* float32"),
    "int32": (lambda: np.zeros(8, np.int32), TypeError, "got an array of int32"),
    "dates": (lambda: np.zeros(8, "M8[s]"), TypeError, "another type"),
    "objects": (lambda: np.zeros(8, object), TypeError, "Python objects"),
    "mixed records": (lambda: np.zeros(8, "f4,i4"), TypeError, "another type"),
    "list": (lambda: [1.0] * 8, TypeError, "got list"),
    "number": (lambda: 4096, TypeError, "got int"),
    "NumPy scalar": (lambda: np.float32(1), TypeError, "got numpy.float32"),
    "strided": (lambda: floats(16)[::2], ValueError, "not contiguous"),
    "reversed": (lambda: floats()[::-1], ValueError, "not contiguous"),
    "broadcast": (lambda: torch.ones(1).expand(8), ValueError, "not contiguous"),
    "transposed": (lambda: floats().reshape(2, 4).T, ValueError, "Fortran"),
    "misaligned": (misaligned, ValueError, "not aligned to 4 bytes"),
    "byte-swapped": (lambda: np.zeros(8, ">f4"), ValueError, "byte-swapped"),
    "swapped field": (lambda: np.zeros(8, "<f4,>f4"), ValueError, "byte-swapped"),
    "read-only": (lambda: read_only(floats()), ValueError, "read-only"),
    "on a GPU": (OnAGpu, ValueError, "on a GPU, and the kernel runs on the device cpu"),
    "tensor of float64": (lambda: torch.zeros(8).double(), TypeError, "array of float64"),
    "transposed tensor": (lambda: torch.zeros(2, 4).T, ValueError, "Fortran"),
    "tensor with grad": (lambda: torch.zeros(8, requires_grad=True), ValueError, "detach"),
    "tensor without memory": (lambda: torch.zeros(8, device="meta"), ValueError, "meta"),
    "read-only DLPack": (lambda: OnlyDLPack(read_only(floats())), ValueError, "read-only"),
    "strided interface": (lambda: OnlyInterface(floats(16)[::2]), ValueError, "not contiguous"),
    "swapped interface": (lambda: OnlyInterface(np.zeros(8, ">f4")), ValueError, "byte-swapped"),
    "JAX": (lambda: jnp.zeros(8), ValueError, "read-only"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_array_is_refused_by_name(common, case):
    make, error, problem = BAD[case]
    start = r"parameter 3 \(`y`\) of `saxpy` is `float \*`, but .*"
    with pytest.raises(error, match=start + problem):
        common.kernel("saxpy")(1, 32, (8, 2, floats(), make()))


def test_axes_of_one_element_may_have_any_stride(common):
    y = np.zeros((4, 8), np.float32)
    common.kernel("saxpy")(1, 32, (8, 1, torch.ones(1, 8).T, y[::4]))
    assert y[0].tolist() == [1] * 8


def test_an_array_fits_a_pointer_to_the_same_scalars(module):
    records = np.zeros(1, [(name, np.float32) for name in ("O", ">", "z", "w")])
    module.kernel("wide")(1, 1, (records,))
    assert records["w"] == 10
    with pytest.raises(ValueError, match=r"`x`.*not aligned to 16 bytes"):
        module.kernel("wide")(1, 1, (floats()[1:],))
    for x in (np.array([3], np.complex64), torch.tensor([3 + 0j])):
        module.kernel("pair")(1, 1, (x,))
        assert x[0] == 3 + 3j


def test_floats_of_16_bits(module):
    for a, b in [
        (np.array([1.5], np.float16), np.array([2], ml_dtypes.bfloat16)),
        (torch.tensor([1.5]).half(), torch.tensor([2.0]).bfloat16()),
        (np.array([0x3E00], np.uint16), np.array([0x4000], np.uint16)),
    ]:
        total = np.zeros((), np.float32)
        module.kernel("halves")(1, 1, (a, b, total))
        assert total == 3.5
    half = np.zeros(1, np.float16)
    with pytest.raises(TypeError, match=r"`b`.*array of float16"):
        module.kernel("halves")(1, 1, (half, half, total))


def test_what_the_kernel_does_decides_whether_an_array_may_be_read_only(module):
    fixed, total = read_only(floats() + 1), floats()
    module.kernel("not_const")(1, 1, (fixed, fixed, total))
    assert total[0] == 2
    with pytest.raises(ValueError, match=r"`x`.*the kernel writes it"):
        module.kernel("cast")(1, 1, (fixed,))
    # Where the compiler cannot tell, the declaration decides.
    module.kernel("hidden")(1, 1, (total, fixed, 0))
    assert total[0] == 1
    with pytest.raises(ValueError, match=r"`x`.*read-only"):
        module.kernel("hidden")(1, 1, (fixed, fixed, 0))


def test_a_devices_own_buffers(common):
    device = common.device
    # Any layout and byte order uploads as its values.
    x = device.upload(np.asfortranarray(floats().reshape(2, 4)).astype(">f4"))
    y = device.zeros((2, 4), np.float32)
    common.kernel("saxpy")(1, 32, (8, 2, x, y))
    assert y.get().tolist() == (2 * floats().reshape(2, 4)).tolist()
    y.set(np.ones((2, 4), np.float32))
    assert y.get().sum() == 8
    with pytest.raises(TypeError, match="float64"):
        y.set(np.ones((2, 4)))
    with pytest.raises(TypeError, match=r"`y`.*array of int32"):
        common.kernel("saxpy")(1, 32, (8, 2, x, device.zeros(8, np.int32)))
    assert device.zeros(0, "f4,i8").get().shape == (0,)


def test_records_that_cannot_be_the_struct_are_refused():
    module = anywarp.Module("""
        struct Wide { int a; double b; };
        struct Pair { float x; int id; };
        __global__ void many(Wide *all) { all[1].b = 2; }
        __global__ void one(Pair pair, int *id) { *id = pair.id; }""")
    fields = [("a", "i4"), ("b", "f8")]
    with pytest.raises(ValueError, match=r"`all`.*align=True"):
        module.kernel("many")(1, 1, (np.zeros(2, fields),))
    module.kernel("many")(1, 1, (records := np.zeros(2, np.dtype(fields, align=True)),))
    assert records["b"].tolist() == [0, 2]
    out = np.zeros(1, np.int32)
    for wrong in (np.zeros(1, "i4,f4")[0], np.float64(2.5)):
        with pytest.raises((TypeError, ValueError), match="`pair`"):
            module.kernel("one")(1, 1, (wrong, out))
    module.kernel("one")(1, 1, (np.array([(1.5, 7)], "f4,u4")[0], out))
    assert out == 7


def test_a_lazily_negated_tensor_is_refused(common):
    with pytest.raises(ValueError, match=r"`x`.*resolve_neg"):
        common.kernel("saxpy")(1, 1, (1, 1, torch.tensor([1 + 2j]).conj().imag, floats()))


def test_a_ctypes_pointer_cannot_be_checked():
    kernel = anywarp.Module("__global__ void k(int *y) { *y = 1; }", check=True).kernel("k")
    with pytest.raises(TypeError, match=r"`y`.*extent"):
        kernel(1, 1, (ctypes.pointer(ctypes.c_int()),))
