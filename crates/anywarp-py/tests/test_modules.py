"""Sources, variables, host functions, output, failures and `compile`."""

import contextlib
import ctypes
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from conftest import COMMON

import anywarp

STATEFUL = r"""
__constant__ float weights[2][3];
__device__ unsigned hits = 5;
__device__ struct { int id; double score; } best = {1, 0.5};
extern __device__ const int limit = 9;
__global__ void hit(float *sum) { hits++; *sum = weights[1][2] + best.score + limit; }
__global__ void greet(int n) { printf("héllo %d\xff\n", n); assert(n != 13); }
struct Noisy {
    __device__ Noisy() { printf("up\n"); }
    __device__ ~Noisy() { printf("down\n"); }
};
__device__ Noisy noisy;
"""


@pytest.fixture
def stateful(capsys):
    with anywarp.Module(STATEFUL) as module:
        assert capsys.readouterr().out == "up\n"
        yield module


def test_variables(stateful):
    total = np.zeros(1, np.float32)
    stateful.write_global("weights", np.arange(6, dtype=np.float32).reshape(2, 3))
    stateful.write_global("best", {"id": 2, "score": 0.25})
    stateful.kernel("hit")(1, 1, (total,))
    assert (total[0], stateful.read_global("hits")) == (14.25, 6)
    assert stateful.read_global("weights").tolist() == [[0, 1, 2], [3, 4, 5]]
    assert stateful.read_global("best")["id"] == 2
    assert stateful.read_global("noisy").nbytes == 1
    for name, value, error, problem in [
        ("weights", np.zeros((2, 3)), TypeError, "`weights`.*float64"),
        ("weights", [1, 2, 3], ValueError, "got 3 values; it takes 2"),
        ("hits", -1, ValueError, "out of the range"),
        ("limit", 1, ValueError, "const"),
        ("hit", 1, LookupError, "hits"),
    ]:
        with pytest.raises(error, match=problem):
            stateful.write_global(name, value)


def test_a_pickle_has_the_variables_of_its_time(stateful):
    stateful.write_global("hits", 40)
    copy = pickle.loads(pickle.dumps(stateful.kernel("hit")))
    copy(1, 1, (np.zeros(1, np.float32),))
    assert (copy.module.read_global("hits"), stateful.read_global("hits")) == (41, 40)


def test_printf_goes_to_sys_stdout_even_before_a_fault(stateful):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        stateful.kernel("greet")(1, 1, (1,))
        with pytest.raises(anywarp.KernelFault, match="n != 13") as fault:
            stateful.kernel("greet")(1, 1, (13,))
    assert text.getvalue() == "héllo 1\\xff\nhéllo 13\\xff\n"
    restored = pickle.loads(pickle.dumps(fault.value))
    assert (restored.block, restored.thread) == ((0, 0, 0), (0, 0, 0))
    assert restored.location.startswith("source.cu:7")


def test_destructors_run_once_when_the_last_user_goes(capsys):
    kernel = anywarp.Module(STATEFUL).kernel("greet")
    assert capsys.readouterr().out == "up\n"
    del kernel
    assert capsys.readouterr().out == "down\n"
    with anywarp.Module(STATEFUL) as module:
        kernel = module.kernel("greet")
    with pytest.raises(anywarp.Error, match=r"closed|unloaded"):
        kernel(1, 1, (1,))
    del module, kernel
    assert capsys.readouterr().out == "up\ndown\n"


def test_exiting_with_live_objects(script):
    output = script(f"""
        module = anywarp.Module({STATEFUL!r})
        stream = module.device.stream()
        module.kernel("greet")(1, 1, (1,), stream=stream)
    """)
    assert output == "up\nhéllo 1\\xff\ndown\n"


def test_constants_give_the_same_results(common):
    x, kernel = np.arange(8, dtype=np.float32), common.kernel("saxpy")
    for a in (2, -3, 2):
        y = np.zeros_like(x)
        kernel(1, 32, (8, anywarp.const(a), anywarp.const(x), y))
        assert y.tolist() == (a * x).tolist()
    with pytest.raises(ValueError, match=r"`y`.*cannot be a constant"):
        kernel(1, 32, (8, 1, x, anywarp.const(y)))


def test_opencl_with_local_memory_and_an_offset():
    source = """kernel void k(local int *shared, global int *out) {
        shared[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = shared[1 - get_local_id(0)];
    }"""
    kernel, out = anywarp.Module(source, "opencl").kernel("k"), np.zeros(2, np.int32)
    kernel(1, 2, (anywarp.local(8), out), global_offset=(10,))
    assert out.tolist() == [11, 10]
    with pytest.raises(TypeError, match=r"`shared`.*anywarp.local"):
        kernel(1, 2, (8, out))


def test_files_with_options_and_libraries(tmp_path):
    folder = tmp_path / "größe"
    (folder / "include").mkdir(parents=True)
    (folder / "include" / "b.h").write_text("#define B 20\n")
    path = folder / "k.cu"
    path.write_bytes(
        b'\xef\xbb\xbf#include "b.h" // \xe9\r\nextern "C" __device__ int d();\r\n'
        b"__global__ void k(int *out) { *out = A + B + C + d(); }\r\n"
    )
    module = anywarp.Module(
        path,
        defines={"A": True},
        include_directories=[folder / "include"],
        options=["-DC=300"],
        link=[anywarp.Source("int d(void) { return 4000; }", "opencl")],
        debug=True,
    )
    out = np.zeros(1, np.int32)
    module.kernel("k")(1, 1, (out,))
    assert (out[0], module.kernels) == (4321, ["k"])
    with pytest.raises(ValueError, match="pass Path"):
        anywarp.Module(str(path))
    with pytest.raises(OSError, match=r"missing\.cu"):
        anywarp.Module(folder / "missing.cu")


def test_host_functions():
    module = anywarp.Module(
        """
        double dot(int n, const double *x, const double *y) {
            return n ? *x * *y + dot(n - 1, x + 1, y + 1) : 0;
        }
        signed char negate(signed char x) { return -x; }
        int *cell(void) { static int value; return &value; }
        void set(int *to, int value) { *to = value; }
        int first(int a, ...) { return a; }
        """,
        "c",
    )
    assert module.function("dot")(2, np.array([1.0, 2]), np.array([3.0, 4])) == 11
    assert module.function("negate")(5) == -5
    cell = module.function("cell")()
    assert module.function("set")(cell, 7) is None
    assert ctypes.c_int.from_address(cell.value).value == 7
    with pytest.raises(ValueError, match=r"`to`.*read-only"):
        module.function("set")(np.frombuffer(bytes(4), np.int32), 1)
    with pytest.raises(TypeError, match="address"):
        module.function("first")(1)
    assert ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(module.function("first").address)(3) == 3


def test_the_compilers_messages(common):
    with pytest.raises(anywarp.CompileError, match=r"mine\.cu:1:23: error.*nothing"):
        anywarp.Module("__global__ void k() { nothing; }", path="mine.cu")
    with pytest.warns(anywarp.KernelWarning, match="division by zero") as caught:
        anywarp.Module("__global__ void k(int *x) { *x /= 0; }")
    assert caught[0].filename == __file__
    with pytest.raises(LookupError, match="saxpy"):
        common.kernel("saxby")
    for bad in ({"language": "fortran"}, {"device": "tpu"}, {"time_limit": -1}):
        with pytest.raises(ValueError, match=str(*bad.values())):
            anywarp.Module(COMMON, **bad)


def test_compile_for_any_target():
    def compile(target, emit):
        return anywarp.compile(COMMON, target, emit=emit, kernel="saxpy")

    assert {"sm_90", "gfx942"} <= set(anywarp.targets())
    assert ".target sm_90" in compile("sm_90", "asm")
    assert compile("gfx942", "binary").startswith(b"\x7fELF")
    assert compile("metal", "binary").startswith(b"MTLB")
    y = np.ones(1, np.float32)
    bundle = compile(["cpu", "sm_90"], "bundle")
    anywarp.Module(bundle, "bundle").kernel("saxpy")(1, 1, (1, 2, y.copy(), y))
    assert y[0] == 3
    with pytest.raises(ValueError, match="one target"):
        compile(["cpu", "sm_90"], "asm")


@pytest.mark.parametrize("by_environment", [False, True])
def test_a_checked_launch_reports_a_write_past_an_array(monkeypatch, by_environment):
    if by_environment:
        monkeypatch.setenv("ANYWARP_CHECK", "1")
    kernel = anywarp.Module(COMMON, check=None if by_environment else True).kernel("saxpy")
    x, whole = np.ones(9, np.float32), np.zeros(9, np.float32)
    kernel(1, 32, (8, 1, x, whole[:8]))
    with pytest.raises(anywarp.CheckError, match=r"source\.cu:4") as failure:
        kernel(1, 32, (9, 1, x, whole[:8]))
    assert "thread (8,0,0)" in failure.value.findings[0]


def test_importing_takes_nothing_heavy():
    code = "import sys, anywarp; print(*{'numpy', 'typing', 're', 'threading'} & {*sys.modules})"
    done = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, check=True)
    assert done.stdout == b"\n"


def test_the_package_has_the_command():
    command = [sys.executable, "-m", "anywarp", "--version"]
    version = subprocess.check_output(command, text=True)
    assert version.split() == ["anywarp", anywarp.__version__]
