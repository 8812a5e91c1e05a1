"""Arrays on a GPU, against the stand-in drivers. Their launches only record their arguments, and
they write any broken rule to standard error."""

import subprocess
from pathlib import Path

import pytest

STAND_IN = Path(__file__).resolve().parents[2] / "anywarp-runtime/standin"

PROGRAM = """
import ctypes, json, os, struct, pytest

GPU, KIND = os.environ["GPU"], int(os.environ["KIND"])
module = anywarp.Module(COMMON, device=GPU)
saxpy = module.kernel("saxpy")
x, y = module.device.upload(np.arange(8, dtype="f4")), module.device.zeros(8, "f4")
assert x.get().tolist() == list(range(8))
ADDRESS = x.__cuda_array_interface__["data"][0]


def launched():
    launch = json.loads(open(os.environ["LAUNCHES"]).readlines()[-1])
    return struct.unpack_from("ifQQ", bytes.fromhex(launch["arguments"]))


class Interface:
    def __init__(self, **changes):
        self.__cuda_array_interface__ = x.__cuda_array_interface__ | changes


class Tensor:
    '''NumPy's capsule for the address, with the device changed.'''

    def __init__(self, ordinal=0):
        self.device = (KIND, ordinal)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream, max_version):
        self.stream = stream
        capsule = np.ctypeslib.as_array((ctypes.c_float * 8).from_address(ADDRESS)).__dlpack__()
        contents = ctypes.pythonapi.PyCapsule_GetPointer
        contents.restype, contents.argtypes = ctypes.c_void_p, (ctypes.py_object, ctypes.c_char_p)
        (ctypes.c_int * 2).from_address(contents(capsule, b"dltensor") + 8)[:] = self.device
        return capsule


for n, array in enumerate([x, Interface(), Interface(stream=1), Tensor()]):
    saxpy(1, 32, (n, 2, array, y))
    assert launched()[:3] == (n, 2, ADDRESS)
assert array.stream == (1 if GPU == "cuda" else 0)

for stream in (module.device.stream(), module.device.stream(0)):
    with stream:
        saxpy(1, 32, (7, 2, Tensor(), Interface(stream=1)), stream=stream)
    assert launched() == (7, 2, ADDRESS, ADDRESS)

# With no device named, the arrays choose.
anywarp.RawKernel(COMMON, "saxpy")((1,), (32,), (9, 2, Tensor(), y))
assert launched()[:3] == (9, 2, ADDRESS)

host = np.zeros(8, "f4")
for array, problem in [
    (host, "on the host"),
    (Tensor(1), f"on {GPU}:1"),
    (anywarp.Device(f"{GPU}:1").zeros(8, "f4"), f"on {GPU}:1"),
    (Interface(data=(host.ctypes.data, False)), f"not memory of {GPU}:0"),
    (Interface(data=(ADDRESS, True)), "read-only"),
    (Interface(shape=(4,), strides=(8,)), "not contiguous"),
    (Interface(mask=Interface()), "mask"),
]:
    with pytest.raises(ValueError, match=f"`y`.*{problem}"):
        saxpy(1, 32, (8, 2, x, array))
with pytest.raises(ValueError, match=f"`x`.*on {GPU}:0.*the device cpu"):
    anywarp.Module(COMMON).kernel("saxpy")(1, 32, (8, 2, x, host))
print("done")
"""


@pytest.mark.parametrize(("gpu", "kind"), [("cuda", "2"), ("hip", "10")])
def test_arrays_on_a_gpu(script, tmp_path, gpu, kind):
    drivers = subprocess.check_output([STAND_IN / "build.sh"], text=True).strip()
    output = script(
        PROGRAM,
        GPU=gpu,
        KIND=kind,
        LAUNCHES=str(tmp_path / "launches"),
        LD_LIBRARY_PATH=drivers,
        STANDIN_CUDA_DEVICES="90,90",
        STANDIN_HIP_DEVICES="gfx942,gfx942",
        STANDIN_EXECUTOR='while read -r line; do echo "$line" >>"$LAUNCHES"; echo ok; done',
    )
    assert output == "done\n"
