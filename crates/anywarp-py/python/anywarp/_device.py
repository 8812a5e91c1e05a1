"""Devices, with their memory and their streams."""

from __future__ import annotations

from . import _native, _process
from ._errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Self

    from numpy.typing import ArrayLike, DTypeLike, NDArray


class Device:
    """Somewhere that kernels run: `cpu`, `cuda[:N]`, `hip[:N]`, `metal`, or the `best` of them.

    Each has threads of its own. Modules that only name a device share one. A setting that is
    `None` comes from the environment.
    """

    def __init__(
        self,
        name: str = "cpu",
        *,
        check: bool | None = None,
        time_limit: float | None = None,
        threads: int | None = None,
        heap_bytes: int | None = None,
        printf_bytes: int | None = None,
    ) -> None:
        self._settings: dict[str, Any] = {
            "check": check,
            "time_limit": time_limit,
            "threads": threads,
            "heap_bytes": heap_bytes,
            "printf_bytes": printf_bytes,
        }
        self._native = _native.Device(name, **self._settings)
        self._process = _process.current

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def target(self) -> str:
        """What its code is compiled for, such as `x86-64-v3` or `sm_90`."""
        return self._native.target

    def stream(self, handle: int | None = None) -> Stream:
        """A new queue of launches, or one over another library's `CUstream` or `hipStream_t`."""
        return Stream(self, handle)

    def zeros(self, shape: int | Iterable[int], dtype: DTypeLike) -> Buffer:
        """Memory of this device."""
        return Buffer(self, shape, dtype)

    def upload(self, array: ArrayLike) -> Buffer:
        """A copy of the array in this device's memory, in C's order and native byte order."""
        import numpy

        array = numpy.asarray(array)
        buffer = Buffer(self, array.shape, array.dtype.newbyteorder("="))
        buffer.set(array)
        return buffer

    def cancel(self) -> None:
        """Stops the launch that is running on this CPU device, which then raises `Cancelled`."""
        self._here().cancel()

    def _here(self) -> _native.Device:
        with _process.renewing:
            if self._process is not _process.current:
                self._native = _native.Device(self.name, **self._settings)
                self._process = _process.current
        return self._native

    def __reduce__(self) -> tuple[Callable[..., Device], tuple[str, dict[str, Any]]]:
        return shared_device, (self.name, self._settings)

    def __repr__(self) -> str:
        given = [f", {name}={it!r}" for name, it in self._settings.items() if it is not None]
        return f"anywarp.Device({self.name!r}{''.join(given)})"


_SHARED_DEVICES = 16
# The most recently used is last.
_shared: dict[object, Device] = {}


def shared_device(name: str, settings: dict[str, Any]) -> Device:
    """One device for each name, settings and environment, so that their threads are few."""
    given = {setting: value for setting, value in settings.items() if value is not None}
    full_name = f"{name}:0" if name in ("cuda", "hip") else name
    key = (full_name, tuple(given.items()), _process.environment())
    with _process.renewing:
        device = _shared.pop(key) if key in _shared else Device(name, **given)
        _shared[key] = device
        if len(_shared) > _SHARED_DEVICES:
            del _shared[next(iter(_shared))]
    return device


def as_device(device: Device | str | None, check: bool | None, time_limit: float | None) -> Device:
    if device is None or isinstance(device, str):
        name = "cpu" if device is None else device
        return shared_device(name, {"check": check, "time_limit": time_limit})
    if not isinstance(device, Device):
        raise TypeError(f"device is a name or an anywarp.Device, not {device!r}")
    if check is not None or time_limit is not None:
        raise TypeError("check and time_limit belong to the Device; give them when it is made")
    return device


def devices() -> list[tuple[str, bool, str]]:
    """Each device's name, whether it can be opened, and what it is or why it cannot."""
    return _native.devices()


class Buffer(_native.Buffer):
    """An array in a device's memory, from `Device.zeros` or `Device.upload`."""

    device: Device
    shape: tuple[int, ...]
    dtype: Any

    def __new__(cls, device: Device, shape: int | Iterable[int], dtype: DTypeLike) -> Self:
        import numpy

        # It has the shape, and the memory of one element.
        item = numpy.zeros((), dtype)
        whole = numpy.broadcast_to(item, (*numpy.broadcast_shapes(shape), *item.shape))  # type: ignore[arg-type]
        self = super().__new__(cls, device._here(), item, whole.nbytes)
        self.device, self.shape, self.dtype = device, whole.shape, whole.dtype
        return self

    def get(self) -> NDArray[Any]:
        """A copy of the contents, once the launches that streams have queued on them are done."""
        import numpy

        array = numpy.empty(self.shape, self.dtype)
        self._read_into(array.reshape(-1).view(numpy.uint8))
        return array

    def set(self, array: ArrayLike) -> None:
        """Replaces the contents with an array of the same shape and type."""
        import numpy

        array = numpy.asarray(array).astype(self.dtype, order="C", casting="equiv", copy=False)
        if array.shape != self.shape:
            raise ValueError(f"the buffer's shape is {self.shape}, not {array.shape}")
        self._write(array.reshape(-1).view(numpy.uint8))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.device.name.startswith(("cuda", "hip")):
            raise AttributeError(f"a buffer on {self.device.name} has no __cuda_array_interface__")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (0 if 0 in self.shape else self._address, False),
        }

    def __reduce__(self) -> tuple[Callable[..., Buffer], tuple[Device, NDArray[Any]]]:
        return Device.upload, (self.device, self.get())

    def __repr__(self) -> str:
        return f"<anywarp.Buffer {self.shape} of {self.dtype} on {self.device.name}>"


class Stream:
    """A queue of launches, from `Device.stream`, which run in order while the caller goes on.

    It keeps their arrays alive. Leave those alone until `synchronize`, or the end of `with`.
    """

    def __init__(self, device: Device, handle: int | None = None) -> None:
        self._process: object = None
        self.device, self._handle = device, handle
        self._here()

    def synchronize(self) -> None:
        """Waits for the launches so far, and raises the failure of one. Later ones then run."""
        self._here().synchronize()

    def record(self) -> Event:
        """An event that happens when the launches so far are done."""
        return Event(self._here().record())

    def wait_event(self, event: Event) -> None:
        """Holds back later launches until another stream's event has happened."""
        self._here().wait_event(event._native)

    def _here(self) -> _native.Stream:
        if self._process is not _process.current:
            if self._process is not None and self._handle is not None:
                raise Error("another library's stream does not outlast a fork")
            self._native = _native.Stream(self.device._here(), self._handle)
            self._process = _process.current
        return self._native

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.synchronize()

    def __del__(self) -> None:
        if self._process is _process.current:
            self._native.synchronize()


class Event:
    """A point in a stream, from `Stream.record`."""

    def __init__(self, native: _native.Event) -> None:
        self._native = native

    @property
    def done(self) -> bool:
        return self._native.done

    def synchronize(self) -> None:
        self._native.synchronize()

    def time_since(self, start: Event) -> float:
        """Waits for both events, and gives the device's seconds between them."""
        return self._native.time_since(start._native)
